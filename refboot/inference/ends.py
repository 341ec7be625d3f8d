"""Reading one end of an interval off a distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from ..numeric.distribution import Distribution
from ..numeric.exact import Number, root, to_float
from ..numeric.quantiles import quantile_ranks
from ..numeric.special import normal_quantile

LOW, HIGH = -1, 1


@dataclass(frozen=True)
class End:
    value: Number  # a Fraction, or an infinity
    error: float = 0.0  # how much it would vary from seed to seed, as a standard deviation
    note: str | None = None

    def moved(self, origin: Number, factor: Number) -> End:
        """origin + factor * end, for a factor other than 0."""
        error = self.error * abs(to_float(factor))
        if isinstance(self.value, float):
            return End(self.value if factor > 0 else -self.value, error, self.note)
        return End(Fraction(origin) + Fraction(factor) * self.value, error, self.note)


def quantile_end(
    distribution: Distribution, tail: Fraction, side: int, rule: str, level_variance: Number
) -> End:
    """The end that leaves the share `tail` beyond it.

    `level_variance` says how well that share is known. The error of the end is a quarter of the
    distance between the ends for shares two standard deviations either way.
    """
    value = tail_quantile(distribution, tail, side, rule)
    if not level_variance:
        return End(value)
    reach = Fraction(2 * root(level_variance))
    outer, inner = (
        tail_quantile(distribution, share, side, "inverse-cdf")
        for share in (tail - reach, tail + reach)
    )
    return End(value, 0.0 if outer == inner else abs(to_float((outer - inner) / 4)))


def tail_quantile(distribution: Distribution, tail: Fraction, side: int, rule: str) -> Number:
    count = distribution.total
    share = tail if side == LOW else 1 - tail
    if rule == "inverse-cdf":  # the same rank from either side, so that mirrored data mirror
        rank = min(max(math.ceil(count * tail), 1), count)
        lower = upper = rank if side == LOW else count + 1 - rank
        weight = Fraction(0)
    elif rule == "normal-scale":
        lower, upper, weight = _normal_scale_ranks(count, share)
    else:
        lower, upper, weight = quantile_ranks(count, share, int(rule.removeprefix("hf")))
    parts = [(1 - weight, distribution.at_rank(lower)), (weight, distribution.at_rank(upper))]
    for part, value in parts[::-side]:
        if part and isinstance(value, float) and math.isinf(value):
            return value
    return sum((part * Fraction(value) for part, value in parts if part), Fraction(0))


def _normal_scale_ranks(count: int, share: Fraction) -> tuple[int, int, Fraction]:
    """R's boot: rank (B + 1) p, interpolated on the scale of normal quantiles."""
    lower, upper, weight = quantile_ranks(count, share, 6)
    if lower == upper or not weight:
        return lower, upper, weight
    below, above = (normal_quantile(Fraction(rank, count + 1)) for rank in (lower, upper))
    if below == above:  # neighbouring ranks among n^n resamples
        return lower, upper, weight
    return lower, upper, Fraction((normal_quantile(share) - below) / (above - below))
