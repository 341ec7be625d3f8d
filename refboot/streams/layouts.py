"""The orders in which other tools deal one run of draws out to the resamples.

rows     resample after resample, each taking all its samples in turn: a plain loop, arch
samples  every resample of the first sample, then every resample of the next: SciPy
columns  as `samples`, but place 0 of every resample comes first, then place 1: R's boot
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..numeric.errors import OutOfReach, RefbootError
from .draws import Draw, Indices, Plan, Row, Uniforms
from .words import Generator, join

LAYOUTS = ("rows", "samples", "columns")

# Indices that must all be drawn before the first resample is complete, at up to 4 bytes each.
MAX_HELD = 250_000_000
_STEP = 1 << 15  # indices drawn at a time: enough to be quick, few enough to stay in the cache


def deal(generator: Generator, plan: Plan, layout: str, total: int) -> Iterator[Row]:
    """The `total` rows of one batch."""
    tables = [draw for draw in plan if isinstance(draw, Indices)]
    if layout != "columns" and len(plan) == len(tables) == 1:
        return zip(_lazy_rows(generator, tables[0], total))
    if layout == "rows" or (layout == "samples" and len(plan) == 1):
        return ([_draw(generator, draw) for draw in plan] for _ in range(total))
    _require_tables(plan, layout, total)
    cut = _held_columns if layout == "columns" else _held_rows
    return zip(*[cut(generator, draw, total) for draw in tables])


def _require_tables(plan: Plan, layout: str, total: int) -> None:
    if not all(isinstance(draw, Indices) for draw in plan):
        raise RefbootError(
            f'the "{layout}" layout is for draws with replacement, and this scheme needs other '
            'draws; end the stream with "/rows" instead'
        )
    held = total * sum(draw.count for draw in plan)
    if held > MAX_HELD:
        raise OutOfReach(
            f'the "{layout}" layout would hold {held:,} indices at once, and the limit is '
            f"{MAX_HELD:,}; use fewer resamples, or the default stream (a bare integer seed)"
        )


def _draw(generator: Generator, draw: Draw) -> Sequence[Any]:
    if isinstance(draw, Indices):
        return generator.indices(draw.size, draw.count)
    if isinstance(draw, Uniforms):
        return generator.uniforms(draw.count)
    return generator.shuffle(draw.size, draw.count)


def _lazy_rows(generator: Generator, draw: Indices, total: int) -> Iterator[Sequence[int]]:
    step = max(1, _STEP // max(1, draw.count))
    for first in range(0, total, step):
        rows = min(step, total - first)
        yield from _cut_rows(_table(generator, draw, rows), draw.count, rows)


def _held_rows(generator: Generator, draw: Indices, total: int) -> Iterator[Sequence[int]]:
    return _cut_rows(_table(generator, draw, total), draw.count, total)


def _held_columns(generator: Generator, draw: Indices, total: int) -> Iterator[Sequence[int]]:
    # boot draws nothing for a stratum of one, where R's own `sample` would use up a word.
    table = bytes(draw.count * total) if draw.size == 1 else _table(generator, draw, total)
    return (table[row::total] for row in range(total))


def _cut_rows(table: Sequence[int], width: int, rows: int) -> Iterator[Sequence[int]]:
    return (table[row * width : (row + 1) * width] for row in range(rows))


def _table(generator: Generator, draw: Indices, rows: int) -> Sequence[int]:
    counts = (min(_STEP, left) for left in range(draw.count * rows, 0, -_STEP))
    return join(draw.size, (generator.indices(draw.size, count) for count in counts))
