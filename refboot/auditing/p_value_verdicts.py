"""The verdict on a permutation p-value, and the mistakes that would give it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..numeric.errors import RefbootError
from .claims import Claim
from .consequences import p_value_notes
from .draft import Draft, count_note, finding_of
from .evidence import PAIRING_MISTAKES
from .judging import INCONSISTENT, UNDECIDED, Check, badness, doubted, meets
from .p_values import Test, judge_p_value
from .results import Candidate, Finding


def add_p_value(draft: Draft) -> None:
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
    check = _excused(checks[test], test, claim)
    finding = finding_of("p_value", check, "exact")
    if not check.fits:
        finding = replace(finding, explanations=tuple(_p_value_mistakes(draft, test, checks[test])))
    else:
        draft.notes.append(f"The p-value fits a test with {test.name}: {check.reading}.")
    draft.findings["p_value"] = finding
    if len(tests) > 1:
        draft.candidates += [
            Candidate(f"{test.name}, the p-value", None, each.verdict, each.fits)
            for test, each in checks.items()
        ]
    if check.count and not claim.n_permutations:
        draft.notes.append(count_note({"p_value": check}))
    if claim.rng is not None:
        draft.notes.append("A p-value is not replayed: it is a count, which many seeds share.")
    if check.fits or not claim.null:
        draft.notes += p_value_notes(claim, check)


def _excused(check: Check, test: Test, claim: Claim) -> Check:
    """A p-value that does not fit may be right for a test that the reference is not."""
    if check.verdict != INCONSISTENT or check.printed.low > 1 or check.printed.high < 0:
        return check
    if claim.null:
        return doubted(
            check,
            f"the data less {claim.null:.15g}, if that was the null value of the test too; the "
            "reference is a test of no effect",
        )
    # NumPy counts x / 0 as extreme and 0 / 0 as not, and a two-sided test doubles the change.
    reach = 2 * test.result.n_undefined / len(test.result.values)
    if reach and meets(check.printed, check.allowed.low, check.allowed.high, reach):
        return doubted(check, "how the arrangements with an undefined statistic were counted")
    return check


def _p_value_mistakes(draft: Draft, test: Test, usual: Check) -> Iterator[str]:
    claim, risk = draft.claim, draft.risk
    if claim.alternative:
        other = judge_p_value(test, replace(claim, alternative=None), risk)
        if other.fits:
            yield f"It fits another alternative: {other.reading}."
    ties = test.result.counts.tied
    strict = judge_p_value(test, claim, risk, has_ties=False)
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
