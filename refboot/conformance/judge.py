"""Everything in a trial that a model cannot account for, the most direct evidence first."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

from .bounds import dkw_margin, too_many
from .ends import against_law, against_replicates, ends_of
from .model import Model
from .spread import error_limits, mean_margin, normal_intervals, standard_errors
from .trials import Evidence, Trial

# DKW is blunt in the tails, where intervals are read, so these shares get a binomial test each.
SHARES = (1e-6, 1e-4, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5)
_DKW_POINTS = 500


def contradiction(model: Model, trial: Trial) -> Evidence | None:
    return next(contradictions(model, trial), None)


def contradictions(model: Model, trial: Trial) -> Iterator[Evidence]:
    yield from _replicates(model, trial)
    if model.method == "normal":
        yield from normal_intervals(model, trial)
    else:
        ends = ends_of(model, trial.setting)
        yield from filter(None, (against_law(end, trial) for end in ends))
        for end in ends:
            yield from against_replicates(end, trial)
    yield from standard_errors(model, trial)


def _replicates(model: Model, trial: Trial) -> Iterator[Evidence]:
    readings = [reading for reading in trial.readings if reading.replicates]
    asked, slack, law = trial.setting.resamples, trial.setting.slack, model.law
    for reading in readings:
        count = len(reading.replicates)
        # Dropping resamples whose pivot is infinite is a convention.
        if count != asked and not (model.pivots and 0.99 * asked < count < asked):
            text = f"{count:,} replicates came back, where {asked:,} were expected"
            yield Evidence("count", text, reading.request)
    seen: set[float] = set()
    for reading in readings:
        for value in sorted(set(reading.replicates) - seen):
            if not law.holds(value, slack):
                text = f"no resample of these data gives the replicate {trial.show(value)}"
                yield Evidence("replicates", text, reading.request)
                break
        seen.update(reading.replicates)
    if readings:
        pooled = sorted(chain.from_iterable(reading.replicates for reading in readings))
        for text in chain(_moments(model, trial, pooled), _shares(model, trial, pooled)):
            yield Evidence("replicates", text, readings[0].request)


def _moments(model: Model, trial: Trial, values: Sequence[float]) -> Iterator[str]:
    law, slack, count = model.law, trial.setting.slack, len(values)
    mean = math.fsum(values) / count
    if abs(mean - law.mean) > mean_margin(model, count) + slack:
        yield f"the replicates average {trial.show(mean)}, not {trial.show(law.mean)}"
    if count > 1:
        spread = math.dist(values, [mean] * count) / math.sqrt(count)
        least, most = error_limits(law, count, 1)
        if not least - slack <= spread <= most + slack:
            show = trial.show_distance
            yield f"the replicates have a standard deviation of {show(spread)}, not {show(law.sd)}"


def _shares(model: Model, trial: Trial, values: Sequence[float]) -> Iterator[str]:
    law, slack, count = model.law, trial.setting.slack, len(values)

    def words(found: int, side: str, point: float, chance: float) -> str:
        return (
            f"{100 * found / count:.3g}% of {count:,} replicates are {side} {trial.show(point)}, "
            f"where the exact share is {100 * chance:.3g}%"
        )

    def counts(point: float) -> list[tuple[int, str, float]]:
        """Each is taken so that rounding can only lower the count or raise the chance."""
        return [
            (bisect_right(values, point), "at most", law.at_most(point + slack)),
            (count - bisect_left(values, point), "at least", law.at_least(point - slack)),
        ]

    quantiles = [law.quantile(share) for share in (*SHARES, *(1 - s for s in SHARES[:-1]))]
    for point in sorted({*quantiles}):
        beside = point + 2 * slack  # so that one count takes the value in, and the other not
        for found, side, chance in counts(beside):
            if too_many(found, count, chance * model.inflation):
                yield words(found, side, beside, chance)
    for point in values[:: max(1, count // _DKW_POINTS)]:
        for found, side, chance in counts(point):
            if found / count > chance * model.inflation + dkw_margin(count):
                yield words(found, side, point, chance)
