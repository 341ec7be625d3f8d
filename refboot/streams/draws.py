"""What a scheme can ask of a stream, and what every stream promises.

A scheme states a *plan*: the draws that one resample needs, in order. A stream answers with one
*row* per resample, holding one list for each entry of the plan. Neither knows more of the other.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Union, runtime_checkable


@dataclass(frozen=True)
class Indices:
    """`count` independent draws from 0 .. size-1."""

    size: int
    count: int


@dataclass(frozen=True)
class Uniforms:
    """`count` independent floats, each strictly between 0 and 1."""

    count: int


@dataclass(frozen=True)
class Shuffle:
    """`count` distinct draws from 0 .. size-1 in random order; a permutation if they are all."""

    size: int
    count: int


Draw = Union[Indices, Uniforms, Shuffle]
Plan = Sequence[Draw]
Row = Sequence[Sequence[Any]]


@runtime_checkable
class Stream(Protocol):
    """An immutable source of draws. `str(stream)` is the text that `rng=` reads back."""

    def rows(self, plan: Plan, start: int, stop: int, total: int) -> Iterator[Row]:
        """The draws for resamples `start` to `stop - 1` of a run of `total`."""


def shuffled(size: int, picks: Iterable[int]) -> list[int]:
    """Fisher-Yates from the top: place size-1 swaps with the first pick, size-2 with the next.

    Pick j must lie in 0 .. size-1-j. The places that have had their swap are returned, so
    `size` picks (the last can only be 0) give a whole permutation.
    """
    items = list(range(size))
    place = size
    for pick in picks:
        place -= 1
        items[place], items[pick] = items[pick], items[place]
    return items[place:]
