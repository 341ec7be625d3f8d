"""From one claim and the evidence to an `Audit`: judge, replay, explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ..numeric.errors import RefbootError
from .claims import ENDS, FIGURES, Claim
from .consequences import interval_notes, p_value_notes
from .evidence import PAIRING_MISTAKES, Evidence
from .explanations import Suspect, explain
from .from_data import DataBasis
from .judging import (
    CONSISTENT,
    COUNTS,
    INCONSISTENT,
    REPRODUCED,
    UNDECIDED,
    Check,
    Checks,
    Judgement,
    badness,
    judge,
    worst,
)
from .p_values import Test, judge_p_value
from .replaying import COINCIDENCE, RANDOM_FIGURES, Search, search
from .results import Audit, Candidate, Finding, Rerun

_NO_EVIDENCE = (
    "That is no evidence of error: the order of the rows, or an earlier draw from the same "
    "generator, changes every resample."
)


@dataclass
class _Draft:
    claim: Claim
    evidence: Evidence
    risk: float
    findings: dict[str, Finding] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replay: Rerun | None = None
    spread: float | None = None


def audit_claim(claim: Claim, evidence: Evidence, risk: float) -> Audit:
    draft = _Draft(claim, evidence, risk)
    if claim.figures.keys() != {"p_value"} or evidence.data is None or claim.summary:
        _add_bootstrap(draft)
    if "p_value" in claim.figures:
        _add_p_value(draft)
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


def _finding(name: str, check: Check, source: str) -> Finding:
    allowed = check.allowed
    return Finding(
        *(name, check.printed.text, check.verdict, (allowed.low, allowed.high)),
        *(
            allowed.reference,
            "simulated" if allowed.is_simulated else source,
            allowed.error,
            check.count,
        ),
        missing=check.missing,
    )


# The bootstrap's figures.


def _add_bootstrap(draft: _Draft) -> None:
    claim, evidence = draft.claim, draft.evidence
    bases = evidence.bases(claim)
    found = _search(draft)
    if found and found.match and found.reproduced:  # now it is known how the run was made
        bases = [found.match.basis]
        has_ends = claim.ends.keys() <= set(found.reproduced)
        method = found.match.method if has_ends else claim.method
        claim = replace(claim, n_resamples=found.match.count, method=method)
    judgements = judge(claim, bases, draft.risk)
    chosen, basis = judgements[0], judgements[0].basis
    draft.spread = basis.scale
    for name, check in chosen.checks.items():
        draft.findings[name] = _finding(name, check, basis.source)
    if evidence.replicates is not None and "estimate" in chosen.checks:
        _take_estimate_as_given(draft)
    draft.candidates += _candidates(judgements if evidence.data is not None else [chosen])
    if found:
        _add_replay(draft, found)
    _explain_bootstrap(draft, claim, chosen)
    draft.notes += [
        *interval_notes(claim, chosen),
        *basis.notes(claim),
        *_count_notes(claim, chosen),
    ]


def _take_estimate_as_given(draft: _Draft) -> None:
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


def _explain_bootstrap(draft: _Draft, claim: Claim, chosen: Judgement) -> None:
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
            for name in names:
                draft.findings[name] = replace(draft.findings[name], explanations=texts)


def _count_notes(claim: Claim, chosen: Judgement) -> Iterator[str]:
    counts = {name: check.count for name, check in chosen.checks.items() if check.count}
    if counts and not claim.n_resamples and not chosen.basis.count:
        yield _count_note({name: chosen.checks[name] for name in counts})


def _count_note(checks: Checks) -> str:
    parts = {
        ("interval" if name in ENDS else FIGURES[name]): f"{check.count:,}"
        for name, check in checks.items()
    }
    tried = ", ".join(f"{count:,}" for count in sorted(COUNTS))
    return (
        f"B was not stated, so {tried} were tried. A range is for the most that account for the "
        f"figure, or the fewest if none do: {'; '.join(map(' '.join, parts.items()))}."
    )


# The seed.


def _search(draft: _Draft) -> Search | None:
    claim = draft.claim
    if claim.rng is None:
        return None
    if draft.evidence.data is None:
        draft.notes.append("The seed was not used: replaying it takes the raw data.")
    elif claim.figures.keys() & set(RANDOM_FIGURES):
        bases: Sequence[DataBasis] = draft.evidence.data_bases(claim)
        return search(claim, bases, draft.risk)
    return None


def _add_replay(draft: _Draft, found: Search) -> None:
    match, findings = found.match, draft.findings
    if match is None:
        cut = " before the limit on work was reached (state B to go further)" * found.is_cut_short
        draft.notes.append(
            f"The seed gave these figures in none of the {found.tried:,} ways tried{cut}. "
            f"{_NO_EVIDENCE}"
        )
        return
    setting, method = match.setting, match.method if match.figures.keys() & set(ENDS) else None
    draft.replay = Rerun(
        *(setting.title, str(setting.stream), setting.like, match.count, match.basis.name, method),
        *(tuple(match.figures), found.chance, found.tried),
    )
    for name in match.figures:
        if found.reproduced:
            findings[name] = replace(findings[name], verdict=REPRODUCED, missing=None)
        elif findings[name].verdict == INCONSISTENT:  # rare, but a run has just given it
            findings[name] = replace(findings[name], verdict=CONSISTENT)
    for name in ("estimate", "population_sd"):
        if found.reproduced and name in findings and findings[name].verdict == CONSISTENT:
            findings[name] = replace(findings[name], verdict=REPRODUCED)
    draft.notes.append(_replay_note(draft.replay, draft.claim))


def _replay_note(replay: Rerun, claim: Claim) -> str:
    settings = [f"stream {replay.rng}", f"B = {replay.n_resamples:,}", replay.method]
    settings += [replay.scheme] if replay.scheme != "rows" else []
    run = f"{replay.tool} ({', '.join(filter(None, settings))})"
    is_partial = any(
        name in claim.figures and name not in replay.figures for name in RANDOM_FIGURES
    )
    what = "the " + " and the ".join(FIGURES[name] for name in replay.figures)
    odds = "less than 1 time in a billion"
    if replay.coincidence > 1e-9:
        odds = f"about 1 time in {float(f'{1 / replay.coincidence:.2g}'):,.0f}"
    if replay.coincidence >= COINCIDENCE:
        odds = "most of the time" if replay.coincidence > 2 / 3 else odds
        return (
            f"The seed gives these figures in {run}, but an unrelated seed would match {odds}, so "
            "they do not count as reproduced; that takes more digits, or more figures."
        )
    return (
        f"The seed gives {what if is_partial else 'these figures'} in {run}. An unrelated seed "
        f"would match {odds}.{' It does not give the others.' * is_partial}"
    )


# The p-value.


def _add_p_value(draft: _Draft) -> None:
    claim, evidence = draft.claim, draft.evidence
    printed = claim.figures["p_value"]
    if evidence.data is None or claim.scheme is not None:
        missing = "the raw data" if evidence.data is None else "a test without strata or clusters"
        verdict = UNDECIDED if printed.low <= 1 and printed.high >= 0 else INCONSISTENT
        draft.findings["p_value"] = Finding(
            "p_value", printed.text, verdict, (0.0, 1.0), None, "", missing=missing
        )
        return
    tests = evidence.tests(claim, claim.paired)
    checks = {test: judge_p_value(test, claim, draft.risk) for test in tests}
    test = min(checks, key=lambda test: badness({"p_value": checks[test]}))
    check = checks[test]
    finding = _finding("p_value", check, "exact")
    if not check.fits:
        finding = replace(finding, explanations=tuple(_p_value_mistakes(draft, test)))
    else:
        draft.notes.append(f"The p-value fits a test with {test.name}: {check.reading}.")
    draft.findings["p_value"] = finding
    if len(tests) > 1:
        draft.candidates += [
            Candidate(f"{test.name}, the p-value", None, each.verdict, each.fits)
            for test, each in checks.items()
        ]
    if check.count and not claim.n_permutations:
        draft.notes.append(_count_note({"p_value": check}))
    if claim.rng is not None:
        draft.notes.append("A p-value is not replayed: it is a count, which many seeds share.")
    draft.notes += p_value_notes(claim, check)


def _p_value_mistakes(draft: _Draft, test: Test) -> Iterator[str]:
    claim, risk = draft.claim, draft.risk
    other = judge_p_value(test, replace(claim, alternative=None), risk)
    if claim.alternative and other.fits:
        yield f"It fits another alternative: {other.reading}."
    ties = test.result.counts.tied
    strict = judge_p_value(test, claim, risk, has_ties=False)
    usual = judge_p_value(test, claim, risk)
    is_between = strict.allowed.low <= claim.figures["p_value"].value <= usual.allowed.high
    if ties and (strict.fits or (is_between and usual.allowed.low > strict.allowed.high)):
        yield (
            "It fits a count that leaves out some or all of the arrangements that tie with the "
            "data, as a strict comparison or float rounding does."
        )
    if claim.paired is not None:
        with suppress(RefbootError):  # the data cannot be taken the other way
            if judge_p_value(draft.evidence.tests(claim, not claim.paired)[0], claim, risk).fits:
                yield PAIRING_MISTAKES[claim.paired]
