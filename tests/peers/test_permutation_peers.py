"""Permutation tests against SciPy, on whole numbers, where its floats decide ties rightly."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import refboot as rb

ALTERNATIVES = ["less", "greater", "two-sided"]

# Our statistic and design, SciPy's statistic and type, and the sizes of the samples.
CASES = {
    "means": (
        *("mean(a) - mean(b)", {"paired": False}),
        *(lambda a, b: a.mean() - b.mean(), "independent", (4, 6)),
    ),
    "medians": (
        *("median(a) - median(b)", {"paired": False}),
        *(lambda a, b: np.median(a) - np.median(b), "independent", (5, 4)),
    ),
    "three groups": (
        *("sum(a) - sum(c) + 0 * sum(b)", {"paired": False}),
        *(lambda a, b, c: a.sum() - c.sum(), "independent", (2, 3, 2)),
    ),
    "pairs": (
        *("median(a - b)", {"paired": True}),
        *(lambda a, b: np.median(a - b), "samples", (7, 7)),
    ),
    "three columns": (
        *("sum(a) + 2 * sum(b) - max(c)", {"paired": True}),
        *(lambda a, b, c: a.sum() + 2 * b.sum() - c.max(), "samples", (3, 3, 3)),
    ),
    "signs": ("sum(a)", {"paired": True}, np.sum, "samples", (8,)),
}


def columns(seed, sizes):
    generator = np.random.default_rng(seed)
    return [generator.integers(-4, 12, size).astype(float) for size in sizes]


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("case", CASES)
def test_exact_p_values(case, alternative):
    text, design, statistic, kind, sizes = CASES[case]
    for seed in range(10):
        data = columns(seed, sizes)
        ours = rb.permutation_test(dict(zip("abc", data)), text, alternative=alternative, **design)
        theirs = stats.permutation_test(
            data, statistic, permutation_type=kind, alternative=alternative, vectorized=False
        )
        assert ours.p_value == theirs.pvalue
        assert sorted(ours.replicates) == pytest.approx(sorted(theirs.null_distribution))


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_association(alternative):
    for seed in range(10):
        x, y = columns(seed, (6, 6))
        ours = rb.permutation_test({"x": x, "y": y}, association=True, alternative=alternative)
        theirs = stats.permutation_test(
            [y], x.dot, permutation_type="pairings", alternative=alternative, vectorized=False
        )
        assert ours.p_value == pytest.approx(theirs.pvalue, rel=1e-15)
        assert ours.estimate == pytest.approx(stats.pearsonr(x, y).statistic)


@pytest.mark.parametrize("sizes", [(25, 25), (9, 300)])
def test_the_numpy_stream_replays_a_sampled_test_of_groups(sizes):
    a, b = columns(1, sizes)
    theirs = stats.permutation_test(
        (a, b), lambda a, b: a.sum() - b.sum(), n_resamples=999, rng=42, vectorized=False
    )
    ours = rb.permutation_test(
        {"a": a, "b": b}, "sum(a) - sum(b)", paired=False, n_resamples=999, rng="numpy:42"
    )
    assert list(ours.replicates) == list(theirs.null_distribution)
    assert ours.p_value == theirs.pvalue


def test_the_named_statistics():
    a, b, c = columns(2, (5, 7, 4))

    def ours(text, paired, **data):
        return rb.permutation_test(data, text, paired=paired, n_resamples=9).estimate

    assert ours("F", False, a=a, b=b, c=c) == pytest.approx(stats.f_oneway(a, b, c).statistic)
    assert ours("t", False, a=a, b=b) == pytest.approx(stats.ttest_ind(a, b, equal_var=False)[0])
    assert ours("t", True, a=a, b=b[:5]) == pytest.approx(stats.ttest_rel(a, b[:5]).statistic)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("statistic", [None, lambda a, b: np.mean(a) - np.mean(b)])
@pytest.mark.parametrize("paired", [False, True])
def test_numpy_floats_tie_as_whole_numbers_do(kind, statistic, paired):
    for seed in range(10):
        a, b = columns(seed, (4, 4))
        expected = rb.permutation_test({"a": a, "b": b}, paired=paired).counts
        for unit in (0.1, 1 / 3):
            frame = pd.DataFrame({"a": (a * unit).astype(kind), "b": (b * unit).astype(kind)})
            assert rb.permutation_test(frame, statistic, paired=paired).counts == expected


def test_unsigned_integers_flip_their_sign():
    result = rb.permutation_test(list(np.array([1, 2, 200], np.uint8)), "sum", paired=np.True_)
    assert min(result.replicates) == -203
