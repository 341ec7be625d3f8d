"""How near the observed statistic another arrangement's must be to count as tied with it."""

from __future__ import annotations

from fractions import Fraction

from ..expressions.statistic import Statistic
from ..expressions.table import all_rows
from ..numeric.distribution import Distribution
from ..numeric.exact import Number, to_float
from ..numeric.vectors import Floats, Vector
from .permutation import Arrangements
from .ties import input_rounding, tie_tolerance


def tolerance_of(
    statistic: Statistic,
    arrangements: Arrangements,
    estimate: Number,
    values: Vector,
    distribution: Distribution,
) -> Fraction:
    inputs = input_rounding(statistic, 0, all_rows(statistic.samples))
    estimate = to_float(estimate) if isinstance(values, Floats) else estimate
    return tie_tolerance(inputs, estimate, distribution)
