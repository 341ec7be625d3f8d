"""An exact distribution as floats: what the bounds are computed from."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ..numeric.distribution import Distribution


@dataclass(frozen=True, eq=False)
class Law:
    values: Sequence[float]  # ascending
    masses: Sequence[float]

    @cached_property
    def _below(self) -> list[float]:
        return list(accumulate(self.masses, initial=0.0))

    @cached_property
    def mirrored(self) -> Law:
        """Upper tails are read from this, so that they too are summed from their small end."""
        return Law([-value for value in reversed(self.values)], self.masses[::-1])

    def below(self, value: float) -> float:
        return self._below[bisect_left(self.values, value)]

    def at_most(self, value: float) -> float:
        return self._below[bisect_right(self.values, value)]

    def at_least(self, value: float) -> float:
        return self.mirrored.at_most(-value)

    def quantile(self, share: float) -> float:
        place = bisect_left(self._below, share) - 1
        return self.values[min(max(place, 0), len(self.values) - 1)]

    def holds(self, value: float, slack: float) -> bool:
        """Whether some resample gives this value."""
        return bisect_left(self.values, value - slack) < bisect_right(self.values, value + slack)

    @cached_property
    def mean(self) -> float:
        return self._moment(0.0, 1)

    @cached_property
    def variance(self) -> float:
        return self._moment(self.mean, 2)

    @cached_property
    def fourth_moment(self) -> float:
        return self._moment(self.mean, 4)

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)

    def reach(self, chance: float) -> float:
        """A distance from the mean that is exceeded with at most this chance."""
        low, high = self.quantile(chance / 2), -self.mirrored.quantile(chance / 2)
        return max(self.mean - low, high - self.mean, 0.0)

    def moved(self, origin: float, factor: float) -> Law:
        """origin + factor * X, for a positive factor."""
        return Law([origin + factor * value for value in self.values], self.masses)

    def _moment(self, centre: float, power: int) -> float:
        pairs = zip(self.values, self.masses)
        return math.fsum([mass * (value - centre) ** power for value, mass in pairs])


def law_of(distribution: Distribution) -> Law:
    total = distribution.total
    return Law(distribution.values.floats(), [weight / total for weight in distribution.weights])


def mixture(pairs: Iterable[tuple[float, float]]) -> Law:
    """From values in any order, each with a weight."""
    weights: dict[float, float] = defaultdict(float)
    for value, weight in pairs:
        weights[value] += weight
    values, total = sorted(weights), math.fsum(weights.values())
    return Law(values, [weights[value] / total for value in values])
