"""Arithmetic on many resamples at once: each has a *lane*, a few bytes of one big integer.

Adding two such integers adds every lane, at the speed of C, provided that no lane overflows into
the next. Lane 0 is the lowest.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from operator import add, and_
from typing import Union

Bytes = Union[bytes, bytearray]

ROWS_PER_SUM = 256  # 256 bytes add up to less than 2^16


def pack(lanes: Bytes) -> int:
    return int.from_bytes(lanes, "little")


def every_lane(pattern: bytes, width: int) -> int:
    return pack(pattern * width)


def pack_words(words: Sequence[int]) -> int:
    """Lanes of 64 bits."""
    return pack(struct.pack(f"<{len(words)}Q", *words))


def unpack_words(lanes: int, width: int) -> Sequence[int]:
    return struct.unpack(f"<{width}Q", lanes.to_bytes(8 * width, "little"))


def add_planes(
    planes: Iterable[Iterator[int]], tops: Sequence[int], draws: int, width: int
) -> Sequence[int]:
    """Each lane's total, given `draws` rows of byte lanes for each digit in base 256, and the
    largest value that each digit takes."""
    sums = [list(_even_and_odd_sums(_merged(rows, top), width)) for rows, top in zip(planes, tops)]
    per_word = (64 - draws.bit_length()) // 8
    groups = [slice(first, first + per_word) for first in range(0, len(sums), per_word)]
    totals = [
        _add_in_words(sums[group], draws * pack(bytes(tops[group])), width) for group in groups
    ]
    return join_digits(totals, 8 * per_word)


def _merged(rows: Iterator[int], top: int) -> Iterator[int]:
    """Fewer rows with the same sum: 255 // top of them can be added without leaving a byte."""
    together = 255 // max(1, top)
    if together == 1:
        return rows
    return (sum(islice(rows, together - 1), first) for first in rows)


def _even_and_odd_sums(rows: Iterator[int], width: int) -> Iterator[tuple[int, int]]:
    """For 256 rows at a time, the sums of the even lanes and of the odd ones, in 16 bits each.

    The even lanes are added alone, so each has an empty byte above it to overflow into. The sum
    of the whole rows less that sum is the sum of the odd lanes, which have the same room.
    """
    even_lanes = every_lane(b"\xff\0", (width + 1) // 2)
    for whole in rows:
        even = whole & even_lanes
        for row in islice(rows, ROWS_PER_SUM - 1):
            whole += row
            even += row & even_lanes
        yield even, whole - even >> 8


def _add_in_words(sums: list[list[tuple[int, int]]], largest: int, width: int) -> Sequence[int]:
    """A total of up to `largest` needs a word of several bytes. So totals[phase] holds only the
    lanes phase, phase + size, phase + 2 size, ..., each with the room of those in between."""
    size, code = (2, "H") if largest < 2**16 else (4, "I") if largest < 2**32 else (8, "Q")
    words = -(-width // size)
    low_halves = every_lane(b"\xff\xff".ljust(size, b"\0"), words)
    totals = [0] * size
    for place, groups in enumerate(sums):
        for halves in groups:
            for phase in range(size):
                part = halves[phase % 2] >> 16 * (phase // 2) & low_halves
                totals[phase] += part << 8 * place
    lanes = [0] * (size * words)
    for phase, total in enumerate(totals):
        lanes[phase::size] = struct.unpack(f"<{words}{code}", total.to_bytes(len(lanes), "little"))
    del lanes[width:]
    return lanes


def join_digits(digits: Sequence[Sequence[int]], bits: int) -> Sequence[int]:
    """Entry by entry, digits[0] + digits[1] 2^bits + digits[2] 2^(2 bits) + ..."""
    totals = digits[-1]
    for lower in reversed(digits[:-1]):
        totals = [(high << bits) + low for high, low in zip(totals, lower)]
    return totals


def places_of(entries: bytes, wanted: int) -> list[int]:
    """Where a rare byte occurs."""
    places = []
    place = entries.find(wanted)
    while place >= 0:
        places.append(place)
        place = entries.find(wanted, place + 1)
    return places


class ByteLanes:
    """Comparisons in `width` lanes of one byte. A *flag* is the top bit of a lane."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.ones = every_lane(b"\x01", width)
        self.flags = self.ones << 7
        self._upper_bits = self.ones * 0xFE

    def above(self, rows: Iterable[int], limit: int) -> Iterable[int]:
        """For each row, flags where it exceeds `limit` modulo 128. Rows' lanes must be below 128.

        row + (127 - limit) never carries into the next lane, and reaches 128 if row > limit.
        """
        room = ~limit & (self.flags - self.ones)
        return map(and_, map(add, rows, repeat(room)), repeat(self.flags))

    def carries(self, left: int, right: int) -> int:
        """1 in each lane where left + right exceeds 255: the top bit of their average."""
        average = (left & right) + (((left ^ right) & self._upper_bits) >> 1)
        return (average & self.flags) >> 7

    def unpack(self, lanes: int) -> bytes:
        return lanes.to_bytes(self.width, "little")


if sys.version_info >= (3, 10):
    count_ones = int.bit_count
else:
    _ONES = bytes(bin(byte).count("1") for byte in range(256))

    def count_ones(bits: int) -> int:
        return sum(bits.to_bytes(bits.bit_length() // 8 + 1, "little").translate(_ONES))
