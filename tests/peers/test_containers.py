"""A function of arrays or series gives on the data what the caller would get by calling it."""

import statistics

import numpy as np
import pandas as pd
import pytest

import refboot as rb

A, B = [1, 2, 3, 4, 6, 9, 15, 41], [1, 2, 3, 4, 5, 8, 14, 38]


@pytest.mark.parametrize("container", [np.array, pd.Series])
@pytest.mark.parametrize(
    "function", [lambda a, b: np.mean(a + b), lambda a, b: (2 * a).std() - (b > 3).mean()]
)
def test_a_function_gets_the_callers_kind_of_column(container, function):
    a, b = container(A), container(B)
    result = rb.bootstrap({"a": a, "b": b}, function, paired=True, n_resamples=5, rng=1)
    assert result.estimate == function(a, b)
    for place, replicate in enumerate(result.replicates):
        rows = result.indices(place)
        assert replicate == function(a.take(rows), b.take(rows))


def test_the_standard_library_still_gets_lists():
    assert rb.bootstrap(np.array(A), statistics.mean, n_resamples=2).estimate == 10.125


def test_a_frame_of_one_column_and_a_series_of_answers():
    assert rb.bootstrap(pd.DataFrame({"y": A}), np.median, n_resamples=2).estimate == 5
    results = rb.bootstrap(pd.Series(A), lambda y: y.agg(["min", "max"]), n_resamples=2)
    assert results["max"].estimate == 41


def test_numpy_scalars_serve_as_options():
    apart = rb.bootstrap({"a": A, "b": B}, "mean(a) - mean(b)", paired=np.False_, n_resamples=2)
    assert apart.exact_standard_error == pytest.approx(np.sqrt((np.var(A) + np.var(B)) / 8))
    assert rb.jackknife(A, groups=np.int64(4)).to_json() == rb.jackknife(A, groups=4).to_json()


def test_a_median_does_not_hide_the_rounding_of_float32_data():
    whole = {"a": [2, 300, 2, 2, 2], "b": [301, 301, 301, 0, 3]}
    thirds = {name: np.array(values, np.float32) / np.float32(3) for name, values in whole.items()}
    tests = (rb.permutation_test(data, "median(a - b)", paired=True) for data in (whole, thirds))
    assert len({test.counts for test in tests}) == 1
