"""The lehmer stream's indices for many resamples at once, each in a lane of 64 bits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat

from ..streams.draws import Indices
from ..streams.lehmer import MODULUS, MULTIPLIER, Lehmer, steps_per_row
from .lanes import pack_words

_BITS = 31  # MODULUS is 2^31 - 1


def index_rows(
    stream: Lehmer, plan: Sequence[Indices], start: int, stop: int, total: int
) -> Iterator[bytes]:
    """For each draw of the plan in turn, its index in each resample, as little-endian words.

    Each lane jumps ahead to the start of its resample. Since 2^31 is 1 modulo 2^31 - 1, adding
    the bits above the 31st to those below reduces a product. Done twice, that leaves a number
    from 1 to MODULUS, and MODULUS itself cannot occur, since no state is a multiple of it.
    For z below 2^62, floor(z / (2^31 - 1)) is (z + (z >> 31) + 1) >> 31.
    """
    steps, width = steps_per_row(plan, total), stop - start
    jumps = repeat(pow(MULTIPLIER, steps, MODULUS), width - 1)
    starts = accumulate(jumps, lambda a, b: a * b % MODULUS, initial=stream.state(start * steps))
    states = pack_words(list(starts))
    ones = pack_words([1] * width)
    low = ones * MODULUS
    for draw in plan:
        for _ in range(draw.count):
            states *= MULTIPLIER
            states = (states & low) + (states >> _BITS & low)
            states = (states & low) + (states >> _BITS & low)
            scaled = states * draw.size
            indices = scaled + (scaled >> _BITS & low) + ones >> _BITS & low
            yield indices.to_bytes(8 * width, "little")
