"""Many of the lehmer stream's indices at once, each in a lane of 64 bits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat

from ..streams.draws import Indices, Row
from ..streams.lehmer import MODULUS, MULTIPLIER, Lehmer, steps_per_row
from .lanes import pack_words, unpack_words

_BITS = 31  # MODULUS is 2^31 - 1


class _Words:
    """The stream's two operations, in `width` lanes."""

    def __init__(self, width: int) -> None:
        self.ones = pack_words([1] * width)
        self.low = self.ones * MODULUS

    def times(self, states: int, factor: int) -> int:
        """Since 2^31 is 1 modulo 2^31 - 1, adding the bits above the 31st to those below reduces
        a product. Done twice, that leaves a number from 1 to MODULUS, and MODULUS itself cannot
        occur, since no state is a multiple of it."""
        states *= factor
        for _ in range(2):
            states = (states & self.low) + (states >> _BITS & self.low)
        return states

    def indices(self, states: int, size: int) -> int:
        """For z below 2^31 (2^31 - 1), floor(z / (2^31 - 1)) is (z + (z >> 31) + 1) >> 31."""
        scaled = states * size
        return scaled + (scaled >> _BITS & self.low) + self.ones >> _BITS & self.low


def _progression(first: int, factor: int, length: int) -> int:
    """first, first factor, first factor^2, ... in lanes."""
    terms = accumulate(repeat(factor, length - 1), lambda a, b: a * b % MODULUS, initial=first)
    return pack_words(list(terms))


def small_matrices(
    stream: Lehmer, plan: Sequence[Indices], start: int, stop: int, total: int
) -> Iterator[bytes]:
    """For sizes up to 256, each draw's matrix for `Lanes`. A lane jumps ahead to its resample."""
    steps, width = steps_per_row(plan, total), stop - start
    words = _Words(width)
    states = _progression(stream.state(start * steps), pow(MULTIPLIER, steps, MODULUS), width)
    for draw in plan:
        rows = []
        for _ in range(draw.count):
            states = words.times(states, MULTIPLIER)
            rows.append(words.indices(states, draw.size).to_bytes(8 * width, "little")[::8])
        yield b"".join(rows)


def large_rows(
    stream: Lehmer, plan: Sequence[Indices], start: int, stop: int, total: int
) -> Iterator[Row]:
    """What `stream.rows` gives. Here the lanes are the successive steps of one draw."""
    state = stream.state(start * steps_per_row(plan, total))
    tables = {
        count: (_Words(count), _progression(MULTIPLIER, MULTIPLIER, count))
        for count in {draw.count for draw in plan}
    }
    for _ in range(start, stop):
        row = []
        for draw in plan:
            words, powers = tables[draw.count]
            states = words.times(powers, state)
            row.append(unpack_words(words.indices(states, draw.size), draw.count))
            state = states >> 64 * (draw.count - 1)
        yield row
