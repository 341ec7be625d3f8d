"""`check` and `check_function`: test another implementation of the bootstrap."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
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
_OTHER_METHOD = "wrong-method"
_IN_A_FORMULA = ("acc-", "z0-", "pivot-")
_MOST = 0.7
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
    return CheckResult(
        findings,
        progress.conventions,
        tuple(progress.power),
        (*progress.notes, *_stale(findings, expected)),
        progress.stopped,
        progress.undecided,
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

    return run(method) if method else _best_fit(run)


def _best_fit(run: Callable[..., CheckResult]) -> CheckResult:
    """The true method is among those tried, so trying several adds nothing to the risk."""
    first = run(METHODS[0])
    if first.verdict in (UNDECIDED, STOPPED) or _own_fault(first):
        return first
    results = [first]
    screen = {"only": _screening(first), "skip": (), "expected_failures": ()}
    for name in METHODS[1:] if screen["only"] else ():
        if not results[-1].passed and _is_plausible(run(name, **screen)):
            results.append(run(name))
    found = results[-1]
    if not found.passed:
        return _as_closest(next(filter(_is_plausible, results[1:]), first))
    if not any(power.level_caught for power in found.power):
        return found  # with no ends, every method is the same
    name, notes = str(found.declared.method), found.notes
    if found is not first:
        notes += (
            f"It fails as a percentile interval and passes as {name}. A faulty interval can "
            "resemble another method, so if it is not meant to be that, declare the method.",
        )
    return replace(found, conventions={"method": name, **found.conventions}, notes=notes)


def _own_fault(result: CheckResult) -> str | None:
    return next((fault for fault in result.faults[:1] if fault != _OTHER_METHOD), None)


def _is_plausible(result: CheckResult) -> bool:
    """Whether the method fits as it is, or with one fault that accounts for most failures.

    To guess both a method and a slip in its own formula would fit almost anything, and so would
    any fault within the wide allowances of the studentized cases.
    """
    fault, failures = _own_fault(result), result.failures
    if not fault or fault.startswith(_IN_A_FORMULA) or result.declared.method == "studentized":
        return result.passed
    return sum(each.fault == fault for each in failures) > _MOST * len(failures)


def _as_closest(result: CheckResult) -> CheckResult:
    """No method was asked for, so being of another kind is not the fault."""
    findings = tuple(
        replace(each, fault=None) if each.fault == _OTHER_METHOD else each
        for each in result.findings
    )
    note = "No method was declared and none of the usual ones fits; this is for {}."
    return replace(
        result, findings=findings, notes=(*result.notes, note.format(result.declared.method))
    )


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


def _stale(findings: Sequence[Finding], expected: Sequence[str]) -> Iterator[str]:
    for pattern in expected:
        statuses = {each.status for each in findings if matches(each.id, [pattern])}
        if PASSED in statuses and EXPECTED not in statuses:
            yield f"{pattern} was expected to fail and does not; take it off the list."
