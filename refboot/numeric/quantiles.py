"""Sample quantiles: the nine rules of Hyndman and Fan (1996), as weights on two ranks."""

from __future__ import annotations

import math
from fractions import Fraction

RULES = range(1, 10)


def quantile_ranks(count: int, share: Fraction, rule: int) -> tuple[int, int, Fraction]:
    """(j, k, g) such that the quantile is (1 - g) x(j) + g x(k), with ranks from 1 to `count`."""
    half = Fraction(1, 2)
    offsets = {
        3: -half,
        5: half,
        6: share,
        7: 1 - share,
        8: (share + 1) / 3,
        9: share / 4 + Fraction(3, 8),
    }
    position = count * share + offsets.get(rule, 0)
    rank = math.floor(position)
    weight = position - rank
    if rule <= 3:  # these step from one value to the next, and differ only on the step itself
        on_step = {1: Fraction(0), 2: half, 3: Fraction(rank % 2)}
        weight = Fraction(1) if weight else on_step[rule]
    return min(max(rank, 1), count), min(max(rank + 1, 1), count), weight
