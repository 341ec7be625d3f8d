"""Naming the fault behind failed trials.

A fault is named only if it accounts for a failure and no trial of the same interval method
contradicts it, by the very bounds that rejected the correct model. So a fault that is not known
here gets no name, rather than the name of its nearest neighbour, unless the replies cannot tell
them apart. Other explanations that fit about as well are listed with the name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, median

from .ends import ends_of
from .findings import Grade
from .judge import contradiction
from .model import Model
from .suspects import Suspect, other_levels, other_methods, suspects
from .trials import Evidence, Trial

_LEAST_ROWS = 5
_NEARLY_RIGHT = 0.3  # standard errors: with too few resamples the ends are still right on average
_TEXT_ORDER_SLACK = 0.04


@dataclass(frozen=True)
class Judged:
    trial: Trial
    model: Model
    evidence: Evidence | None

    @property
    def is_blurred(self) -> bool:
        """Whether right and wrong look much alike: the data are constant, or the digits too few."""
        return self.trial.setting.slack >= self.model.law.sd / 2


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    variant: str
    explained: frozenset[str]  # the ids of the failures that it accounts for
    misfit: float  # how far the ends typically are from what it predicts, in standard errors
    rivals: tuple[str, ...] = ()

    @property
    def remark(self) -> str:
        parts = [self.variant] if self.variant else []
        if self.rivals:
            parts.append(f"not certain: {' or '.join(self.rivals)} would look the same")
        return "; ".join(parts)


# Whether a fault fits a trial; None if its effect there is not known.
Fit = Callable[[Judged], "bool | None"]


def diagnose(group: Sequence[Judged]) -> Diagnosis | None:
    """For the trials of one interval method. A later candidate must fit twice as closely to win.

    Percentile is what is assumed when no method is declared, so there a sound interval of another
    kind is the kinder explanation, and comes first.
    """
    faults, methods = list(_faults(group)), list(filter(None, [other_method(group)]))
    is_assumed = group[0].model.method == "percentile"
    best = None
    for each in methods + faults if is_assumed else faults + methods:
        best = each if best is None or 2 * each.misfit < best.misfit else best
    if best is None:
        return None
    levels = filter(None, (_attempt(suspect, group) for suspect in other_levels()))
    rivals = (
        each.fault
        for each in (*faults, *levels)
        if each.fault not in (best.fault, "level-ignored")  # at one level, that is another level
        and each.explained >= best.explained
        and each.misfit <= 2 * best.misfit
    )
    return replace(best, rivals=tuple(dict.fromkeys(rivals)))


def other_method(group: Sequence[Judged]) -> Diagnosis | None:
    found = filter(None, (_attempt(suspect, group) for suspect in other_methods()))
    return min(found, key=lambda diagnosis: diagnosis.misfit, default=None)


def _faults(group: Sequence[Judged]) -> Iterator[Diagnosis]:
    def by_sign(fault: str, fits: Fit) -> Diagnosis | None:
        """For a fault that has no model, but leaves a mark of its own."""
        return _attempt(Suspect(fault, lambda model, _: model), group, fits)

    found = [
        by_sign("resample-count", partial(_shows, "count")),
        *(_attempt(suspect, group) for suspect in suspects()),
        by_sign("text-sort", _in_text_order),
        by_sign("integer-statistic", _whole_numbers),
    ]
    scatter = by_sign("stream-repeated", partial(_shows, "scatter"))
    if scatter and scatter.misfit < _NEARLY_RIGHT:
        found.append(scatter)
    return filter(None, found)


def _attempt(
    suspect: Suspect, group: Sequence[Judged], fits: Fit | None = None
) -> Diagnosis | None:
    explained = _explained(fits or partial(_fits, suspect), group)
    if not explained:
        return None
    gaps = [gap for each in filter(_is_plain, group) for gap in _gaps(suspect, each)]
    return Diagnosis(suspect.fault, suspect.variant, explained, fmean(gaps or [0.0]))


def _explained(fits: Fit, group: Sequence[Judged]) -> frozenset[str]:
    """The failures that a fault accounts for; none if any ordinary trial contradicts it."""
    explained: set[str] = set()
    # Failures on small data first: they are the cheapest way to dismiss a suspect.
    for each in sorted(filter(_is_plain, group), key=_cost):
        if not each.evidence and not explained:
            break
        outcome = fits(each)
        if outcome is False and each.trial.setting.design.grade is Grade.ORDINARY:
            return frozenset()
        if outcome and each.evidence:
            explained.add(each.trial.setting.id)
    return frozenset(explained)


def _cost(judged: Judged) -> tuple[bool, int]:
    return not judged.evidence, len(judged.trial.setting.design.values)


def _gaps(suspect: Suspect, judged: Judged) -> Iterable[float]:
    trial, spread = judged.trial, judged.model.law.sd
    model, readings = suspect.alter(judged.model, trial.setting), trial.having("low", "high")
    if not (model and readings and spread):
        return []
    return [
        abs(median(each.figures[end.field] for each in readings) - end.ideal()) / spread
        for end in ends_of(model, trial.setting)
    ]


def _is_plain(judged: Judged) -> bool:
    design = judged.trial.setting.design
    is_usual = design.grade in (Grade.ORDINARY, Grade.DEGENERATE) and not design.fault
    return is_usual and bool(judged.trial.readings) and len(design.values) >= _LEAST_ROWS


def _fits(suspect: Suspect, judged: Judged) -> bool | None:
    model = suspect.alter(judged.model, judged.trial.setting)
    if model is None:
        return None
    if judged.evidence if model == judged.model else contradiction(model, judged.trial):
        return False
    return None if judged.is_blurred else True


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
    if texts == sorted(texts):  # the fault would do no harm here
        return not judged.evidence
    ends = [readings[0].figures["low"], readings[0].figures["high"]]
    if judged.model.method == "basic":
        ends = [2 * judged.model.estimate - end for end in reversed(ends)]
    tail = judged.model.tails[0]
    margin = _TEXT_ORDER_SLACK + 3 / trial.setting.resamples**0.5
    for end, share in zip(ends, (tail, 1 - tail)):
        if not law.values[0] - trial.setting.slack <= end <= law.values[-1] + trial.setting.slack:
            return False
        text = f"{design.outward(end):.9f}"
        before = sum(mass for other, mass in zip(texts, law.masses) if other < text)
        if not before - margin <= share <= before + margin + max(law.masses):
            return False
    return True


def _whole_numbers(judged: Judged) -> bool | None:
    """Whether figures are whole that seldom should be. An end may be interpolated between two."""
    trial, law = judged.trial, judged.model.law
    expected = sum(mass for value, mass in zip(law.values, law.masses) if value.is_integer())
    if trial.setting.design.unit != 1 or not judged.evidence or expected > 0.15:
        return None
    # To cut a figure to a whole number moves it by less than 1.
    ends = ends_of(judged.model, trial.setting)
    for reading in trial.having("low", "high"):
        if any(abs(reading.figures[end.field] - end.ideal()) > 1 + law.sd for end in ends):
            return False
    figures = [
        value
        for reading in trial.readings
        for value in reading.replicates
        or [reading.figures.get(end, 0.5) for end in ("low", "high")]
    ]
    return sum(value.is_integer() for value in figures) > 0.7 * len(figures)
