"""Round steps and their labels, in exact arithmetic so that 1e15 + 0.5 and 1e308 both work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction


def power_below(value: Fraction) -> int:
    """The greatest k with 10^k <= value."""
    guess = math.floor(math.log10(value.numerator) - math.log10(value.denominator))
    return next(power for power in (guess + 1, guess, guess - 1) if Fraction(10) ** power <= value)


def round_step(least: Fraction) -> Fraction:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    unit = Fraction(10) ** power_below(least)
    return next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= least)


def step_labels(values: Sequence[Fraction], step: Fraction) -> list[str]:
    """Labels with a common last place: the step's own, or two more where values need them."""
    first = power_below(step)
    for power in (first, first - 1, first - 2):
        units = [value / Fraction(10) ** power for value in values]
        if all(unit.denominator == 1 for unit in units):
            break
    numbers = [Decimal(f"{round(unit)}e{power}") for unit in units]
    form = "f" if -7 < power < 7 else "e"
    return [format(number, form) if number or form == "f" else "0" for number in numbers]
