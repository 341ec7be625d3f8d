"""The range in which an honest run would put a figure."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..numeric.special import normal_quantile

# The chance that an audit of honest figures finds any of them inconsistent. It is shared out
# over the figures; the promise is 1 in 1000, and the rest is room for what is approximate.
BUDGET = 2e-4


@dataclass(frozen=True)
class Trial:
    """The run that is being judged."""

    count: int  # its resamples
    risk: float  # the chance with which it may pass each limit of a range

    @property
    def score(self) -> float:
        return -normal_quantile(self.risk)


class Luck(NamedTuple):
    """How a figure varies from seed to seed, as a rising function of one standard normal score."""

    scores: Callable[[float, float], tuple[float, float]]  # those that give a range of values
    pull: Callable[[float], float]  # of a replicate, standardised, on the score (up to a factor)


@dataclass(frozen=True)
class Allowed:
    low: float
    high: float
    reference: float | None  # the figure with no simulation error, as far as it is known
    error: float = 0.0  # the standard deviation of a reference that was itself simulated
    missing: str | None = None  # if set, a figure in this range is only not ruled out
    grain: float = 0.0  # the gap between neighbouring values that the figure can take
    luck: Luck | None = None
    is_simulated: bool = False

    def moved(self, origin: float, factor: float = 1.0) -> Allowed:
        """origin + factor * figure."""
        if not factor:
            return point(origin)
        low, high = sorted((origin + factor * self.low, origin + factor * self.high))
        return Allowed(
            low,
            high,
            None if self.reference is None else origin + factor * self.reference,
            self.error * abs(factor),
            self.missing,
            self.grain * abs(factor),
            self.luck and _moved(self.luck, origin, factor),
            self.is_simulated,
        )

    def widened(self, reach: float) -> Allowed:
        return replace(self, low=self.low - reach, high=self.high + reach)


def point(value: float) -> Allowed:
    return Allowed(value, value, value)


def unknown(missing: str, low: float = -math.inf, high: float = math.inf) -> Allowed:
    return Allowed(low, high, None, missing=missing)


def hull(ranges: Iterable[Allowed]) -> Allowed:
    """The first range, stretched over the others."""
    first, *others = ranges
    lows, highs = zip(*((part.low, part.high) for part in (first, *others)))
    return replace(first, low=min(lows), high=max(highs))


def normal_luck(centre: float, sd: float, pull: Callable[[float], float]) -> Luck | None:
    if not sd:
        return None
    return Luck(lambda low, high: ((low - centre) / sd, (high - centre) / sd), pull)


def _moved(luck: Luck, origin: float, factor: float) -> Luck:
    sign = math.copysign(1, factor)

    def scores(low: float, high: float) -> tuple[float, float]:
        before = luck.scores(*sorted(((low - origin) / factor, (high - origin) / factor)))
        return before if sign > 0 else (-before[1], -before[0])

    return Luck(scores, lambda z: sign * luck.pull(z))
