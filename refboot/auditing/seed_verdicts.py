"""What replaying the seed adds to an audit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .claims import ENDS, FIGURES, Claim
from .draft import Draft
from .from_data import DataBasis
from .judging import (
    CONSISTENT,
    INCONSISTENT,
    REPRODUCED,
)
from .replaying import COINCIDENCE, RANDOM_FIGURES, Search, search
from .results import Rerun

_NO_EVIDENCE = (
    "That is no evidence of error: the order of the rows, or an earlier draw from the same "
    "generator, changes every resample."
)


def search_seed(draft: Draft) -> Search | None:
    claim = draft.claim
    if claim.rng is None:
        return None
    if draft.evidence.data is None:
        draft.notes.append("The seed was not used: replaying it takes the raw data.")
    elif claim.figures.keys() & set(RANDOM_FIGURES):
        bases: Sequence[DataBasis] = draft.evidence.data_bases(claim)
        return search(claim, bases, draft.risk)
    return None


def add_replay(draft: Draft, found: Search) -> None:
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
            "they do not count as reproduced; that takes more digits or more figures, unless the "
            "replicates have too few values for any to tell."
        )
    return (
        f"The seed gives {what if is_partial else 'these figures'} in {run}. An unrelated seed "
        f"would match {odds}.{' It does not give the others.' * is_partial}"
    )
