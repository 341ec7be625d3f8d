"""Bisection over whole numbers; `bisect` takes a key only from Python 3.10, and no huge range."""

from __future__ import annotations

from collections.abc import Callable


def first_true(holds: Callable[[int], bool], low: int, high: int) -> int:
    """The least number from `low` at which a test starts to hold; `high` if none before it."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return low
