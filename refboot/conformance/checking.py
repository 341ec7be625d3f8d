"""`check` and `check_function`: test another implementation of the bootstrap."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..numeric.errors import RefbootError, brief, require_whole
from ..numeric.exact import to_float, to_fraction
from . import suite
from .declarations import METHODS, Declarations
from .findings import EXPECTED, FAILED, PASSED, WARNING, Finding
from .in_process import InProcess, adapter_of
from .protocol import Adapter, Connection
from .result import STOPPED, UNDECIDED, CheckResult
from .session import DEFAULT_LEVEL, Session, matches

DEFAULT_TIMEOUT = 30.0
_NO_OWN_FAULT = ((), ("wrong-method",))
_FIRST_CASES = ("sample.*.skewed", "sample.*.scores-100", "sample.*.odd")


def check(
    adapter: Adapter | Sequence[str],
    *,
    n_resamples: int | None = None,
    level: float | None = None,
    method: str | None = None,
    statistic: str | None = None,
    seeded: bool = True,
    domain: str = "real",
    scheme: str = "multinomial",
    strict: bool = False,
    only: Iterable[str] = (),
    skip: Iterable[str] = (),
    expected_failures: Iterable[str] = (),
    seed: int = 0,
    effort: float = 1,
    timeout: float = DEFAULT_TIMEOUT,
) -> CheckResult:
    """Test an adapter: a function from request to reply, or the words of a command.

    The arguments from `n_resamples` to `scheme` declare what the implementation cannot vary.
    `strict` turns warnings into failures, and `effort` multiplies the number of resamples.
    """
    declared = Declarations(n_resamples, level, method, statistic, seeded, domain, scheme)
    session = Session(
        _connect(adapter, _within("timeout", timeout, 0.01, 10**6)),
        declared,
        require_whole("seed", seed, 0, 2**128 - 1),
        _within("effort", effort, 0.01, 20),
        _patterns("only", only),
        _patterns("skip", skip),
    )
    expected, known = _patterns("expected_failures", expected_failures), suite.case_ids(declared)
    for pattern in (*session.only, *session.skip, *expected):
        if not any(matches(name, [pattern]) for name in known):
            raise RefbootError(
                f"no case matches {brief(pattern)}; `refboot check --list` shows their ids"
            )
    progress = suite.run(session)
    findings = tuple(_graded(finding, strict, expected) for finding in progress.findings)
    settings: dict[str, Any] = {
        "seed": session.seed,
        "effort": session.effort,
        "strict": bool(strict),
    }
    settings |= {"only": session.only, "skip": session.skip, "expected_failures": expected}
    notes = _notes(findings, expected, progress.pooled)
    return CheckResult(
        findings,
        progress.conventions,
        tuple(progress.power),
        notes,
        progress.stopped,
        declared,
        settings,
    )


def check_function(
    function: Callable[[list[float]], Any],
    *,
    n_resamples: int,
    level: float = DEFAULT_LEVEL,
    method: str | None = None,
    statistic: str = "mean",
    **options: Any,
) -> CheckResult:
    """Test a function from a list of numbers to (low, high), whose settings are fixed inside it.

    It may return a standard error instead, or a dict as an adapter would. If no `method` is
    declared, any of the usual ones passes and is named. Other options are those of `check`.
    """
    if not callable(function):
        raise RefbootError(f"check_function needs a function of the data, not {brief(function)}")
    if n_resamples is None or level is None:
        raise RefbootError("say which n_resamples and level the function uses; it cannot be told")
    fixed = {"n_resamples": n_resamples, "level": level, "statistic": statistic, "seeded": False}

    def run(name: str, **changes: Any) -> CheckResult:
        return check(adapter_of(function), method=name, **{**fixed, **options, **changes})

    first = run(method or METHODS[0])
    if method or first.verdict in (UNDECIDED, STOPPED) or first.faults[:1] not in _NO_OWN_FAULT:
        return first
    # The true method is among those tried, so trying several adds nothing to the risk.
    screen = {"only": _screening(first), "skip": (), "expected_failures": ()}
    others = (run(name) for name in METHODS[1:] if screen["only"] and run(name, **screen))
    found = first or next(filter(None, others), first)
    if not found:
        note = "No method was declared and none of the usual ones fits; this is for percentile."
        return replace(first, notes=(*first.notes, note))
    if not any(power.level_caught for power in found.power):
        return found  # with no ends, every method is the same
    return replace(found, conventions={"method": str(found.declared.method), **found.conventions})


def _screening(first: CheckResult) -> list[str]:
    """A few cases, to dismiss most methods quickly."""
    return [each for each in _FIRST_CASES if any(matches(one.id, [each]) for one in first.findings)]


def _connect(adapter: object, timeout: float) -> Connection:
    if callable(adapter):
        return InProcess(adapter)
    words = adapter if isinstance(adapter, (list, tuple)) else ()
    if not words or not all(isinstance(word, (str, os.PathLike)) for word in words):
        raise RefbootError(
            "an adapter is a function from request to reply, or a command as a list of words "
            f'such as ["node", "adapter.js"], not {brief(adapter)}'
        )
    from .process import Process  # some embedded Pythons cannot start processes

    return Process(list(map(str, words)), timeout)


def _within(what: str, value: object, least: float, most: float) -> float:
    number = to_float(to_fraction(value, what))
    if not least <= number <= most:
        raise RefbootError(f"{what} must be from {least:g} to {most:,}, not {brief(value)}")
    return number


def _patterns(what: str, given: object) -> tuple[str, ...]:
    patterns = (
        tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    )
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise RefbootError(f"{what} must be ids of cases, such as 'sample.bca', not {brief(given)}")
    return patterns


def _graded(finding: Finding, strict: bool, expected: Sequence[str]) -> Finding:
    if finding.status in (FAILED, WARNING) and matches(finding.id, expected):
        return replace(finding, status=EXPECTED)
    return replace(finding, status=FAILED) if strict and finding.status == WARNING else finding


def _notes(findings: Sequence[Finding], expected: Sequence[str], pooled: bool) -> tuple[str, ...]:
    notes = []
    if not pooled:
        notes.append(
            "Every call seems to use the same draws, as with a hard-coded seed. That is no fault, "
            "but identical replies cannot be pooled, so the run has less power."
        )
    for pattern in expected:
        statuses = {each.status for each in findings if matches(each.id, [pattern])}
        if PASSED in statuses and EXPECTED not in statuses:
            notes.append(f"{pattern} was expected to fail and does not; take it off the list.")
    return tuple(notes)
