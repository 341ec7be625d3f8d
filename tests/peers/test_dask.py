"""Dask's executor on a real local cluster of worker processes."""

import os
from functools import partial
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

import refboot as rb
from tests.kernels.jobs import JOBS, X, dies_in_a_worker


@pytest.fixture(scope="module")
def executor():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client.get_executor()


@pytest.mark.parametrize("name", JOBS)
def test_the_result_is_the_same_on_a_cluster(name, executor):
    assert JOBS[name](executor=executor) == JOBS[name]()


def test_a_cluster_takes_a_lambda(executor):
    run = partial(rb.bootstrap, X, lambda x: x[0] - x[-1], n_resamples=500, rng=1)
    assert run(executor=executor).replicates == run().replicates


def test_a_worker_that_is_lost_once_is_retried(executor, tmp_path):
    parent, marker = os.getpid(), str(tmp_path / "died")

    def dies_once(x):
        if os.getpid() != parent:
            try:
                Path(marker).touch(exist_ok=False)
            except FileExistsError:
                return x[0]
            os._exit(1)
        return x[0]

    run = partial(rb.bootstrap, X, dies_once, n_resamples=500, rng=1)
    assert run(executor=executor).replicates == run().replicates
    assert Path(marker).exists()


def test_workers_that_keep_dying_are_an_error(executor):
    with pytest.raises(rb.RefbootError, match=r"KilledWorker.*worker was lost"):
        rb.bootstrap(X, dies_in_a_worker, n_resamples=32, rng=1, executor=executor)
