"""For each resampling scheme, its units and the quickest way to draw them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count, islice, repeat
from operator import add, le, sub
from typing import NamedTuple

from ..expressions.table import Samples
from ..resampling.blocks import Blocks
from ..resampling.pools import Pool
from ..resampling.rows import Balanced, WithoutReplacement
from ..resampling.scheme import Scheme
from ..streams.draws import Row, Shuffle, Stream
from ..streams.shake import Shake
from .batches import Runs
from .sources import LISTED_DRAWS, Batches, drawn_batches, layout_of, row_batches
from .units import Units


class Drawing(NamedTuple):
    units: Sequence[Units]  # of each sample
    batches: Callable[[int, int], Batches]  # that hold resamples `start` to `stop - 1`


def drawing_for(scheme: Scheme, samples: Samples, stream: Stream, total: int) -> Drawing | None:
    """None if the scheme is one that only the literal loop knows."""
    pools = scheme.pools(samples)
    if pools is not None:
        batches = partial(drawn_batches, layout_of(pools), stream, total=total)
        return Drawing(_units(pools), batches)
    if isinstance(scheme, Blocks):
        # Each series is written out twice, so that no run has to wrap round.
        units = [Units([*range(len(table))] * 2, len(table)) for table in samples]
        return Drawing(units, partial(_run_batches, scheme, samples, stream, total))
    if not isinstance(scheme, (WithoutReplacement, Balanced)):
        return None
    size = scheme.size if isinstance(scheme, WithoutReplacement) else None
    if isinstance(scheme, WithoutReplacement) and isinstance(stream, Shake) and len(samples) == 1:
        from .shuffles import group_batches, group_units

        rows = [*range(len(samples[0]))] * scheme.copies
        draw = Shuffle(len(rows), size or len(samples[0]))
        batches = partial(group_batches, stream, draw, [draw.count])
        return Drawing([group_units(rows, draw.count)], batches)
    pools = [Pool(at, range(len(table)), size or len(table)) for at, table in enumerate(samples)]
    layout, resamples = layout_of(pools), partial(scheme.resamples, samples, stream)
    return Drawing(
        _units(pools), lambda start, stop: row_batches(layout, resamples(start, stop, total))
    )


def _units(pools: Sequence[Pool]) -> list[Units]:
    samples = range(pools[-1].sample + 1)
    return [Units.of([pool for pool in pools if pool.sample == sample]) for sample in samples]


def _run_batches(
    scheme: Blocks, samples: Samples, stream: Stream, total: int, start: int, stop: int
) -> Batches:
    rows = stream.rows(scheme.design(samples).plan, start, stop, total)
    resamples = (list(_runs(scheme, samples, row)) for row in rows)
    size = max(1, LISTED_DRAWS // sum(map(len, samples)))
    while group := list(islice(resamples, size)):
        yield [Runs(*zip(*own)) for own in zip(*group)]


def _runs(scheme: Blocks, samples: Samples, row: Row) -> Iterator[tuple[Sequence[int], list[int]]]:
    """For each sample, the row at which each block starts, and the row before which it stops."""
    for place, size in enumerate(map(len, samples)):
        if scheme.kind == "stationary":
            indices, uniforms = row[2 * place : 2 * place + 2]
            fresh = [0, *compress(count(1), map(le, uniforms[1:], repeat(1 / scheme.length)))]
            starts: Sequence[int] = [indices[position] for position in fresh]
            lengths = list(map(sub, [*fresh[1:], size], fresh))
        else:
            starts = row[place]
            whole = len(starts) - 1
            lengths = [scheme.length] * whole + [size - whole * scheme.length]
        yield starts, list(map(add, starts, lengths))
