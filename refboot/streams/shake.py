"""The default stream: exactly uniform draws from SHAKE-128, laid out for fast kernels.

Every random byte belongs to a *sequence* with a name, such as "42:0:3:draws" (seed, entry of the
plan, block of resamples, part). The sequence is the SHAKE-128 output for that name. Different
names give independent bytes, and no byte is used twice. docs/specification.md has the layout.
"""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, repeat
from typing import Any

from ..numeric.errors import RefbootError, brief, require_whole
from .draws import Draw, Indices, Plan, Row, Uniforms
from .shake_bytes import PAGE, Source
from .shake_large import is_paged, large_shuffle, paged_indices, sparse_indices

MAX_SEED = 2**128 - 1
MIN_BLOCK, NESTED_BLOCK, MAX_BLOCK = 16, 128, 1024


@dataclass(frozen=True)
class Shake:
    seed: int
    path: str = ""  # such as "/audit", for draws that no caller's seed can share
    max_block: int = MAX_BLOCK  # NESTED_BLOCK in the short inner runs of a nested bootstrap

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", require_whole("a shake seed", self.seed, 0, MAX_SEED))
        if not isinstance(self.path, str) or self.path[:1] not in ("", "/"):
            raise RefbootError(f"a shake path is like '/label', not {brief(self.path)}")
        if self.max_block not in (NESTED_BLOCK, MAX_BLOCK):
            raise RefbootError("the size of a shake block is not a setting; leave out max_block")

    def __str__(self) -> str:
        return f"shake:{self.seed}{self.path}"

    def source(self, entry: int, block: int) -> Source:
        return Source(f"{self.seed}{self.path}:{entry}:{block}:")

    def block_sizes(self, plan: Plan) -> list[int]:
        """How many resamples share a block, for each entry of the plan. All are powers of two."""
        width = max(1, sum(draw.count for draw in plan))
        return [min(self.max_block, _block_size(draw, width)) for draw in plan]

    def rows(self, plan: Plan, start: int, stop: int, total: int) -> Iterator[Row]:
        entries = [
            self.entry_draws(entry, draw, size, start)
            for entry, (draw, size) in enumerate(zip(plan, self.block_sizes(plan)))
        ]
        return islice(zip(*entries) if entries else repeat(()), stop - start)

    def entry_draws(self, entry: int, draw: Draw, size: int, start: int) -> Iterator[Sequence[Any]]:
        """For one entry of the plan, in blocks of `size`: resample `start` and all after it."""
        first, skipped = divmod(start, size)
        for block in count(first):
            yield from _block(self.source(entry, block), draw, size, skipped)
            skipped = 0


def _block_size(draw: Draw, width: int) -> int:
    if isinstance(draw, Uniforms) or draw.size <= PAGE:
        room = 2**22 // width  # a whole block is held in memory
    elif isinstance(draw, Indices):
        room = 2**18 // width  # and to start inside one of these, its beginning is redrawn
    else:
        return 1
    return 1 << max(room, MIN_BLOCK).bit_length() - 1


def _block(source: Source, draw: Draw, size: int, skipped: int) -> Iterator[Sequence[float]]:
    """The draws for resamples `skipped` to `size - 1` of one block."""
    places = range(skipped, size)
    if isinstance(draw, Uniforms):
        words = source.read("uniforms", 8 * draw.count * size)
        firsts = range(8 * draw.count * skipped, len(words), 1024)
        uniforms = chain.from_iterable(uniforms_of(words[at : at + 1024]) for at in firsts)
        return (list(islice(uniforms, draw.count)) for _ in places)
    if isinstance(draw, Indices) and draw.size <= PAGE:
        matrix = small_indices(source, draw, size)
        return (list(matrix[place::size]) for place in places)
    if isinstance(draw, Indices):
        endless = (paged_indices if is_paged(draw) else sparse_indices)(source, draw.size)
        indices = islice(endless, skipped * draw.count, None)
        return (list(islice(indices, draw.count)) for _ in places)
    if draw.size <= PAGE:
        picks = b"".join(insertion_picks(source, draw.size, size))
        return (_inserted(picks[place::size])[: draw.count] for place in places)
    return iter([list(islice(large_shuffle(source, draw.size), draw.count))])


def uniforms_of(words: bytes) -> list[float]:
    """The midpoints of 2^52 equal cells, chosen by the top bits of little-endian 64-bit words."""
    return [(word >> 11 | 1) * 2.0**-53 for word in struct.unpack(f"<{len(words) // 8}Q", words)]


def small_indices(source: Source, draw: Indices, size: int) -> bytearray:
    """A block's draws: the first of every resample, then the second of every resample, ..."""
    return source.below("draws", draw.size, draw.count * size)


def insertion_picks(source: Source, items: int, size: int) -> list[bytearray]:
    """For each item, the place at which each resample of the block inserts it."""
    return [source.below(f"item{item}", item + 1, size) for item in range(items)]


def _inserted(picks: bytes) -> list[int]:
    order: list[int] = []
    deque(map(order.insert, picks, count()), maxlen=0)  # the loop, at twice the speed
    return order
