"""One job of each kind that takes an executor. Each gives all that it has found."""

import multiprocessing
import os
import random
from functools import partial
from statistics import fmean

import refboot as rb

_GENERATOR = random.Random(1)
LONG = [round(_GENERATOR.gauss(50, 15), 1) for _ in range(300)]
X, Y = LONG[:12], LONG[12:24]


def bootstrap(data, statistic, count, **settings):
    result = rb.bootstrap(data, statistic, n_resamples=count, **{"rng": 1, **settings})
    return result.replicates, result.to_json()


def enumeration(**how):
    return list(rb.exact_bootstrap(X[:7], "sd", **how).distribution)


def permutation(size, **how):
    groups = {"a": X[:size], "b": Y[:size]}
    return list(
        rb.permutation_test(groups, paired=False, n_resamples=2100, rng=1, **how).distribution
    )


def simulation(**how):
    inputs = {"a": rb.Normal(10, 1), "b": rb.Uniform(2, 3)}
    return rb.simulate("a * b", inputs, n_draws=5000, rng=1, **how).values


def line(**how):
    results = rb.fit({"x": X, "y": Y}, "y ~ x").bootstrap(n_resamples=1100, rng=1, **how)
    return results["x"].replicates


def dies_in_a_worker(x):
    if multiprocessing.parent_process():
        os._exit(1)
    return x[0]


JOBS = {
    "small": partial(bootstrap, X, "median(x) / mean(x)", 2100),
    "paged": partial(bootstrap, LONG, "mean(x[x > 60])", 600),
    "lehmer": partial(bootstrap, X, "sd", 200, rng="lehmer:1"),
    "replayed": partial(bootstrap, X, "mean", 200, like="scipy"),
    "callable": partial(bootstrap, X, fmean, 200),
    "balanced": partial(bootstrap, X, "mean", 200, scheme=rb.Balanced()),
    "blocks": partial(bootstrap, X, "mean", 1100, scheme=rb.Blocks(3)),
    "parametric": partial(bootstrap, X, "mean", 50, scheme=rb.Parametric("normal")),
    "enumeration": enumeration,
    "sampled permutation": partial(permutation, 12),
    "exact permutation": partial(permutation, 5),
    "simulation": simulation,
    "line": line,
}
