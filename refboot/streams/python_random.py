"""Python's `random.seed(seed)`, whose two routes to an index give different resamples."""

from __future__ import annotations

from collections.abc import Sequence
from math import floor

from .words import Twister, bit_field, compact, until_full


class PythonChoices:
    """`random.choices`: floor(size x random())."""

    def __init__(self, seed: int) -> None:
        self._twister = Twister(seed)

    def indices(self, size: int, count: int) -> Sequence[int]:
        draw, scale = self._twister.random, float(size)
        return compact(size, [floor(draw() * scale) for _ in range(count)])

    def uniforms(self, count: int) -> Sequence[float]:
        return self._twister.doubles(count)

    def shuffle(self, size: int, count: int) -> Sequence[int]:
        """`random.shuffle` for a whole permutation, `random.sample` for part of one."""
        if count < size:
            return self._twister.sample(range(size), count)
        items = list(range(size))
        self._twister.shuffle(items)
        return items


class PythonRandrange(PythonChoices):
    """`randrange`, `randint` and `choice`: the top bits of a word, redrawn while too large."""

    def indices(self, size: int, count: int) -> Sequence[int]:
        bits = size.bit_length()  # not of size - 1, so a power of two wastes half its tries
        return until_full(size, count, bit_field(self._twister.words, size, 32 - bits, bits))
