"""The draws of a batch of resamples, in forms that can be added up without a Python loop.

What is drawn is a *unit* (a row or a cluster), and the units of a sample are numbered from 0.
A *plane* holds one byte for each unit. Any 256 consecutive bytes of it make a table for
`bytes.translate`, which looks up a draw's byte in under a nanosecond. A column of whole numbers
is a few planes, one for each digit in base 256. The order of a resample's draws is not kept.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, cycle, repeat
from operator import and_, itemgetter, sub
from typing import NamedTuple, Protocol, TypeVar, Union
from zlib import adler32

from ..streams.shake_bytes import PAGE
from .lanes import ROWS_PER_SUM, Bytes, add_rows, pack_words, unpack_words

Item = TypeVar("Item")

_MOST_PLANES = 40  # beyond this it is quicker to add the numbers themselves


class Column:
    """A whole number for each unit."""

    def __init__(self, values: Sequence[int]) -> None:
        self.values = values
        low, high = min(values), max(values)
        self.digits = _digits(high - low)
        self.origin = 0 if low >= 0 and _digits(high) == self.digits else low

    @cached_property
    def planes(self) -> list[bytes]:
        """The digits of each value's distance from `origin`, lowest first."""
        origin, digits = self.origin, self.digits
        joined = bytearray()
        for value in self.values:
            joined += (value - origin).to_bytes(digits, "little")
        return [to_plane(joined[place::digits]) for place in range(digits)]

    @cached_property
    def running(self) -> Column:
        """The sum of the values before each unit."""
        return Column(list(accumulate(self.values, initial=0)))


def _digits(number: int) -> int:
    return (number.bit_length() + 7) // 8


def to_plane(entries: Iterable[int]) -> bytes:
    return bytes(entries) + bytes(PAGE)  # so that the last table is whole


def pick(entries: Sequence[Item], places: Sequence[int]) -> Sequence[Item]:
    """The entries at these places. Given fewer than two, `itemgetter` would make no tuple."""
    return itemgetter(*places)(entries) if len(places) > 1 else [entries[at] for at in places]


class Part(Protocol):
    """Some of the draws of each resample of a batch."""

    @property
    def draws(self) -> int:
        """How many in each resample."""

    def plane_sums(self, plane: bytes) -> int:
        """Each resample's sum of the bytes of its draws, in lanes of 64 bits."""

    def strings(self, plane: bytes) -> Iterable[bytes]:
        """Each resample's bytes, in the same order for any plane. Zeros may be added."""

    def units(self, resample: int) -> Iterable[int]: ...


class Lanes(NamedTuple):
    """Draws from pools of up to 256 units. Each pool has a matrix with one row for each draw and
    one byte in that row for each resample."""

    matrices: Sequence[Bytes]
    firsts: Sequence[int]  # the number of each pool's first unit
    width: int

    @property
    def draws(self) -> int:
        return sum(map(len, self.matrices)) // self.width

    def _look_up(self, plane: bytes) -> Bytes:
        pools = zip(self.matrices, _tables(plane, self.firsts))
        looked_up = [matrix.translate(table) for matrix, table in pools]
        return looked_up[0] if len(looked_up) == 1 else b"".join(looked_up)

    def rows(self, plane: bytes) -> list[int]:
        matrix, read = struct.iter_unpack(f"{self.width}s", self._look_up(plane)), int.from_bytes
        return [read(row, "little") for (row,) in matrix]

    def plane_sums(self, plane: bytes) -> int:
        return add_rows(self.rows(plane), self.width)

    def strings(self, plane: bytes) -> Iterable[bytes]:
        matrix, width = bytes(self._look_up(plane)), self.width
        return [matrix[resample::width] for resample in range(width)]

    def units(self, resample: int) -> Iterable[int]:
        pools = zip(self.matrices, self.firsts)
        return [first + byte for matrix, first in pools for byte in matrix[resample :: self.width]]


class Pages(NamedTuple):
    """Draws from larger pools, gathered by page: all the pages of one resample, then the next."""

    chunks: Sequence[bytes]
    firsts: Sequence[int]  # the number of each page's first unit
    draws: int

    def _look_up(self, plane: bytes) -> bytes:
        return b"".join(map(bytes.translate, self.chunks, cycle(_tables(plane, self.firsts))))

    def plane_sums(self, plane: bytes) -> int:
        return add_strings(self.strings(plane), self.draws)

    def strings(self, plane: bytes) -> Iterable[bytes]:
        return map(itemgetter(0), struct.iter_unpack(f"{self.draws}s", self._look_up(plane)))

    def units(self, resample: int) -> Iterable[int]:
        pages = len(self.firsts)
        chunks = zip(self.chunks[resample * pages : (resample + 1) * pages], self.firsts)
        return [first + byte for chunk, first in chunks for byte in chunk]


def _tables(plane: bytes, firsts: Sequence[int]) -> list[bytes]:
    return [plane[first : first + PAGE] for first in firsts]


def add_strings(strings: Iterable[bytes], length: int) -> int:
    """The sum of the bytes of each string, in lanes of 64 bits.

    The low half of an Adler-32 checksum is the sum of the bytes modulo 65521, and so is the sum
    itself for up to 256 bytes.
    """
    whole, rest = divmod(length, ROWS_PER_SUM)
    cut = struct.Struct(f"{ROWS_PER_SUM}s" * whole + f"{rest}s").unpack
    checksums = map(adler32, chain.from_iterable(map(cut, strings)), repeat(0))
    sums = map(and_, checksums, repeat(0xFFFF))
    return pack_words(list(map(sum, zip(*[sums] * (whole + 1)))))


class Packed(NamedTuple):
    """A batch whose draws are held as bytes."""

    parts: Sequence[Part]
    width: int

    def sums(self, column: Column) -> Sequence[int]:
        if column.digits > _MOST_PLANES:
            return Listed([self.units(resample) for resample in range(self.width)]).sums(column)
        draws = sum(part.draws for part in self.parts)
        digits = (sum(part.plane_sums(plane) for part in self.parts) for plane in column.planes)
        return join_digits(list(digits), draws, self.width, draws * column.origin)

    def strings(self, plane: bytes) -> Iterable[bytes]:
        """Each resample's bytes, less the zeros."""
        joined = map(b"".join, zip(*(part.strings(plane) for part in self.parts)))
        return map(bytes.translate, joined, repeat(None), repeat(b"\0"))

    def units(self, resample: int) -> Sequence[int]:
        return list(chain.from_iterable(part.units(resample) for part in self.parts))


def join_digits(digits: Sequence[int], draws: int, width: int, origin: int = 0) -> Sequence[int]:
    """origin + sum of digits[p] 256^p, for each lane. A digit's lanes are at most 255 draws."""
    per_word = (64 - draws.bit_length()) // 8
    totals: Sequence[int] = ()
    for first in reversed(range(0, len(digits), per_word)):
        group = enumerate(digits[first : first + per_word])
        words = unpack_words(sum(lanes << 8 * place for place, lanes in group), width)
        shift = 8 * per_word
        totals = [(high << shift) + low for high, low in zip(totals, words)] if totals else words
    if not totals:
        return [origin] * width
    return [origin + total for total in totals] if origin else totals


class Listed(NamedTuple):
    """A batch from any stream and any scheme: the units that each resample drew."""

    resamples: Sequence[Sequence[int]]

    @property
    def width(self) -> int:
        return len(self.resamples)

    def sums(self, column: Column) -> Sequence[int]:
        return [sum(pick(column.values, units)) for units in self.resamples]

    def units(self, resample: int) -> Sequence[int]:
        return self.resamples[resample]


class Runs(NamedTuple):
    """A batch whose resamples are runs of consecutive units, as in a block bootstrap."""

    starts: Sequence[Sequence[int]]
    stops: Sequence[Sequence[int]]

    @property
    def width(self) -> int:
        return len(self.starts)

    def sums(self, column: Column) -> Sequence[int]:
        before, after = (Listed(ends).sums(column.running) for ends in (self.starts, self.stops))
        return list(map(sub, after, before))

    def units(self, resample: int) -> Sequence[int]:
        return list(chain.from_iterable(map(range, self.starts[resample], self.stops[resample])))


Batch = Union[Packed, Listed, Runs]
