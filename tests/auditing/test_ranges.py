"""The ranges against brute force, at a risk large enough to count the misses."""

import math
import random
import statistics
from bisect import bisect_left
from fractions import Fraction

import pytest

import refboot as rb
from refboot.auditing.allowed import Trial
from refboot.auditing.moment_ranges import Moments, standardised
from refboot.auditing.printed import read_printed
from refboot.auditing.quantile_ranges import fixed_tail, score_range
from refboot.numeric.distribution import tally
from refboot.numeric.vectors import Scaled

NORMAL = statistics.NormalDist()


@pytest.mark.parametrize(
    ("given", "low", "high"),
    [
        ("0.70", 0.695, 0.705),
        ("0.7015", 0.70145, 0.70155),
        (0.70, 0.65, 0.75),
        ("\N{MINUS SIGN}.9", -0.95, -0.85),
        ("1.20e-3", 0.001195, 0.001205),
        ("2100", 2050, 2150),
        ("2000", 1950, 2050),
        ("2100.", 2099.5, 2100.5),
        ("10", 9.5, 10.5),
        (0, -0.5, 0.5),
        ("< .001", 0, 0.001),
        (">0.05", 0.05, 1),
        ("4.2%", 0.0415, 0.0425),
    ],
)
def test_what_a_printed_figure_allows(given, low, high):
    printed = read_printed(given, "it", is_share=True)
    assert (printed.low, printed.high) == (low, high)


@pytest.mark.parametrize("size", [None, 400])
def test_an_order_statistic_passes_each_limit_no_more_often_than_the_risk(size):
    rng, runs, risk = random.Random(1), 1500, 0.1
    scores = score_range(fixed_tail(Fraction(1, 10)), Trial(200, risk), size)
    low, high = map(NORMAL.cdf, scores)
    under = over = 0
    for _ in range(runs):
        run = sorted(rng.random() for _ in range(200))
        shares = run[19:21]  # the ranks that quantile rules use
        if size:
            reference = sorted(rng.random() for _ in range(size))
            shares = [bisect_left(reference, share) / size for share in shares]
        under, over = under + (shares[0] < low), over + (shares[1] > high)
    noise = 3 * math.sqrt(runs * risk)
    assert runs * risk / 2 < min(under, over) <= max(under, over) < runs * risk + noise


@pytest.mark.parametrize(
    "weights",
    [{0: 1, 1: 1}, {0: 990, 1: 9, 10: 1}, {k: math.comb(30, k) for k in range(31)}],
    ids=["two points", "rare jumps", "nearly normal"],
)
def test_the_mean_and_the_sd_pass_each_limit_no_more_often_than_the_risk(weights):
    distribution = tally(Scaled(list(weights)), list(weights.values()))
    moments = Moments(float(distribution.mean), distribution.sd, standardised(distribution))
    rng, runs, count, risk = random.Random(2), 1500, 100, 0.02
    mean, sd = moments.ranges(Trial(count, risk))
    misses = [0] * 4
    for _ in range(runs):
        run = rng.choices(list(weights), list(weights.values()), k=count)
        centre = sum(run) / count
        squares = sum(value * value for value in run) - count * centre**2
        sds = [math.sqrt(max(0, squares) / divisor) for divisor in (count, count - 1)]
        passed = (centre < mean.low, centre > mean.high, sds[0] < sd.low, sds[1] > sd.high)
        misses = [total + miss for total, miss in zip(misses, passed)]
    assert max(misses) <= runs * risk


@pytest.mark.parametrize("count", [20, 200, 500, 1000])
def test_the_limits_hold_for_a_jump_of_any_rarity(count):
    """As a median of tied data has. The number of jumps is binomial, so the chances are exact;
    with none, the sd is 0."""
    for jumps in (1, 10, 40, 80, 200, 500, 2000, 5000):
        share, distribution = jumps / 10_000, tally(Scaled([0, 1]), [10_000 - jumps, jumps])
        moments = Moments(share, distribution.sd, standardised(distribution))
        mean, sd = moments.ranges(Trial(count, 1e-4))
        misses = [0.0] * 4
        for k in range(count + 1):
            chance = math.comb(count, k) * share**k * (1 - share) ** (count - k)
            sds = [math.sqrt(k * (count - k) / count / divisor) for divisor in (count, count - 1)]
            passed = (
                k / count < mean.low,
                k / count > mean.high,
                sds[0] < sd.low,
                sds[1] > sd.high,
            )
            misses = [total + chance * miss for total, miss in zip(misses, passed)]
        assert max(misses) <= 1e-4


def test_the_range_of_a_standard_error_is_not_much_wider_than_normal_theory_gives():
    """Its sd is 1/sqrt(2B) of it, and each limit of one figure has the risk 1e-4, or 3.7 sds."""
    audit = rb.audit(range(100), standard_error="2.9", n_resamples=2000)
    found = audit["standard_error"]
    for limit in found.allowed:
        assert 3.7 < abs(limit / found.reference - 1) * math.sqrt(4000) < 4.7


def test_more_claims_leave_each_more_room():
    claim = {"standard_error": "2.9", "n_resamples": 2000}
    alone = rb.audit(range(100), **claim)["standard_error"].allowed
    shared = rb.audit(range(100), claims=[claim] * 30)[0]["standard_error"].allowed
    assert shared[0] < alone[0] < alone[1] < shared[1]
