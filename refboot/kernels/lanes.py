"""Arithmetic on many resamples at once: each has a *lane*, a few bytes of one big integer.

Adding two such integers adds every lane, at the speed of C, provided that no lane overflows into
the next. Lane 0 is the lowest.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import and_, sub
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


def add_rows(rows: Sequence[int], width: int) -> int:
    """The sum of rows of byte lanes, in lanes of 64 bits.

    The even lanes are added alone, so each has an empty byte above it to overflow into. The sum
    of the whole rows less that sum is the sum of the odd lanes, which have the same room.
    """
    pairs = (width + 1) // 2
    even_lanes = every_lane(b"\xff\0", pairs)
    total = 0
    for first in range(0, len(rows), ROWS_PER_SUM):
        group = rows[first : first + ROWS_PER_SUM]
        even = sum(map(and_, group, repeat(even_lanes)))
        odd = sum(group) - even >> 8
        wide = bytearray(16 * pairs)
        for place, half in ((0, even), (8, odd)):
            narrow = half.to_bytes(2 * pairs, "little")
            wide[place::16], wide[place + 1 :: 16] = narrow[::2], narrow[1::2]
        total += pack(wide)
    return total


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

    def at_most(self, rows: Iterable[int], limit: int) -> Iterable[int]:
        """For each row, flags where it is at most `limit`. All lanes must be below 128.

        128 + limit - row never borrows from the next lane, and keeps its top bit if row <= limit.
        """
        return map(and_, map(sub, repeat(limit | self.flags), rows), repeat(self.flags))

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
