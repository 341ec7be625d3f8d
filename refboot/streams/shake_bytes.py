"""The named byte sequences of the shake stream, and uniform draws from up to 256 values."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import shake_128
from math import isqrt
from typing import NamedTuple

PAGE = 256  # as many rows as one byte can tell apart

_PIECE = 256

BYTES = bytes(range(PAGE))


class Source(NamedTuple):
    """The sequences of one block of one entry of a plan."""

    prefix: str

    def read(self, part: str, length: int) -> bytes:
        """The first `length` bytes of a sequence. A longer read starts with a shorter one."""
        return shake_128((self.prefix + part).encode(errors="surrogatepass")).digest(length)

    def pieces(self, part: str) -> Iterator[bytes]:
        """A whole sequence, in short pieces."""
        done, length = 0, _PIECE
        while True:
            known = self.read(part, length)
            yield from (known[first : first + _PIECE] for first in range(done, length, _PIECE))
            done, length = length, 4 * length

    def below(self, part: str, size: int, count: int) -> bytearray:
        """`count` draws from 0 .. size-1: bytes modulo `size`, less those that would bias it."""
        limit = PAGE - PAGE % size
        remainders = (BYTES[:size] * (PAGE // size + 1))[:PAGE]
        length = count * PAGE // limit + 4 * isqrt(count)
        while True:
            # A bytearray translates half as fast again as bytes do.
            draws = bytearray(self.read(part, length)).translate(remainders, BYTES[limit:])
            if len(draws) >= count:
                del draws[count:]
                return draws
            length *= 2
