"""Runs of 32-bit random words, and the ways in which other tools turn them into indices.

Words travel as little-endian bytes, so that slices and big integers handle thousands in one
step. Indices into at most 256 items are `bytes` too, others an array.
"""

from __future__ import annotations

import random
import sys
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Callable, Protocol

from .draws import shuffled

BYTE_VALUES = 256
TWISTER_WORDS = 624
WORD = 0xFFFFFFFF

Words = Callable[[int], bytes]  # k -> the next k words
Attempt = Callable[[int], Sequence[int]]  # k -> the indices that k tries accept


class Generator(Protocol):
    """Another tool's generator. It is used up as it draws, and never draws a word too many."""

    def indices(self, size: int, count: int) -> Sequence[int]: ...

    def uniforms(self, count: int) -> Sequence[float]: ...

    def shuffle(self, size: int, count: int) -> Sequence[int]: ...


class Twister(random.Random):
    """Python's own Mersenne Twister, which R and NumPy's RandomState only seed differently."""

    def load(self, state: Iterable[int]) -> Twister:
        self.setstate((self.VERSION, (*state, TWISTER_WORDS), None))
        return self

    def words(self, count: int) -> bytes:
        return self.randbytes(4 * count)

    def doubles(self, count: int) -> list[float]:
        draw = self.random
        return [draw() for _ in range(count)]


def unpack(data: bytes, code: str = "I") -> array[int]:
    """Little-endian bytes as whole numbers of 32 bits ("I") or 64 ("Q")."""
    numbers = array(code, data)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers


def compact(size: int, indices: Iterable[int]) -> Sequence[int]:
    return bytes(indices) if size <= BYTE_VALUES else array("I", indices)


def join(size: int, parts: Iterable[Sequence[int]]) -> Sequence[int]:
    """Compact runs of indices below `size`, end to end."""
    whole: bytearray | array[int] = bytearray() if size <= BYTE_VALUES else array("I")
    for part in parts:
        whole.extend(part)
    return bytes(whole) if isinstance(whole, bytearray) else whole


def until_full(size: int, count: int, attempt: Attempt) -> Sequence[int]:
    """Rejection sampling in bulk.

    Only as many tries are made as indices are missing, so the words used are exactly those
    that drawing one index at a time would use.
    """
    parts = []
    while count:
        parts.append(attempt(count))
        count -= len(parts[-1])
    return parts[0] if len(parts) == 1 else join(size, parts)


def bit_field(words: Words, size: int, shift: int, bits: int) -> Attempt:
    """Try `bits` bits of each word, from bit `shift` up; accept the values below `size`."""
    mask = (1 << bits) - 1
    byte, within = divmod(shift, 8)
    if within + bits > 8:
        return partial(_wide_field, words, size, shift, mask)
    table, rejected = _byte_field(size, within, mask)
    return lambda tries: words(tries)[byte::4].translate(table, rejected)


@lru_cache(maxsize=1024)
def _byte_field(size: int, shift: int, mask: int) -> tuple[bytes, bytes]:
    """For `bytes.translate`: the index that each byte gives, and the bytes to reject."""
    table = bytes(value >> shift & mask for value in range(BYTE_VALUES))
    return table, bytes(value for value in range(BYTE_VALUES) if table[value] >= size)


def _wide_field(words: Words, size: int, shift: int, mask: int, tries: int) -> Sequence[int]:
    values = unpack(words(tries))
    return compact(size, [index for word in values if (index := word >> shift & mask) < size])


def products(words: bytes, size: int) -> bytes:
    """size x word for each word, as 64-bit numbers, by one multiplication."""
    spaced = bytearray(2 * len(words))
    for byte in range(4):
        spaced[byte::8] = words[byte::4]
    return (int.from_bytes(spaced, "little") * size).to_bytes(len(spaced), "little")


def high_halves(numbers: bytes, size: int) -> Sequence[int]:
    """floor(size x word / 2^32), read from the `products`."""
    return numbers[4::8] if size <= BYTE_VALUES else unpack(numbers)[1::2]


def masked_shuffle(words: Words, size: int) -> list[int]:
    """NumPy's `permutation`, under both generators: each pick is the low bits of a word."""
    picks = []
    place = size - 1
    while place > 0:
        for word in unpack(words(place)):  # `place` picks are missing
            pick = word & ((1 << place.bit_length()) - 1)
            if pick <= place:
                picks.append(pick)
                place -= 1
    return shuffled(size, [*picks, 0])
