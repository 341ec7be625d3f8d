"""The jackknife, literally: leave out each unit in turn, and work out the statistic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..expressions.statistic import Statistic
from ..expressions.table import Resample
from ..numeric.vectors import Vector
from .pools import Pool, gather


def leave_one_out(statistic: Statistic, pools: Sequence[Pool]) -> tuple[Vector, ...]:
    """For each of the statistic's names, one value for each unit, pool after pool."""
    return statistic.evaluate(_remainders(pools))


def _remainders(pools: Sequence[Pool]) -> Iterator[Resample]:
    everything = [range(len(pool.units)) for pool in pools]
    for at, places in enumerate(everything):
        for left_out in places:
            others = [*places[:left_out], *places[left_out + 1 :]]
            resample = gather(pools, [*everything[:at], others, *everything[at + 1 :]])
            yield [sorted(rows) for rows in resample]  # in the order of the data


def by_pool(values: Vector, pools: Sequence[Pool]) -> list[Vector]:
    """The values of each pool. A pool of one unit is never resampled, so it has none."""
    if len(pools) == 1:
        return [values]
    edges = list(accumulate((len(pool.units) for pool in pools), initial=0))
    spans = zip(edges, edges[1:])
    return [values.take(range(first, stop)) for first, stop in spans if stop - first > 1]
