"""The one distribution type: sorted distinct values with whole weights.

B replicates and all n^n resamples are the same thing to the code that reads figures off it.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, repeat
from typing import TypeVar

from .errors import RefbootError
from .exact import Number, root, to_float, to_fraction
from .moments import moments
from .vectors import Floats, Ratios, Scaled, Vector, settle

Key = TypeVar("Key", int, float)


@dataclass(frozen=True, repr=False)
class Distribution:
    values: Scaled | Floats  # ascending and distinct
    weights: Sequence[int]  # all positive
    # Ratios with no common denominator are rounded in `values`; ties are judged on these.
    unrounded: tuple[Ratios, Sequence[int] | None] | None = None

    def __repr__(self) -> str:
        return f"<Distribution of {len(self.values):,} distinct values>"

    def __iter__(self) -> Iterator[tuple[Number, Fraction]]:
        """Each value with its probability."""
        for position, weight in enumerate(self.weights):
            yield self.values[position], Fraction(weight, self.total)

    @cached_property
    def cumulative(self) -> Sequence[int]:
        """The weight before each value, and then the total."""
        return list(accumulate(self.weights, initial=0))

    @property
    def total(self) -> int:
        return self.cumulative[-1]

    @cached_property
    def _moments(self) -> list[Fraction]:
        return moments(self.values, 2, self.weights)

    @property
    def mean(self) -> Fraction:
        return self._moments[0]

    @property
    def variance(self) -> Fraction:
        """With the total weight as divisor."""
        return self._moments[1]

    @property
    def sd(self) -> float:
        return root(self.variance)

    @cached_property
    def spacing(self) -> Fraction:
        """The step of the lattice that the values lie on; 0 for floats, or for a single value."""
        if not isinstance(self.values, Scaled):
            return Fraction(0)
        tops = self.values.numerators
        return Fraction(math.gcd(*(top - tops[0] for top in tops)), self.values.denominator)

    def at_rank(self, rank: int) -> Number:
        """The value at this place, from 1 to `total`, when each is repeated by its weight."""
        return self.values[self.place_of(rank)]

    def place_of(self, rank: int) -> int:
        return bisect_left(self.cumulative, rank) - 1

    def quantile(self, share: object) -> float:
        """The least value whose `cdf` reaches `share`."""
        wanted = to_fraction(share, "the share")
        if not 0 <= wanted <= 1:
            raise RefbootError(f"the share of a quantile must be from 0 to 1, not {share}")
        return to_float(self.at_rank(max(1, math.ceil(self.total * wanted))))

    def cdf(self, value: object) -> Fraction:
        """P(X <= value). A float means the decimal that it prints as."""
        return Fraction(sum(self.split(to_fraction(value))), self.total)

    def probability(self, value: object) -> Fraction:
        """P(X = value)."""
        return Fraction(self.split(to_fraction(value))[1], self.total)

    def split(self, value: Number, tolerance: Number = 0.0) -> tuple[int, int]:
        """The weight below `value`, and the weight tied with it to within `tolerance`."""
        low, high = Fraction(value) - Fraction(tolerance), Fraction(value) + Fraction(tolerance)
        if isinstance(self.values, Scaled):
            first = bisect_left(self.values.numerators, math.ceil(low * self.values.denominator))
            stop = bisect_right(self.values.numerators, math.floor(high * self.values.denominator))
        else:
            first = bisect_left(self.values.values, to_float(low))
            stop = bisect_right(self.values.values, to_float(high))
        if self.unrounded and first < stop and low == high:
            return _split_exactly(*self.unrounded, low)
        return self.cumulative[first], self.cumulative[stop] - self.cumulative[first]


def tally(values: Vector, weights: Sequence[int] | None = None) -> Distribution:
    """The distribution of defined values in any order; each counts once unless weighted."""
    values = settle(values)
    if isinstance(values, Scaled):
        distinct, totals = _counted(values.numerators, weights)
        return Distribution(Scaled(distinct, values.denominator), totals)
    unrounded = (values, weights) if isinstance(values, Ratios) else None
    if weights is None:  # floats seldom tie, so they are best sorted before they are counted
        counts = Counter(sorted(values.floats()))
        return Distribution(Floats(list(counts)), list(counts.values()), unrounded)
    rounded, totals = _counted(values.floats(), weights)
    return Distribution(Floats(rounded), totals, unrounded)


def _counted(keys: Sequence[Key], weights: Sequence[int] | None) -> tuple[list[Key], list[int]]:
    """The distinct keys in order, and the weight of each."""
    totals = Counter(keys if weights is None else ())
    for key, weight in zip(keys, weights or ()):
        totals[key] += weight
    if weights is None and len(totals) == len(keys):
        return sorted(totals), [1] * len(keys)
    distinct = sorted(set(totals))  # a set of close integers is nearly in order already
    return distinct, list(map(totals.__getitem__, distinct))


def _split_exactly(ratios: Ratios, weights: Sequence[int] | None, at: Fraction) -> tuple[int, int]:
    below = tied = 0
    numerator, denominator = at.numerator, at.denominator
    for top, bottom, weight in zip(ratios.numerators, ratios.denominators, weights or repeat(1)):
        gap = top * denominator - numerator * bottom
        if gap < 0:
            below += weight
        elif gap == 0:
            tied += weight
    return below, tied
