"""The ideal mean and variance of a linear statistic, at any size, and its textbook variance.

A linear statistic adds up independent draws, so means and variances add up too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..expressions.linear import linear_form
from ..expressions.statistic import Statistic
from ..numeric.moments import moments
from ..numeric.vectors import Scaled
from ..resampling.pools import Pool


@dataclass(frozen=True)
class Summands:
    """The statistic is `offset` plus, for each part, `count` independent draws from its values."""

    offset: Fraction
    parts: Sequence[tuple[Scaled, int]]


def summands(statistic: Statistic, pools: Sequence[Pool]) -> Summands | None:
    """None if the statistic is not linear, or if the rows in a resample vary in number."""
    sizes = [0] * len(statistic.samples)
    for pool in pools:
        clusters = pool.clusters
        lengths = {1} if clusters is None else {len(clusters[unit]) for unit in pool.units}
        if len(lengths) > 1:
            return None
        sizes[pool.sample] += pool.count * lengths.pop()
    linear = linear_form(statistic, sizes)
    if linear is None:
        return None
    parts = []
    for pool in pools:
        rows = linear.contributions[pool.sample]
        parts.append((Scaled(pool.totals(rows.numerators), rows.denominator), pool.count))
    return Summands(linear.offset, parts)


def ideal_moments(statistic: Summands) -> tuple[Fraction, Fraction]:
    mean, variance = statistic.offset, Fraction(0)
    for values, count in statistic.parts:
        part_mean, part_variance = moments(values, 2)
        mean += count * part_mean
        variance += count * part_variance
    return mean, variance


def textbook_variances(statistic: Summands) -> list[tuple[Fraction, int]]:
    """s^2/n for each sample, with its degrees of freedom."""
    return [
        (count * moments(values, 2)[1] * len(values) / (len(values) - 1), len(values) - 1)
        for values, count in statistic.parts
    ]
