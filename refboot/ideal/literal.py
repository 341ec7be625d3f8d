"""Plans that hand whole resamples to the statistic: for `engine="literal"`, and for functions.

An expression cannot depend on the order of its rows, so one order of each multiset will do. A
function can, and only running it on every order would show that it does not. So a small job
runs every sequence. A larger one is first tried on reorderings: if any changes its value, every
sequence is needed after all; if none does, the result says what it rests on.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from time import perf_counter
from typing import NamedTuple

from ..expressions.aggregated import Aggregated
from ..expressions.binding import Nested
from ..expressions.statistic import Statistic
from ..expressions.table import all_rows
from ..numeric.distribution import tally
from ..numeric.exact import Number, is_undefined, to_float
from ..numeric.vectors import Vector, defined_positions
from ..resampling.ties import input_rounding, tie_tolerance
from ..streams.draws import Uniforms
from ..streams.shake import Shake
from .enumeration import (
    SEQUENCES,
    Reader,
    distinct_units,
    evaluate_draws,
    multiset_plan,
    sequence_plan,
)
from .plans import STEP, Outcomes, Plan
from .urns import Space, Urn

TRIALS = 1000
_FEW_SEQUENCES = 50_000  # all of 6^6
_FEW_SECONDS = 3
_ORDERS = 5  # of each trial
_TIMINGS, _TIMED, _TIMING_SECONDS = 5, 4, 0.2


class Literal(NamedTuple):
    plan: Plan[Outcomes]
    is_tried: bool = False  # whether it rests on trial reorderings
    is_ordered: bool = False  # whether a reordering changed the value


def expression_seconds(statistic: Statistic, space: Space) -> float | None:
    """For one resample, by the definitions; None if the statistic is no expression."""
    rows = _rows(space)
    if isinstance(statistic, Aggregated):
        return len(statistic.terms) * (80 + 3 * rows) * STEP
    return (600 + 20 * rows) * STEP if isinstance(statistic, Nested) else None


def _rows(space: Space) -> int:
    """Roughly, in one resample."""
    return sum(pool.count * len(pool.rows([0])) for pool in space.pools)


def literal_plan(
    statistic: Statistic, space: Space, engine: str, max_seconds: float, seconds: float | None
) -> Literal:
    """`seconds` is for one resample. None says that it is a function, whose pace and whose
    regard for order must be found by trying it."""
    urns = distinct_units(statistic, space)
    read = partial(evaluate_draws, statistic, space)
    rows = _rows(space)
    reader = Reader(read, seconds or (10 + rows) * STEP, 100 * len(statistic.names) + 8 * rows)
    choose = sequence_plan if engine == SEQUENCES else multiset_plan
    if seconds or not choose(urns, reader).fits(max_seconds):
        return Literal(choose(urns, reader))
    reader = replace(reader, seconds=_pace(reader, _random_draws(urns, _TIMED)))
    multisets, sequences = multiset_plan(urns, reader), sequence_plan(urns, reader)
    is_small = sequences.size <= _FEW_SEQUENCES and sequences.fits(min(_FEW_SECONDS, max_seconds))
    if engine == SEQUENCES or (engine in ("auto", "literal") and is_small):
        return Literal(sequences)
    trials = min(TRIALS, math.ceil(multisets.size))
    multisets = replace(multisets, seconds=multisets.seconds + _ORDERS * trials * reader.seconds)
    if not multisets.fits(max_seconds):
        return Literal(multisets)
    if _heeds_order(statistic, space, _random_draws(urns, trials)):
        return Literal(sequences, is_ordered=True)
    return Literal(multisets, is_tried=True)


def _pace(reader: Reader, draws: Sequence[Sequence[int]]) -> float:
    """The best of a few timings, since the first call may import or compile."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < _TIMINGS and sum(times) < _TIMING_SECONDS):
        count = len(draws) if times and times[-1] < _TIMING_SECONDS / len(draws) else 1
        began = perf_counter()
        reader.read(draws[:count])
        times.append((perf_counter() - began) / count)
    return min(times)


def _random_draws(urns: Sequence[Urn], count: int) -> list[list[int]]:
    """Always the same. Every distinct unit is equally likely, so that rare ones are tried too."""
    rows = Shake(0).rows([Uniforms(urn.count) for urn in urns], 0, count, count)
    return [[place for pair in zip(urns, row) for place in _draw(*pair)] for row in rows]


def _draw(urn: Urn, uniforms: Sequence[float]) -> list[int]:
    left = dict(zip(urn.items, urn.weights))
    items, places = list(urn.items), []
    for uniform in uniforms:
        item = items[int(uniform * len(items))]
        places += item
        left[item] -= not urn.replaced
        if not left[item]:
            items.remove(item)
    return places


def _heeds_order(statistic: Statistic, space: Space, draws: Sequence[Sequence[int]]) -> bool:
    """Each draw is tried as drawn, as the enumeration will give it, and sorted both ways."""
    ends = list(accumulate((urn.count for urn in space.urns), initial=0))
    keys = [_sort_keys(statistic, space, at) for at in range(len(space.urns))]

    def arranged(places: Sequence[int], by_value: bool, reverse: bool) -> list[int]:
        parts = (
            sorted(places[start:stop], key=own.__getitem__ if by_value else None, reverse=reverse)
            for start, stop, own in zip(ends, ends[1:], keys)
        )
        return [place for part in parts for place in part]

    orders = [(False, False), (False, True), (True, False), (True, True)]
    rearranged = [[arranged(places, *order) for places in draws] for order in orders]
    first, *others = (evaluate_draws(statistic, space, one) for one in [draws, *rearranged])
    return any(
        _differ(vector, [other[output] for other in others], _tolerance(statistic, output, vector))
        for output, vector in enumerate(first)
    )


def _sort_keys(statistic: Statistic, space: Space, place: int) -> list[list[int]]:
    pool = space.pools[place]
    table = statistic.samples[pool.sample]
    columns = [table.numbers(name).numerators for name in table.names if table.is_numeric(name)]
    firsts = (pool.rows([unit])[0] for unit in range(len(pool.units)))
    return [[column[row] for column in columns] for row in firsts]


def _tolerance(statistic: Statistic, output: int, values: Vector) -> float:
    """Floats that are added in another order round in another way; that is no regard for order."""
    defined = values.take(defined_positions(values))
    if not len(defined) or not isinstance(defined[0], float):
        return 0.0
    inputs = input_rounding(statistic, output, all_rows(statistic.samples))
    return to_float(tie_tolerance(inputs, 0.0, tally(defined)))


def _differ(values: Vector, others: Sequence[Vector], tolerance: float) -> bool:
    def is_same(first: Number, second: Number) -> bool:
        if is_undefined(first) or is_undefined(second):
            return is_undefined(first) and is_undefined(second)
        if isinstance(first, float) or isinstance(second, float):
            return math.isclose(first, second, rel_tol=2.0**-48, abs_tol=tolerance)
        return first == second

    return not all(is_same(values[at], other[at]) for other in others for at in range(len(values)))
