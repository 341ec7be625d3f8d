"""The black-box cases: run each design, judge it, and name what went wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .catalogue import designs
from .declarations import METHODS, Declarations
from .designs import Aim
from .diagnosis import Diagnosis, Judged, diagnose
from .ends import ends_of
from .findings import FAILED, PASSED, SKIPPED, Finding, Grade
from .judge import contradiction, contradictions
from .model import Model, Setting, correct_model
from .session import Session
from .survey import Traits, probe_data, why_not
from .trials import Evidence, Trial, plan, run_trial

TIE_RULES = {"strict": 0.0, "half": 0.5, "inclusive": 1.0}

_MOST_DRAWS = 5 * 10**6  # in one call with a declared B, for any but the smallest data
_POOLED_ENOUGH = 4000


def sampling_ids(declared: Declarations, *methods: str) -> list[str]:
    every = designs(declared)
    return [
        design.id(method)
        for method in methods or METHODS
        for design in every
        if design.applies(method, True)
    ]


def run_method(
    session: Session, traits: Traits, method: str, scatter: bool
) -> Iterator[Judged | Finding]:
    is_first = method == next(iter(traits.offers))
    for design in designs(session.declared):
        if not design.applies(method, is_first) or not session.wants(design.id(method)):
            continue
        setting, calls = plan(session, traits, design, method)
        if _is_needless(session, traits, setting, scatter):
            continue
        reason = _obstacle(session, traits, setting)
        if reason:
            yield Finding(setting.id, SKIPPED, reason)
            continue
        model = correct_model(setting, method)
        trial = run_trial(session, traits, setting, calls, _extreme_rank(model, setting))
        judged = Judged(trial, model, _evidence(model, trial))
        is_quiet = not judged.evidence and not trial.trouble
        if is_quiet and judged.is_blurred and design.grade is Grade.ORDINARY:
            yield Finding(setting.id, SKIPPED, "the replies have too few digits for these data")
        else:
            yield judged


def _is_needless(session: Session, traits: Traits, setting: Setting, scatter: bool) -> bool:
    """Some designs only stand in for evidence that is otherwise out of reach."""
    design, declared = setting.design, session.declared
    if design.aim is Aim.VIEWS:
        can_view = not traits.fresh and traits.reads_order
        return not (can_view and declared.n_resamples and setting.resamples < _POOLED_ENOUGH)
    return design.aim is Aim.SCATTER and not (scatter and traits.fresh)


def _obstacle(session: Session, traits: Traits, setting: Setting) -> str:
    design, declared = setting.design, session.declared
    is_plain_mean = setting.statistic == "mean" and declared.scheme != "poisson"
    if setting.method == "studentized" and not is_plain_mean:
        return "the exact pivots are known only for a mean of n draws"
    if declared.level and design.aim is Aim.LEVEL:
        return "the level is fixed"
    if declared.n_resamples and design.aim is Aim.RESAMPLES:
        return "the number of resamples is fixed"
    if design.statistic and declared.statistic:
        return "the statistic is fixed"
    if design.statistic and not traits.reads_statistic:
        return "the adapter answers for a statistic that does not exist, so only the mean is used"
    if design.statistic:  # an error on plain data means that it lacks the statistic
        request = session.bootstrap(setting.id, 0, probe_data(session), setting.method, 500)
        reply = session.ask({**request, "statistic": design.statistic}, risky=True)
        if not reply.fields:
            return why_not(reply)
    if setting.resamples * len(design.values) > _MOST_DRAWS and len(design.values) > 41:
        return "it would take too long with the declared number of resamples"
    return ""


def _extreme_rank(model: Model, setting: Setting) -> float:
    if model.method == "normal":
        return setting.resamples
    return setting.resamples * min(end.ideal_level() for end in ends_of(model, setting))


def _evidence(model: Model, trial: Trial) -> Evidence | None:
    found = contradiction(model, trial)
    if found or trial.setting.design.name != "tied-median" or model.method != "bca":
        return found
    # Medians are data values, so no rounding splits their ties: both ends must follow one rule.
    if fitting_tie_rules(model, trial) or not trial.having("low", "high"):
        return None
    reading = trial.readings[0]
    low, high = (trial.show(reading.figures[end]) for end in ("low", "high"))
    return Evidence("ends", f"no rule for ties gives the interval {low} to {high}", reading.request)


def fitting_tie_rules(model: Model, trial: Trial) -> list[str]:
    models = {name: replace(model, ties=(share, share)) for name, share in TIE_RULES.items()}
    return [name for name, each in models.items() if not contradiction(each, trial)]


def findings_of(group: Sequence[Judged]) -> list[Finding]:
    """For the trials of one method. Two samples and blocks are diagnosed apart, since they
    usually have code of their own."""
    named: dict[str, Diagnosis] = {}
    layouts = dict.fromkeys(each.trial.setting.design.layout for each in group)
    for layout in layouts:
        part = [each for each in group if each.trial.setting.design.layout == layout]
        if diagnosis := diagnose(part):
            named.update(dict.fromkeys(diagnosis.explained, diagnosis))
    is_sound = not any(map(_fails_on_ordinary_data, group))
    return [_finding(each, named.get(each.trial.setting.id), is_sound) for each in group]


def _fails_on_ordinary_data(judged: Judged) -> bool:
    design, trouble = judged.trial.setting.design, judged.trial.trouble
    is_ordinary = design.grade is Grade.ORDINARY and design.layout == "single"
    return is_ordinary and bool(judged.evidence or (trouble and trouble.status == FAILED))


def _finding(judged: Judged, diagnosis: Diagnosis | None, is_sound: bool) -> Finding:
    """A design's usual fault is blamed only if the method works on ordinary data."""
    trial, evidence = judged.trial, judged.evidence
    design = trial.setting.design
    if evidence is None:
        if trial.trouble and not (trial.readings and trial.trouble.status in (PASSED, SKIPPED)):
            return trial.trouble if is_sound else replace(trial.trouble, fault=None)
        size = trial.setting.resamples
        detail = f"{len(trial.readings)} x {size:,} resamples"
        return Finding(trial.setting.id, PASSED, detail, compared=not judged.is_blurred)
    status = FAILED if _loses_digits_it_has(judged) else design.grade.wrong
    fault = diagnosis.fault if diagnosis else design.fault if is_sound else None
    detail = evidence.text + (f" [{diagnosis.remark}]" if diagnosis and diagnosis.remark else "")
    return Finding(trial.setting.id, status, detail, fault, evidence.request)


def _loses_digits_it_has(judged: Judged) -> bool:
    """Timestamps are not extreme. If the ends are right there, a wrong standard error is no
    limit of the arithmetic, but a fault of the formula."""
    trial = judged.trial
    if trial.setting.design.name != "offset-1e9" or judged.model.method == "normal":
        return False
    has_more = trial.having("low", "high") or trial.readings[0].replicates
    aspects = {found.aspect for found in contradictions(judged.model, trial)}
    return bool(has_more) and aspects == {"standard_error"}
