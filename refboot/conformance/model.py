"""How an implementation is supposed to behave on one design.

The correct model leaves room for every convention. A suspected fault is the same model with one
part changed, and is judged by the same code.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from .designs import Design
from .law import Law
from .references import acceleration_of, differences, estimate_of, pivot_law, reference_law

Range = tuple[float, float]

# |sum U^3| <= (sum U^2)^1.5, so every way of finding influence values lands in this range.
ANY_ACCELERATION = (-1 / 6, 1 / 6)


@dataclass(frozen=True)
class Model:
    method: str
    law: Law  # of the replicates
    estimate: float
    tails: Range  # the share that each end should leave beyond it
    inflation: float = 1.0  # the most that a scheme can multiply a probability by
    acceleration: Range = (0.0, 0.0)
    ties: Range = (0.0, 1.0)  # the share of the ties with the estimate that counts as below it
    pivots: Law | None = None  # for the studentized interval
    stretch: Range = (1.0, 1.0)  # of the pivots, by the choice of standard error
    # The rest differ from these values only in a fault.
    reflects: bool = True
    swaps_ends: bool = False
    centres_on_replicates: bool = False
    corrects_twice: bool = True
    error_factor: float = 1.0


@dataclass(frozen=True)
class Setting:
    """A design as it is put to one adapter."""

    design: Design
    method: str
    statistic: str
    scheme: str
    level: float
    resamples: int
    slack: float  # how far printing and rounding may move a figure, in the design's own units

    @property
    def id(self) -> str:
        return self.design.id(self.method)


def correct_model(setting: Setting, method: str) -> Model:
    design = setting.design
    size, tail = len(design.values), (1 - setting.level) / 2
    statistic = "mean" if setting.statistic == "centring_mean" else setting.statistic
    values, other = design.values, design.other
    if design.layout == "paired":
        values, other = differences(design), ()
    acceleration = (0.0, 0.0)
    if method == "bca":  # the conventions agree on a linear statistic, and on no other
        linear = statistic in ("mean", "sum")
        acceleration = (acceleration_of(values, other),) * 2 if linear else ANY_ACCELERATION
    # A balanced resample is n draws without replacement from nB, so no sequence is more than
    # (nB)^n / (nB (nB - 1) ... (nB - n + 1)) times as likely as with replacement.
    balanced = setting.scheme == "balanced"
    inflation = math.exp((size - 1) / (2 * (setting.resamples - 1))) if balanced else 1.0
    # The inner and the outer standard error may each have the divisor n or n - 1, and an inner
    # one from a small nested bootstrap widens the pivots by a few per cent more.
    divisors = math.sqrt((size - 1) / size)
    studentized = method == "studentized"
    return Model(
        method,
        reference_law(design, statistic, setting.scheme),
        estimate_of(values, statistic, other),
        (tail, tail),
        inflation,
        acceleration,
        pivots=pivot_law(values) if studentized else None,
        stretch=(divisors, 1.05 / divisors) if studentized else (1.0, 1.0),
    )
