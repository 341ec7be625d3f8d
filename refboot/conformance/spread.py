"""Judging standard errors, and the normal intervals that are built on them.

Both bounds are Bernstein's inequality. From above, a variance is at most the mean square about
the true mean. From below, it is a U-statistic, which is at least as concentrated as the mean
of (X - Y)^2 / 2 over B/2 independent pairs (Hoeffding 1963, section 5).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ..numeric.special import normal_quantile
from .bounds import RISK, bernstein_margin
from .ends import SCORE_SLACK
from .law import Law
from .model import Model, Range
from .trials import Evidence, Reading, Trial


def error_limits(law: Law, resamples: int, calls: int) -> Range:
    """The root mean square of correct standard errors lies within these, with either divisor."""
    variance, total = law.variance, resamples * calls
    reach = law.reach(RISK / total)
    above = bernstein_margin(max(0.0, law.fourth_moment - variance**2), reach**2, total)
    below = bernstein_margin(
        (law.fourth_moment + variance**2) / 2, variance, resamples // 2 * calls
    )
    divisors = (resamples - 1) / resamples
    return math.sqrt(max(0.0, variance - below) * divisors), math.sqrt(
        (variance + above) / divisors
    )


def mean_margin(model: Model, total: int) -> float:
    """How far the mean of this many replicates can be from the law's."""
    return bernstein_margin(model.law.variance, model.law.reach(RISK / total), total)


def standard_errors(model: Model, trial: Trial) -> Iterator[Evidence]:
    readings, slack = trial.having("standard_error"), trial.setting.slack
    errors = [reading.figures["standard_error"] for reading in readings]
    factor = model.error_factor
    ranges = [((error - slack) / factor, (error + slack) / factor) for error in errors]
    yield from judge_errors("the standard error", model, trial, readings, ranges)


def judge_errors(
    name: str, model: Model, trial: Trial, readings: Sequence[Reading], ranges: Sequence[Range]
) -> Iterator[Evidence]:
    """Each range holds a standard error before it was rounded."""
    if not readings:
        return
    count, slack, show = trial.setting.resamples, trial.setting.slack, trial.show_distance
    least, most = error_limits(model.law, count, len(readings))
    lows = [max(0.0, low - slack) for low, _ in ranges]
    highs = [max(0.0, high + slack) for _, high in ranges]
    is_negative = any(high < 0 for _, high in ranges)
    if is_negative or _root_mean_square(lows) > most or _root_mean_square(highs) < least:
        found, ideal = sum(map(sum, ranges)) / (2 * len(ranges)), model.law.sd
        ratio = f", {found / ideal:.3g} times" if ideal else ", not"
        text = f"{name} is {show(found)}{ratio} the exact bootstrap's {show(ideal)}"
        yield Evidence("standard_error", text, readings[0].request)
    for reading, (low, high) in zip(readings, ranges):
        if len(reading.replicates) == count:
            own = reading.moments[1]
            if high < own - slack or low > own * math.sqrt(count / (count - 1)) + slack:
                text = (
                    f"{name} is {show((low + high) / 2)}, but the standard deviation of the "
                    f"reply's own replicates is {show(own)}"
                )
                yield Evidence("standard_error", text, reading.request)


def _root_mean_square(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values))


def normal_intervals(model: Model, trial: Trial) -> Iterator[Evidence]:
    readings, slack = trial.having("low", "high"), trial.setting.slack
    scores = [-normal_quantile(tail) for tail in model.tails]
    if not readings:
        return
    if sum(scores) <= 2 * SCORE_SLACK:  # no width to learn a standard error from
        scores = [2 * SCORE_SLACK] * 2
    sign = -1 if model.swaps_ends else 1
    widths = [sign * (each.figures["high"] - each.figures["low"]) for each in readings]
    most, least = (model.error_factor * (sum(scores) + 2 * side * SCORE_SLACK) for side in (1, -1))
    ranges = [((width - 2 * slack) / most, (width + 2 * slack) / least) for width in widths]
    yield from judge_errors(
        "the standard error that the width implies", model, trial, readings, ranges
    )
    centres = [(each.figures["low"] + each.figures["high"]) / 2 for each in readings]
    if not normal_centres(model, trial):
        text = (
            f"the interval is centred on {trial.show(centres[0])}, which is neither the estimate "
            f"{trial.show(model.estimate)} nor the estimate less the bias"
        )
        yield Evidence("ends", text, readings[0].request)


def normal_centres(model: Model, trial: Trial) -> list[str]:
    """The conventions for the centre that fit the replies."""
    readings, slack = trial.having("low", "high"), 3 * trial.setting.slack
    centres = [(each.figures["low"] + each.figures["high"]) / 2 for each in readings]

    def fits(estimates: int, means: int) -> bool:
        """Whether the centres are this combination of the estimate and the replicates' mean."""
        rests = [centre - estimates * model.estimate for centre in centres]
        if not means:
            return all(abs(rest) <= slack for rest in rests)
        for rest, reading in zip(rests, readings):
            if reading.replicates and abs(rest - means * reading.moments[0]) > slack:
                return False
        margin = mean_margin(model, trial.setting.resamples * len(rests))
        return abs(sum(rests) / len(rests) - means * model.law.mean) <= margin + slack

    if model.centres_on_replicates:
        return ["replicates"] if fits(0, 1) else []
    return [name for name, mix in (("estimate", (1, 0)), ("corrected", (2, -1))) if fits(*mix)]
