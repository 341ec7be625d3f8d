"""The terms of a statistic on a batch of resamples: sums here, ranks by bisection or counting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from ..expressions.aggregated import Term
from ..expressions.ranks import RankAggregate
from ..expressions.sums import SumAggregate, monomial
from ..numeric.vectors import Scaled, Vector
from .batches import Batch, Column, Lanes, Packed
from .bisection import MOST_DRAWS, Bisection
from .counting import Counting
from .units import Units

TABLES_COST = 100  # making a kernel's tables takes about as long as this many replicates

Sums = Callable[[Column], Sequence[int]]


class Terms:
    """All that depends on the data alone is worked out once, here. A sum that several terms need
    (as the mean and the sd do) is taken once for each batch."""

    def __init__(self, terms: Sequence[Term], units: Sequence[Units]) -> None:
        shared = [lru_cache(maxsize=None)(Column) for _ in units]
        self.kernels: list[_Kernel] = []
        for term in terms:
            kind = _OfSums if isinstance(term.aggregate, SumAggregate) else _OfRanks
            self.kernels.append(kind(term, units[term.sample], shared[term.sample]))

    def __call__(self, batches: Sequence[Batch]) -> list[Vector]:
        """Each term's values, given one batch for each sample."""
        sums = [lru_cache(maxsize=None)(batch.sums) for batch in batches]
        return [
            kernel(batches[kernel.term.sample], sums[kernel.term.sample]) for kernel in self.kernels
        ]


class _Kernel:
    def __init__(self, term: Term, units: Units, share: Callable[[tuple[int, ...]], Column]):
        self.term, self.units, self.share = term, units, share
        self.is_fixed = units.is_fixed and term.keep is None

    def column(self, values: Sequence[int]) -> Column:
        return self.share(tuple(self.units.totals(values)))

    @cached_property
    def _kept(self) -> Column:
        return self.column(self.term.keep or [1] * len(self.term.columns[0]))

    def counts(self, batch: Batch, sums: Sums) -> Sequence[int]:
        """How many rows each resample gives the aggregate."""
        return [self.units.count] * batch.width if self.is_fixed else sums(self._kept)

    def __call__(self, batch: Batch, sums: Sums) -> Vector:
        raise NotImplementedError


class _OfSums(_Kernel):
    @cached_property
    def _monomials(self) -> list[tuple[Column, int]]:
        assert isinstance(self.term.aggregate, SumAggregate)
        products = (monomial(self.term.columns, powers) for powers in self.term.aggregate.monomials)
        return [(self.column(product.numerators), product.denominator) for product in products]

    def __call__(self, batch: Batch, sums: Sums) -> Vector:
        assert isinstance(self.term.aggregate, SumAggregate)
        totals = (Scaled(sums(column), denominator) for column, denominator in self._monomials)
        return self.term.aggregate.from_sums(Scaled(self.counts(batch, sums)), *totals)


class _OfRanks(_Kernel):
    @cached_property
    def _bisection(self) -> Bisection:
        assert isinstance(self.term.aggregate, RankAggregate)
        return Bisection(self.term, self.term.aggregate.spans(self.units.count), self.units)

    @cached_property
    def _counting(self) -> Counting:
        assert isinstance(self.term.aggregate, RankAggregate)
        return Counting(self.term, self.term.aggregate, self.units)

    def __call__(self, batch: Batch, sums: Sums) -> Vector:
        if self.is_fixed and isinstance(batch, Packed) and len(batch.parts) == 1:
            (part,) = batch.parts
            if isinstance(part, Lanes) and part.draws <= MOST_DRAWS:
                return self._bisection(part)
        return self._counting(batch, self.counts(batch, sums))
