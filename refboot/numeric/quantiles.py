"""Sample quantiles: the nine rules of Hyndman and Fan (1996), as weights on two ranks."""

from __future__ import annotations

import math
from fractions import Fraction

RULES = range(1, 10)

_HALF = Fraction(1, 2)
# The position of a quantile is (count + a) share + b. Here are a and b for each rule.
_POSITIONS: dict[int, tuple[Fraction | int, Fraction | int]] = {
    1: (0, 0),
    2: (0, 0),
    3: (0, -_HALF),
    4: (0, 0),
    5: (0, _HALF),
    6: (1, 0),
    7: (-1, 1),
    8: (Fraction(1, 3), Fraction(1, 3)),
    9: (Fraction(1, 4), Fraction(3, 8)),
}


def quantile_ranks(count: int, share: Fraction, rule: int) -> tuple[int, int, Fraction]:
    """(j, k, g) such that the quantile is (1 - g) x(j) + g x(k), with ranks from 1 to `count`."""
    a, b = _POSITIONS[rule]
    position = (count + a) * share + b
    rank = math.floor(position)
    weight = position - rank
    if rule <= 3:  # these step from one value to the next, and differ only on the step itself
        on_step = {1: Fraction(0), 2: _HALF, 3: Fraction(rank % 2)}
        weight = Fraction(1) if weight else on_step[rule]
    return min(max(rank, 1), count), min(max(rank + 1, 1), count), weight
