"""R's `set.seed(seed)` with its default generator, under both of its ways to draw an index."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..numeric.errors import OutOfReach
from .draws import shuffled
from .words import (
    TWISTER_WORDS,
    WORD,
    Twister,
    bit_field,
    compact,
    high_halves,
    products,
    unpack,
    until_full,
)

_DISCARDED = 51
_ZERO_STAND_IN = 0.5 * 2.328306437080797e-10  # R's uniforms are never 0
_ONE_WORD_BITS = 15
_EXACT_PRODUCTS = 2**21  # up to here size x word fits a float, so R does not round it
_HASHED_SAMPLE = 10**7  # above this size R draws a small subset by another method


class RRejection:
    """`sample.kind = "Rejection"`, the default from R 3.6.0."""

    def __init__(self, seed: int) -> None:
        state = [seed & WORD]
        for _ in range(_DISCARDED + TWISTER_WORDS):
            state.append((69069 * state[-1] + 1) & WORD)
        self._twister = Twister().load(state[-TWISTER_WORDS:])

    def index(self, size: int) -> int:
        """Join the top 16 bits of one or two words, keep the low bits, redraw while too large."""
        bits = (size - 1).bit_length()
        word = self._twister.getrandbits
        while True:
            joined = word(16) if bits <= _ONE_WORD_BITS else word(16) << 16 | word(16)
            index = joined & ((1 << bits) - 1)
            if index < size:
                return index

    def indices(self, size: int, count: int) -> Sequence[int]:
        bits = (size - 1).bit_length()
        if bits <= _ONE_WORD_BITS:
            return until_full(size, count, bit_field(self._twister.words, size, 16, bits))
        return until_full(size, count, partial(self._two_word_tries, size, bits))

    def _two_word_tries(self, size: int, bits: int, tries: int) -> Sequence[int]:
        words = self._twister.words(2 * tries)
        joined = bytearray(4 * tries)
        for byte, source in enumerate((6, 7, 2, 3)):  # the top halves; the first word's is higher
            joined[byte::4] = words[source::8]
        return bit_field(lambda _: bytes(joined), size, 0, bits)(tries)

    def uniforms(self, count: int) -> Sequence[float]:
        return [word * 2.0**-32 or _ZERO_STAND_IN for word in unpack(self._twister.words(count))]

    def shuffle(self, size: int, count: int) -> Sequence[int]:
        """R hands out each pick as it is made, and draws even for the last item."""
        if size > _HASHED_SAMPLE and 2 * count <= size:
            raise OutOfReach(
                f"R's way of drawing {count:,} of {size:,} items without replacement is not "
                "replayed; use the default stream (a bare integer seed)"
            )
        return shuffled(size, map(self.index, range(size, size - count, -1)))[::-1]


class RRounding(RRejection):
    """`sample.kind = "Rounding"`, the only kind before R 3.6.0: floor(size x uniform)."""

    def index(self, size: int) -> int:
        return int(size * (self._twister.getrandbits(32) * 2.0**-32))

    def indices(self, size: int, count: int) -> Sequence[int]:
        if size > _EXACT_PRODUCTS:
            return compact(size, [self.index(size) for _ in range(count)])
        return high_halves(products(self._twister.words(count), size), size)
