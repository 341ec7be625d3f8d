"""Naming the fault behind failed trials.

A fault is named only if it accounts for a failure and no trial of the same interval method
contradicts it, by the very bounds that rejected the correct model. So a fault that is not known
here gets no name, rather than the name of its nearest neighbour.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from .findings import Grade
from .judge import contradiction
from .model import Model
from .suspects import Suspect, suspects
from .trials import Evidence, Trial

_LEAST_ROWS = 5
_TEXT_ORDER_SLACK = 0.04


@dataclass(frozen=True)
class Judged:
    trial: Trial
    model: Model
    evidence: Evidence | None


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    variant: str
    explained: frozenset[str]  # the ids of the failures that it accounts for


# Whether a fault fits a trial; None if its effect there is not known.
Fit = Callable[[Judged], "bool | None"]


def diagnoses(group: Sequence[Judged]) -> Iterator[Diagnosis]:
    """Every fault that fits the trials of one interval method."""
    usable = [each for each in group if each.trial.readings and _is_plain(each)]
    # Failures on small data first: they are the cheapest way to dismiss a suspect.
    usable.sort(key=lambda each: (not each.evidence, len(each.trial.setting.design.values)))
    if not usable or not usable[0].evidence:
        return
    for fault, variant, fits in _explanations():
        explained: set[str] = set()
        for each in usable:
            if not each.evidence and not explained:
                break
            outcome = fits(each)
            if outcome is False and each.trial.setting.design.grade is Grade.ORDINARY:
                explained.clear()
                break
            if outcome and each.evidence:
                explained.add(each.trial.setting.id)
        if explained:
            yield Diagnosis(fault, variant, frozenset(explained))


def _is_plain(judged: Judged) -> bool:
    design = judged.trial.setting.design
    is_usual = design.grade in (Grade.ORDINARY, Grade.DEGENERATE) and not design.fault
    return is_usual and len(design.values) >= _LEAST_ROWS


def _explanations() -> Iterator[tuple[str, str, Fit]]:
    yield "resample-count", "", partial(_shows, "count")
    for suspect in suspects():
        yield suspect.fault, suspect.variant, partial(_fits, suspect)
    yield "text-sort", "", _in_text_order
    yield "integer-statistic", "", _whole_numbers
    yield "stream-repeated", "", partial(_shows, "scatter")


def _fits(suspect: Suspect, judged: Judged) -> bool | None:
    model = suspect.alter(judged.model, judged.trial.setting)
    if model is None:
        return None
    return not (judged.evidence if model == judged.model else contradiction(model, judged.trial))


def _shows(aspect: str, judged: Judged) -> bool | None:
    return True if judged.evidence and judged.evidence.aspect == aspect else None


def _in_text_order(judged: Judged) -> bool | None:
    trial, law = judged.trial, judged.model.law
    design, readings = trial.setting.design, trial.having("low", "high")
    if judged.model.method not in ("percentile", "basic") or not readings or design.statistic:
        return None
    values = list(map(design.outward, law.values))
    if not 1e-3 < values[0] < values[-1] < 1e6:  # elsewhere languages print differently
        return None
    texts = [f"{value:.9f}" for value in values]
    ends = [readings[0].figures["low"], readings[0].figures["high"]]
    if judged.model.method == "basic":
        ends = [2 * judged.model.estimate - end for end in reversed(ends)]
    tail = judged.model.tails[0]
    margin = _TEXT_ORDER_SLACK + 3 / trial.setting.resamples**0.5
    for end, share in zip(ends, (tail, 1 - tail)):
        text = f"{design.outward(end):.9f}"
        before = sum(mass for other, mass in zip(texts, law.masses) if other < text)
        if not before - margin <= share <= before + margin + max(law.masses):
            return False
    return True


def _whole_numbers(judged: Judged) -> bool | None:
    trial, design = judged.trial, judged.trial.setting.design
    if design.unit != 1 or not judged.evidence:
        return None
    figures = [
        value
        for reading in trial.readings
        for value in reading.replicates[:50]
        or [reading.figures.get(end, 0.5) for end in ("low", "high")]
    ]
    return sum(value == round(value) for value in figures) > 0.7 * len(figures)
