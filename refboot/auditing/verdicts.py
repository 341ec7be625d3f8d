"""From one claim and the evidence to an `Audit`: judge, replay, explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from .claims import ENDS, FIGURES, Claim
from .consequences import interval_notes
from .draft import Draft, count_note, finding_of
from .evidence import Evidence
from .explanations import Suspect, explain
from .judging import (
    INCONSISTENT,
    UNDECIDED,
    Judgement,
    judge,
    worst,
)
from .p_value_verdicts import add_p_value
from .replaying import RANDOM_FIGURES
from .results import Audit, Candidate
from .seed_verdicts import add_replay, search_seed


def audit_claim(claim: Claim, evidence: Evidence, risk: float) -> Audit:
    draft = Draft(claim, evidence, risk)
    if claim.figures.keys() != {"p_value"} or evidence.data is None or claim.summary:
        _add_bootstrap(draft)
    if "p_value" in claim.figures:
        add_p_value(draft)
    name = claim.statistic if isinstance(claim.statistic, str) else "a function"
    settings = {"level": float(claim.level), "n_resamples": claim.n_resamples, "risk": risk}
    return Audit(
        name if evidence.replicates is None else "figures from replicates",
        tuple(draft.findings[name] for name in FIGURES if name in draft.findings),
        tuple(draft.candidates),
        draft.replay,
        tuple(dict.fromkeys(draft.notes)),
        claim.label,
        settings,
        draft.spread,
    )


def _add_bootstrap(draft: Draft) -> None:
    claim, evidence = draft.claim, draft.evidence
    bases = evidence.bases(claim)
    found = search_seed(draft)
    if found and found.match and found.reproduced:  # now it is known how the run was made
        bases = [found.match.basis]
        has_ends = claim.ends.keys() <= set(found.reproduced)
        method = found.match.method if has_ends else claim.method
        claim = replace(claim, n_resamples=found.match.count, method=method)
    judgements = judge(claim, bases, draft.risk)
    chosen, basis = judgements[0], judgements[0].basis
    draft.spread = basis.scale
    for name, check in chosen.checks.items():
        draft.findings[name] = finding_of(name, check, basis.source)
    if evidence.replicates is not None and "estimate" in chosen.checks:
        _take_estimate_as_given(draft)
    draft.candidates += _candidates(judgements if evidence.data is not None else [chosen])
    if found:
        add_replay(draft, found)
    _explain_bootstrap(draft, claim, chosen)
    draft.notes += [
        *interval_notes(claim, chosen),
        *basis.notes(claim),
        *_count_notes(claim, chosen),
    ]


def _take_estimate_as_given(draft: Draft) -> None:
    finding = draft.findings.pop("estimate")
    if not draft.findings:
        draft.findings["estimate"] = replace(finding, verdict=UNDECIDED, missing="the raw data")


def _candidates(judgements: Sequence[Judgement]) -> Iterator[Candidate]:
    """A figure that is wrong under every design says nothing about any of them."""
    names = [
        name
        for name in RANDOM_FIGURES
        if name not in ENDS
        and any(name in one.checks and one.checks[name].fits for one in judgements)
    ]
    for basis, checks, methods in judgements:
        moments = {name: checks[name] for name in names}
        for ends in methods.values() or ([{}] if moments else []):
            together = {**moments, **ends}
            verdict = worst(check.verdict for check in together.values())
            fits = all(check.fits for check in together.values())
            reading = next((check.reading for check in ends.values()), None)
            method = reading if fits or reading is None else reading.partition(" (")[0]
            yield Candidate(basis.name, method, verdict, fits)


def _explain_bootstrap(draft: Draft, claim: Claim, chosen: Judgement) -> None:
    groups = [[name] for name in draft.findings if name not in ENDS] + [list(claim.ends)]
    for names in groups:
        misfits = [
            name
            for name in names
            if not chosen.checks[name].fits
            and draft.findings[name].verdict in (UNDECIDED, INCONSISTENT)
        ]
        if misfits:
            mistaken = partial(draft.evidence.mistaken, claim)
            texts = tuple(explain(Suspect(names, claim, chosen, draft.risk, mistaken)))
            if texts and all(draft.findings[name].verdict != INCONSISTENT for name in names):
                texts += ("That may be chance: the figure as reported is not ruled out.",)
            for name in names:
                draft.findings[name] = replace(draft.findings[name], explanations=texts)


def _count_notes(claim: Claim, chosen: Judgement) -> Iterator[str]:
    counted = {name: check for name, check in chosen.checks.items() if check.count}
    if counted and not claim.n_resamples and not chosen.basis.count:
        yield count_note(counted)
