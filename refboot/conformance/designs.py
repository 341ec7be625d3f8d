"""A design: data and settings whose exact bootstrap distribution is known.

The data are whole numbers, sent as `offset + unit * value`. Replies are carried back to the
whole numbers, so one exact distribution serves every shift and scale, even 2^400.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction

from .findings import Grade
from .protocol import Request

Values = tuple[int, ...]


class Aim(Enum):
    """What a design is there to vary or to find, where that decides whether it can be run."""

    DATA = auto()
    LEVEL = auto()
    RESAMPLES = auto()
    SCATTER = auto()  # repeated resamples, seen through the ends alone
    VIEWS = auto()  # independent calls in spite of a hard-coded seed


@dataclass(frozen=True)
class Design:
    group: str
    name: str
    values: Values
    resamples: int
    calls: int = 1
    unit: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)
    level: float | None = None  # None: the declared level, or 95%
    statistic: str | None = None  # None: the declared statistic, or the mean
    methods: tuple[str, ...] | None = None  # None: the first method that the adapter offers
    grade: Grade = Grade.ORDINARY
    aim: Aim = Aim.DATA
    fault: str | None = None  # the usual cause of trouble on this input
    layout: str = "single"  # or "paired", "independent", "blocks"
    other: Values = ()  # the second sample
    block_length: int = 0

    def id(self, method: str) -> str:
        return f"{self.group}.{method}.{self.name}"

    def applies(self, method: str, is_first: bool) -> bool:
        """The first method that is offered gets nearly every design, and the others a core."""
        if self.methods and method in self.methods:
            return True
        is_general = not self.methods or "percentile" in self.methods
        return is_first and is_general and method != "studentized" and self.layout == "single"

    def sent(self, values: Values) -> list[float]:
        if self.unit == 1 and not self.offset:
            return list(values)
        numbers = {value: float(self.offset + self.unit * value) for value in set(values)}
        return [numbers[value] for value in values]

    def fields(self) -> Request:
        """The part of a request that says what is resampled, and how."""
        data = self.sent(self.values)
        if self.layout == "blocks":
            return {"op": "blocks", "series": data, "block_length": self.block_length}
        if self.other:
            paired = self.layout == "paired"
            return {"op": "two_sample", "a": data, "b": self.sent(self.other), "paired": paired}
        return {"op": "bootstrap", "data": data}

    def outward(self, value: float) -> float:
        return float(self.offset) + float(self.unit) * value

    @property
    def magnitude(self) -> float:
        """The size of the largest number that is sent."""
        ends = (min(self.values + self.other), max(self.values + self.other))
        return max(abs(self.outward(end)) for end in ends)

    def within(self, domain: str) -> Design | None:
        """The same design moved into the domain; None if that would defeat its purpose."""
        low, high = min(self.values + self.other), max(self.values + self.other)
        least, most = self.offset + self.unit * low, self.offset + self.unit * high
        if domain == "binary":
            zero_one = low >= 0 and high <= 1 and self.grade is not Grade.EXTREME
            return replace(self, unit=Fraction(1), offset=Fraction(0)) if zero_one else None
        if domain == "real" or (least > 0 and (domain == "positive" or most <= 1)):
            return self
        if self.grade is Grade.EXTREME or self.statistic == "pvar":
            return None
        unit = self.unit
        if domain == "unit":
            unit = Fraction(1, 10 ** math.ceil(math.log10(high - low + 2)))
        return replace(self, unit=unit, offset=unit * (1 - low))


def digit_views(size: int) -> list[Values]:
    """Each binary digit of the row number, as a sample of `size`, a power of two.

    The digits of a uniform index are independent. So these samples have independent bootstraps
    even if every call draws the very same indices.
    """
    return [
        tuple(row >> digit & 1 for row in range(size)) for digit in range(size.bit_length() - 1)
    ]
