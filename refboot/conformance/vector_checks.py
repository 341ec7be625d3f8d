"""Putting the test vectors to an adapter."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .findings import PASSED, SKIPPED, Finding, unanswered
from .protocol import Reply
from .session import Session
from .survey import NOTHING_TO_CHECK, Precision, why_not
from .vector_format import ABSOLUTE, Figures, Vector
from .vectors import all_vectors

_LIKE_A_FAULT = 0.02  # relative; a fault's own figure varies with the conventions


def check_vectors(session: Session, precision: Precision) -> Iterator[Finding]:
    """An error in reply to an operation's first vector means that the adapter lacks it."""
    lacking: dict[str, str] = {}
    answered: set[str] = set()
    for vector in all_vectors():
        op = vector.request["op"]
        if not session.wants(vector.id):
            continue
        request = {"id": vector.id, **vector.request}
        reply = Reply() if op in lacking else session.ask(request, risky=True)
        if reply.error and op not in answered and vector.expected:
            lacking[op] = why_not(reply)
        if op in lacking:
            yield Finding(vector.id, SKIPPED, lacking[op])
        elif reply.unsupported or reply.error:
            fault = next((name for name, each in vector.faults.items() if not each), None)
            yield unanswered(request, reply, vector.grade, fault) or Finding(vector.id, SKIPPED)
        else:
            answered.add(op)
            yield _judge(vector, reply, precision)


def _judge(vector: Vector, reply: Reply, precision: Precision) -> Finding:
    names = [name for name in (*vector.expected, *vector.ranges) if name in reply.fields]
    if not names:
        return Finding(vector.id, SKIPPED, NOTHING_TO_CHECK)

    def margin(value: float, relative: float) -> float:
        return relative and ABSOLUTE + relative * abs(value) + precision.step(abs(value))

    def near(figures: Figures, name: str, relative: float = vector.relative) -> bool:
        given, wanted = _given(reply, name), _listed(figures.get(name))
        gaps = (abs(one - other) <= margin(other, relative) for one, other in zip(given, wanted))
        return len(given) == len(wanted) and all(gaps)

    def is_right(name: str) -> bool:
        if name not in vector.ranges:
            return any(near(figures, name) for figures in vector.right_replies)
        low, high = vector.ranges[name]
        reach = margin(max(-low, high), vector.relative)
        return low - reach <= reply.number(name) <= high + reach

    wrong = [name for name in names if not is_right(name)]
    if not wrong:
        fitting = [rules for rules, each in vector.variants if all(near(each, x) for x in each)]
        return Finding(vector.id, PASSED, compared=True, conventions=_shared(fitting))
    blamed = (
        fault
        for fault, figures in vector.faults.items()
        if all(name in wrong and near(figures, name, _LIKE_A_FAULT) for name in figures)
    )
    request = {"id": vector.id, **vector.request}
    detail = _difference(wrong[0], _given(reply, wrong[0]), _listed(vector.expected.get(wrong[0])))
    return Finding(vector.id, vector.grade.wrong, detail, next(blamed, None), request)


def _shared(choices: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The conventions on which all that fit agree."""
    pairs = choices[0].items() if choices else ()
    return {name: value for name, value in pairs if all(each[name] == value for each in choices)}


def _given(reply: Reply, name: str) -> Sequence[float]:
    return reply.lists[name] if name in reply.lists else [reply.number(name)]


def _listed(value: float | Sequence[float] | None) -> Sequence[float]:
    return value if isinstance(value, Sequence) else [] if value is None else [value]


def _difference(name: str, given: Sequence[float], wanted: Sequence[float]) -> str:
    if not wanted:
        return f"{name} is {given[0]:.10g}, where an error is the right reply"
    if len(given) != len(wanted):
        return f"{name} has {len(given)} numbers, not {len(wanted)}"
    place = max(
        range(len(given)), key=lambda at: (given[at] != given[at], abs(given[at] - wanted[at]))
    )
    where = f"{name}[{place}]" if len(given) > 1 else name
    return f"{where} is {given[place]:.10g}, not {wanted[place]:.10g}"
