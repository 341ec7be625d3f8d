"""The sum of two independent quantities, read off their own distributions.

A difference of means of 97 and 103 values has millions of possible values, but its CDF at one
point is a single pass over one side: P(X + Y <= t) = the sum over x of P(X = x) P(Y <= t - x).
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from operator import mul

from ..numeric.distribution import Distribution
from ..numeric.errors import OutOfReach
from ..numeric.exact import Number
from ..numeric.vectors import Scaled
from .distributions import ExactDistribution
from .lattices import Masses, add_masses, extent, sum_cost
from .plans import MAX_MEMORY

_NEGLIGIBLE = 1e-22  # a probability; ten million of them are still far below the margin
_MARGIN = 1e-13  # a hundred times what rounding can move a sum of positive floats up to 1


@dataclass(frozen=True, repr=False, eq=False)
class Sides:
    """Both sides as whole numbers over `denominator`. The left has the fewer values."""

    left: Masses
    right: Masses
    denominator: int
    max_seconds: float  # for listing every sum, should that be asked for
    _known: dict[int, int] = field(default_factory=dict)
    _known_roughly: dict[int, float] = field(default_factory=dict)

    @cached_property
    def parts(self) -> list[Distribution]:
        sides = (self.left, self.right)
        return [Distribution(Scaled(ints, self.denominator), weights) for ints, weights in sides]

    @cached_property
    def total(self) -> int:
        return math.prod(part.total for part in self.parts)

    def weight_up_to(self, limit: int) -> int:
        if limit not in self._known:
            values, weights = self.left
            others = map(self.parts[1].cumulative.__getitem__, self._places(values, limit))
            self._known[limit] = sum(map(mul, weights, others))
        return self._known[limit]

    def reaches(self, limit: int, rank: int) -> bool:
        """Whether `weight_up_to(limit) >= rank`. Floats settle it unless it is close."""
        if limit not in self._known_roughly:
            values, shares, cumulative = self._rounded
            others = map(cumulative.__getitem__, self._places(values, limit))
            self._known_roughly[limit] = math.fsum(map(mul, shares, others))
        excess = self._known_roughly[limit] - rank / self.total
        return excess > 0 if abs(excess) > _MARGIN else self.weight_up_to(limit) >= rank

    def _places(self, values: Sequence[int], limit: int) -> Iterator[int]:
        others = self.right[0]
        return (bisect_right(others, limit - value) for value in values)

    @cached_property
    def _rounded(self) -> tuple[list[int], list[float], list[float]]:
        left, right = (part.total for part in self.parts)
        shares = [weight / left for weight in self.left[1]]
        values = [value for value, share in zip(self.left[0], shares) if share > _NEGLIGIBLE]
        cumulative = [weight / right for weight in self.parts[1].cumulative]
        return values, [share for share in shares if share > _NEGLIGIBLE], cumulative

    @cached_property
    def listed(self) -> Masses:
        extents = extent(self.left), extent(self.right)
        seconds, memory, _ = sum_cost(*extents)
        if seconds > self.max_seconds or memory > MAX_MEMORY:
            raise OutOfReach(
                f"listing up to {extents[0].plus(extents[1]).size:,.0f} values would take about "
                f"{seconds:,.0f} s and {memory / 1e9:.1f} GB; intervals, cdf and quantile need no "
                "list, so use those, or round the data to fewer places"
            )
        return add_masses(self.left, self.right)


class SumDistribution(ExactDistribution):
    """Its `values` and `weights` are listed only if they are asked for."""

    sides: Sides

    def __init__(self, sides: Sides, tolerance: Fraction = Fraction(0)) -> None:
        vars(self).update(sides=sides, tolerance=tolerance)  # it is frozen

    def __repr__(self) -> str:
        left, right = (len(part.values) for part in self.sides.parts)
        return f"<Distribution of a sum of one of {left:,} values and one of {right:,}>"

    @cached_property
    def _listed(self) -> ExactDistribution:
        values, weights = self.sides.listed
        listed = ExactDistribution(Scaled(values, self.sides.denominator), weights)
        return listed.tied_within(self.tolerance) if self.tolerance else listed

    values = property(lambda self: self._listed.values)
    weights = property(lambda self: self._listed.weights)

    @property
    def total(self) -> int:
        return self.sides.total

    @cached_property
    def _moments(self) -> list[Fraction]:
        left, right = self.sides.parts
        return [left.mean + right.mean, left.variance + right.variance]

    def at_rank(self, rank: int) -> Number:
        sides = self.sides
        low, high = (sides.left[0][end] + sides.right[0][end] for end in (0, -1))
        while low < high and rank > 1:
            middle = (low + high) // 2
            reached = rank < sides.total and sides.reaches(middle, rank)
            low, high = (low, middle) if reached else (middle + 1, high)
        return Fraction(low, sides.denominator)

    def split(self, value: Number, tolerance: Number = 0.0) -> tuple[int, int]:
        sides = self.sides
        low = math.ceil((Fraction(value) - Fraction(tolerance)) * sides.denominator)
        high = math.floor((Fraction(value) + Fraction(tolerance)) * sides.denominator)
        below = sides.weight_up_to(low - 1)
        return below, sides.weight_up_to(high) - below

    def tied_within(self, tolerance: Fraction) -> ExactDistribution:
        return SumDistribution(self.sides, tolerance)
