"""The jackknife in O(n) for aggregates of sums and O(n log n) for aggregates of ranks.

Leaving a unit out only takes its share off each sum, or its values out of one sorted list.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from ..expressions.aggregated import Aggregated, Term
from ..expressions.ranks import RankAggregate
from ..expressions.statistic import Statistic
from ..expressions.sums import SumAggregate, monomial
from ..numeric.vectors import Ratios, Scaled, Vector, settle
from ..resampling import jackknife as literal
from ..resampling.pools import Pool


def leave_one_out(statistic: Statistic, pools: Sequence[Pool]) -> tuple[Vector, ...]:
    if not isinstance(statistic, Aggregated):
        return literal.leave_one_out(statistic, pools)
    return statistic.combine(
        [
            _sums(term, term.aggregate, pools)
            if isinstance(term.aggregate, SumAggregate)
            else _ranks(term, term.aggregate, pools)
            for term in statistic.terms
        ]
    )


def _sums(term: Term, aggregate: SumAggregate, pools: Sequence[Pool]) -> Vector:
    def remaining(column: Scaled) -> Scaled:
        shares: list[int] = []
        for pool in pools:
            is_own = pool.sample == term.sample
            shares += pool.totals(column.numerators) if is_own else [0] * len(pool.units)
        whole = sum(shares)
        return Scaled([whole - share for share in shares], column.denominator)

    counts = remaining(Scaled(term.keep or [1] * len(term.columns[0])))
    sums = (remaining(monomial(term.columns, powers)) for powers in aggregate.monomials)
    return aggregate.from_sums(counts, *sums)


def _ranks(term: Term, aggregate: RankAggregate, pools: Sequence[Pool]) -> Vector:
    (column,) = term.columns
    units = [_kept_values(term, pool, place) for pool in pools for place in range(len(pool.units))]
    ordered = sorted(value for unit in units for value in unit)
    running = list(accumulate(ordered, initial=0))

    def lowest(count: int, removed: Sequence[int]) -> int:
        """The sum of the `count` least values that remain: each removed value that lies among
        them brings the next one in."""
        skipped = 0
        for value in removed:
            if value <= ordered[count]:
                count, skipped = count + 1, skipped + value
        return running[count] - skipped

    @cache
    def whole_spans(count: int) -> tuple[list[tuple[int, int, int]], int]:
        spans = aggregate.spans(count) if count else ()
        common = math.lcm(*(weight.denominator for _, _, weight in spans))
        whole = [(first, stop, int(weight * common)) for first, stop, weight in spans]
        return whole, common * column.denominator if count else 0

    numerators, denominators = [], []
    for unit in units:
        spans, denominator = whole_spans(len(ordered) - len(unit))
        parts = (
            weight * (lowest(stop, unit) - lowest(first, unit)) for first, stop, weight in spans
        )
        numerators.append(sum(parts))
        denominators.append(denominator)
    return settle(Ratios(numerators, denominators))


def _kept_values(term: Term, pool: Pool, place: int) -> Sequence[int]:
    """What one unit adds to the term's values, ascending."""
    rows = pool.rows([place]) if pool.sample == term.sample else ()
    values = term.columns[0].numerators
    return tuple(sorted(values[row] for row in rows if term.keep is None or term.keep[row]))
