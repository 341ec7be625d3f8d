"""The mean and the central moments of weighted values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import mul

from .vectors import Scaled, Vector


def moments(values: Vector, order: int, weights: Sequence[int] | None = None) -> list[Fraction]:
    """[mean, m2, ..., m_order], where mk averages (value - mean)^k. Every value must be defined.

    Exact for integers over one denominator. Other values are rounded once and summed by `fsum`.
    """
    if isinstance(values, Scaled):
        origin, unit = Fraction(0), Fraction(1, values.denominator)
        raw = _exact_power_means(values.numerators, order, weights)
    else:
        origin, unit, raw = _rounded_power_means(values.floats(), order, weights)
    mean, central = raw[1], []
    for _ in range(order):
        # After k rounds, raw[j] is the average of (value - mean)^k value^j.
        raw = [higher - mean * lower for lower, higher in zip(raw, raw[1:])]
        central.append(raw[0])
    return [origin + mean * unit, *(central[k - 1] * unit**k for k in range(2, order + 1))]


def _exact_power_means(
    values: Sequence[int], order: int, weights: Sequence[int] | None
) -> list[Fraction]:
    total = len(values) if weights is None else sum(weights)
    means, terms = [Fraction(1)], weights
    for _ in range(order):
        terms = values if terms is None else list(map(mul, terms, values))
        means.append(Fraction(sum(terms), total))
    return means


def _rounded_power_means(
    values: Sequence[float], order: int, weights: Sequence[int] | None
) -> tuple[Fraction, Fraction, list[Fraction]]:
    """Powers are taken of the distances from (nearly) the mean, so that nothing cancels, and in
    a unit near the largest value, so that nothing overflows."""
    low, high = min(values), max(values)
    if low == high:
        return Fraction(low), Fraction(1), [Fraction(1)] + [Fraction(0)] * order
    unit = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    values = [value / unit for value in values]
    if weights is None:
        terms = [1 / len(values)] * len(values)
    else:
        total = sum(weights)
        terms = [weight / total for weight in weights]
    centre = math.fsum(map(mul, terms, values))
    distances = [value - centre for value in values]
    means = [Fraction(1)]
    for _ in range(order):
        terms = list(map(mul, terms, distances))
        means.append(Fraction(math.fsum(terms)))
    return Fraction(centre) * Fraction(unit), Fraction(unit), means
