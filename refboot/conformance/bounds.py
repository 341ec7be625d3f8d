"""The error budget, and the finite-sample bounds that spend it.

Every comparison that chance could fail is set to fail a correct implementation with probability
at most RISK. The union bound needs no independence, so a whole run fails with at most BUDGET.
"""

from __future__ import annotations

import math
from functools import lru_cache

from ..numeric.special import binomial_tail, normal_quantile

BUDGET = 1e-6
MOST_CASES = 200
MOST_COMPARISONS = 100  # in one case
RISK = BUDGET / MOST_CASES / MOST_COMPARISONS

_SURPRISE = -math.log(RISK)


@lru_cache(maxsize=2**14)
def at_least(count: int, trials: int, chance: float) -> float:
    """P(Binomial(trials, chance) >= count)."""
    return binomial_tail(count, trials, min(1.0, max(0.0, chance)))


def too_many(count: int, trials: int, chance: float, risk: float = RISK) -> bool:
    """Whether a binomial count this high has probability `risk` or less."""
    # A count below the mean has probability 1/2 or more, which spares most of the arithmetic.
    return count > trials * chance and at_least(count, trials, chance) <= risk


@lru_cache(maxsize=2**12)
def most_likely(trials: int, chance: float, risk: float) -> int:
    """The least count that a binomial exceeds with probability `risk` or less."""
    chance = min(1.0, max(0.0, chance))
    spread = math.sqrt(trials * chance * (1 - chance))
    count = min(trials, round(trials * chance - normal_quantile(risk) * spread))  # a first guess
    while at_least(count + 1, trials, chance) > risk:
        count += 1
    while count > 0 and at_least(count, trials, chance) <= risk:
        count -= 1
    return count


def dkw_margin(count: int) -> float:
    """How far an empirical distribution function can stray anywhere (Massart's constant)."""
    return math.sqrt((_SURPRISE + math.log(2)) / (2 * count))


def bernstein_margin(variance: float, reach: float, count: int) -> float:
    """How far the mean of `count` terms can exceed its expectation, if no term does by more
    than `reach`: the root of count e^2 = 2 log(1/RISK) (variance + reach e / 3)."""
    linear = reach * _SURPRISE / (3 * count)
    return linear + math.sqrt(linear**2 + 2 * variance * _SURPRISE / count)
