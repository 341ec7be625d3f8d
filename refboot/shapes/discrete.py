"""A distribution on finitely many values, held exactly."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Any

from ..numeric.errors import RefbootError, brief
from ..numeric.exact import root, to_float, to_fraction
from ..numeric.vectors import Scaled

# Computed probabilities such as six times 1/6 miss a total of 1 by rounding, in float32 too.
_ROUNDING = Fraction(1, 10**6)
_SHOWN = 8


@dataclass(frozen=True, init=False)
class Discrete:
    """`Discrete({value: weight, ...})`, or `Discrete(values)` for equally likely ones.

    Weights are probabilities that total 1, or whole numbers in proportion to them. They are
    held as positive integers with no common factor, beside the ascending values.
    """

    values: tuple[Fraction, ...]
    weights: tuple[int, ...]

    def __init__(self, outcomes: Mapping[Any, Any] | Iterable[Any]) -> None:
        merged = _read_weights(outcomes)
        common = math.lcm(*(value.denominator for value in merged))
        values = sorted(merged, key=lambda value: value.numerator * (common // value.denominator))
        weights = _integers([merged[value] for value in values]).numerators
        divisor = math.gcd(*weights)
        object.__setattr__(self, "values", tuple(values))
        object.__setattr__(self, "weights", tuple(weight // divisor for weight in weights))

    def __str__(self) -> str:
        if len(self.values) == 1:
            return f"{to_float(self.values[0]):.15g}"
        if len(self.values) > _SHOWN:
            low, high = to_float(self.values[0]), to_float(self.values[-1])
            return f"Discrete({len(self.values):,} values from {low:g} to {high:g})"
        pairs = zip(map(to_float, self.values), self.weights)
        shown = (f"{value:.15g}: {weight / self.total:.7g}" for value, weight in pairs)
        return f"Discrete({{{', '.join(shown)}}})"

    __repr__ = __str__

    @property
    def total(self) -> int:
        return sum(self.weights)

    @property
    def mean(self) -> float:
        return to_float(self._moment(1))

    @property
    def sd(self) -> float:
        return root(self._moment(2) - self._moment(1) ** 2)

    def settings(self) -> dict[str, Any]:
        values, weights = list(map(str, self.values)), list(map(str, self.weights))
        return {"name": "Discrete", "values": values, "weights": weights}

    def quantiles(self, uniforms: Sequence[float]) -> Scaled:
        """The least value whose cumulative probability, rounded to a float, reaches u."""
        total = self.total
        cumulative = [weight / total for weight in accumulate(self.weights)]
        return _integers(self.values).take([bisect_left(cumulative, u) for u in uniforms])

    def _moment(self, power: int) -> Fraction:
        pairs = zip(self.values, self.weights)
        return Fraction(sum(weight * value**power for value, weight in pairs), self.total)


def _integers(values: Sequence[Fraction | int]) -> Scaled:
    common = math.lcm(*(value.denominator for value in values))
    return Scaled([value.numerator * (common // value.denominator) for value in values], common)


def _read_weights(outcomes: object) -> Mapping[Fraction, Fraction | int]:
    if isinstance(outcomes, (str, bytes)) or not isinstance(outcomes, Iterable):
        raise RefbootError(
            f"Discrete takes {{value: weight, ...}} or a list of values, not {brief(outcomes)}"
        )
    weights: Mapping[Fraction, Fraction | int]
    if isinstance(outcomes, Mapping):
        weights = _stated_weights(outcomes)
    else:
        numbered = enumerate(outcomes, 1)
        weights = Counter(to_fraction(value, f"value {place}") for place, value in numbered)
    if not weights:
        raise RefbootError("Discrete needs at least one value with a weight above 0")
    return weights


def _stated_weights(outcomes: Mapping[Any, Any]) -> dict[Fraction, Fraction]:
    weights: dict[Fraction, Fraction] = {}
    for key, stated in outcomes.items():
        value = to_fraction(key, "a value of Discrete")
        weight = to_fraction(stated, f"the weight of {brief(key)}")
        if weight < 0:
            raise RefbootError(f"the weight of {brief(key)} is negative; give 0 or more")
        if weight:
            weights[value] = weights.get(value, 0) + weight
    total = sum(weights.values(), Fraction(0))
    if abs(total - 1) > _ROUNDING and any(weight.denominator > 1 for weight in weights.values()):
        raise RefbootError(
            f"the weights of Discrete total {to_float(total):.9g}; give probabilities that total "
            "1, or whole numbers in proportion to them"
        )
    return weights
