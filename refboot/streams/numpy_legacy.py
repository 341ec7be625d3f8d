"""NumPy's `RandomState(seed)` and `numpy.random.seed(seed)`."""

from __future__ import annotations

from collections.abc import Sequence

from .words import TWISTER_WORDS, WORD, Twister, bit_field, masked_shuffle, until_full


class NumpyLegacy:
    def __init__(self, seed: int) -> None:
        state = [seed]
        for place in range(1, TWISTER_WORDS):
            state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + place) & WORD)
        self._twister = Twister().load(state)

    def indices(self, size: int, count: int) -> Sequence[int]:
        """The low bits of a word, drawn again while they are too large."""
        if size == 1:
            return bytes(count)
        attempt = bit_field(self._twister.words, size, 0, (size - 1).bit_length())
        return until_full(size, count, attempt)

    def uniforms(self, count: int) -> Sequence[float]:
        return self._twister.doubles(count)

    def shuffle(self, size: int, count: int) -> Sequence[int]:
        return masked_shuffle(self._twister.words, size)[:count]
