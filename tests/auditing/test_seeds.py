"""Replaying a seed. The figures were recorded from SciPy 1.17, arch 9.0 and R 4.2 with boot."""

import random
import statistics
from collections import Counter

import pytest

import refboot as rb
from tests.auditing.support import RECORD, notes

X = [1, 2, 2, 3, 3, 3, 5, 8, 13, 20]
SCIPY = {"standard_error": "1.78166059", "interval": ("3.5", "11.476497")}


@pytest.mark.parametrize(
    ("error", "ends", "found"),
    [
        ("1.78166059", ("3.5", "11.476497"), ("scipy", "numpy:42", "bca")),
        ("1.82616946", ("2.2", "9.1"), ("scipy", "numpy-legacy:42", "basic")),
        ("1.78076954", ("3.154116", "10.3"), ("arch", "numpy:42", "bc")),
        ("1.90992115", ("2.109623", "9.596377"), ("r-boot", "r:42/columns", "normal")),
        ("1.90992115", ("2.840729", "19.927733"), ("r-boot", "r:42/columns", "studentized")),
        ("1.80468745", ("2.9", "9.897459"), ("r-boot", "r-rounding:42/columns", "percentile")),
    ],
)
def test_a_bare_seed_finds_the_tool_the_method_and_b(error, ends, found):
    audit = rb.audit(X, standard_error=error, interval=ends, rng=42)
    assert audit.verdict == "reproduced"
    replay = audit.replay
    assert (replay.like, replay.rng, replay.method, replay.n_resamples) == (*found, 1000)


def test_two_samples_in_either_order():
    y, ends = [2, 4, 4, 7, 9, 9, 15], ("0.413675549498679", "2.00731542033559")
    stated = {"rng": 42, "like": "scipy", "n_resamples": 1000}
    for data in ({"x": X, "y": y}, {"y": y, "x": X}):
        assert rb.audit(data, "mean(x) / mean(y)", interval=ends, **stated).verdict == "reproduced"


def test_a_loop_over_random_choices_with_b_unknown():
    rng = random.Random(9)
    error = statistics.stdev(sum(rng.choices(X, k=10)) / 10 for _ in range(2000))
    replay = rb.audit(X, standard_error=error, rng=9).replay
    assert (replay.rng, replay.n_resamples) == ("python:9", 2000)


def test_bca_ends_within_the_range_of_split_ties_are_reproduced():
    tenths = [value / 10 for value in X]
    run = rb.bootstrap(tenths, like="scipy", rng=42, n_resamples=1000)
    least, most = run.interval().details["tie_range"][1]
    stated = {"standard_error": "0.178166059", "rng": 42, "like": "scipy", "method": "bca"}
    for end, verdict in [(least, "reproduced"), (most, "reproduced"), (most + 0.01, "consistent")]:
        assert end != run.interval().high
        assert rb.audit(tenths, interval=("0.35", end), **stated).verdict == verdict


def test_a_seed_that_does_not_replay_is_no_evidence():
    audit = rb.audit(X[::-1], rng=42, n_resamples=1000, **SCIPY)
    assert (audit.verdict, audit.replay) == ("consistent", None)
    assert "no evidence of error" in notes(audit)


def test_one_figure_may_be_reproduced_and_another_wrong():
    audit = rb.audit(
        X, standard_error="1.78166059", interval=("5.89", "6.11"), rng=42, like="scipy"
    )
    assert [one.verdict for one in audit.findings] == ["reproduced", "inconsistent", "inconsistent"]
    assert "sqrt(B), with B = 1,000" in audit["low"].explanations[0]


def test_more_candidates_need_more_digits():
    claim = {"standard_error": "1.78166", "n_resamples": 1000}
    assert rb.audit(X, rng=42, like="scipy", **claim).verdict == "reproduced"
    claim = {"standard_error": "1.7817", "n_resamples": 1000}
    known, unknown = rb.audit(X, rng=42, like="scipy", **claim), rb.audit(X, rng=42, **claim)
    assert unknown.verdict == "consistent"
    assert unknown.replay.coincidence == pytest.approx(3 * known.replay.coincidence)


def test_a_normal_interval_adds_nothing_to_the_standard_error_that_made_it():
    stated = {"n_resamples": 2000, "rng": "lehmer:2468", "standard_error": "0.7015"}
    alone = rb.audit(RECORD, **stated)
    both = rb.audit(RECORD, interval=("-0.875", "1.875"), method="normal", **stated)
    assert both.verdict == "consistent"
    assert both.replay.coincidence == pytest.approx(alone.replay.coincidence, rel=0.05)


@pytest.mark.parametrize("figure", ["bias", "standard_error"])
@pytest.mark.parametrize(
    ("data", "statistic"),
    [
        ([0, 1], statistics.fmean),
        ([1, 2, 2, 3, 3, 3, 3, 3, 4, 4, 5], statistics.median),
        ([1, 2, 4, 9, 9, 9, 9], max),
    ],
)
def test_digits_are_no_evidence_where_unrelated_seeds_agree_exactly(data, statistic, figure):
    def printed(seed):
        rng = random.Random(seed)
        values = [statistic(rng.choices(data, k=len(data))) for _ in range(100)]
        bias = statistics.fmean(values) - statistic(data)
        return f"{bias if figure == 'bias' else statistics.pstdev(values):.8f}"

    others = Counter(map(printed, range(1, 101)))
    assert sum(count * (count - 1) for count in others.values()) / (100 * 99) > 1 / 200
    name = statistic.__name__.replace("fmean", "mean")
    audit = rb.audit(data, name, **{figure: printed(0)}, n_resamples=100, rng="python:0")
    assert audit.replay.coincidence > 1 / 200
    assert audit.verdict != "reproduced"


def test_a_method_that_gives_the_very_ends_is_preferred_to_one_that_needs_split_ties():
    ones = (11, 12, 14, 17, 18, 23, 25)
    data = {"a": [int(row in ones) for row in range(30)], "b": [0, 0, 0]}
    figures = {"standard_error": "0.077282212", "interval": ("0.066666667", "0.36666667")}
    audit = rb.audit(data, "mean(a) - mean(b)", **figures, rng=76, n_resamples=1000)
    assert (audit.verdict, audit.replay.like, audit.replay.method) == (
        "reproduced",
        "scipy",
        "basic",
    )
