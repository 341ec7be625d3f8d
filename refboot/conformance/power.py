"""How small an error the run would have caught, from the trial with the most resamples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..numeric.special import normal_quantile
from .bounds import dkw_margin
from .diagnosis import Judged
from .ends import ends_of
from .findings import Grade
from .judge import contradiction
from .spread import error_limits
from .trials import Reading

_FACTORS = (1.1, 1.2, 1.3, 1.4, 1.6, 1.8, 2, 2.5, 3, 4, 6, 10)
_CAUTION = 2.0  # the imagined replies are this many of their standard errors nearer the truth


@dataclass(frozen=True)
class Power:
    """None where the replies do not show that figure, or nothing would have been caught."""

    method: str
    level: float
    resamples: int  # pooled in one case
    level_caught: float | None  # an interval of this level or lower, passed off as `level`
    standard_error_caught: float | None  # a relative error in the standard error
    distribution_caught: float | None  # an error in the replicates' distribution function


def power_of(group: Sequence[Judged]) -> Power | None:
    usable = [each for each in group if each.trial.readings and _is_typical(each)]
    if not usable:
        return None
    best = max(usable, key=lambda each: (_total(each), len(each.trial.readings)))
    setting, first = best.trial.setting, best.trial.readings[0]
    error = None
    if "standard_error" in first.figures and best.model.law.sd:
        least, most = error_limits(best.model.law, setting.resamples, len(best.trial.readings))
        spread = best.model.law.sd
        error = (max(most - spread, spread - least) + 2 * setting.slack) / spread
    return Power(
        setting.method,
        setting.level,
        _total(best),
        _level_caught(best) if best.trial.having("low", "high") else None,
        error,
        dkw_margin(_total(best)) if first.replicates else None,
    )


def _is_typical(judged: Judged) -> bool:
    design = judged.trial.setting.design
    return design.grade is Grade.ORDINARY and not (design.level or design.statistic or design.other)


def _total(judged: Judged) -> int:
    return len(judged.trial.readings) * judged.trial.setting.resamples


def _level_caught(judged: Judged) -> float | None:
    """Imagine typical replies at ever lower levels, and judge them, until they fail."""
    trial, tail = judged.trial, judged.model.tails[0]
    calls, request = len(trial.readings), trial.readings[0].request
    scores = [
        normal_quantile((call + 0.5) / calls) - _CAUTION / math.sqrt(calls) for call in range(calls)
    ]
    for wrong in (tail * factor for factor in _FACTORS if tail * factor < 0.5):
        ends = ends_of(replace(judged.model, tails=(wrong, wrong)), trial.setting)
        readings = [
            Reading(request, {end.field: end.ideal(score) for end in ends}, []) for score in scores
        ]
        if contradiction(judged.model, replace(trial, readings=readings)):
            return round(1 - 2 * wrong, 6)
    return None
