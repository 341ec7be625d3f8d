"""Hard inputs whose right outcome is not an exact distribution: often it is a refusal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .catalogue import SMALL
from .findings import PASSED, SKIPPED, WARNING, Finding, Grade, unanswered
from .protocol import FIELDS, Reply
from .session import Session
from .survey import Traits, why_not


@dataclass(frozen=True)
class HardInput:
    data: Sequence[float | None]
    accepts: Callable[[float, float], bool]  # the ends, if an interval is given
    wanted: str
    fault: str
    method: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)


def _never(low: float, high: float) -> bool:
    return False


HARD_INPUTS = {
    "hard.no-data": HardInput([], _never, "an error", "input-unchecked"),
    "hard.one-value": HardInput(
        [1], lambda low, high: low == high == 1, "an error, or 1 to 1", "constant-data"
    ),
    "hard.missing-value": HardInput([*SMALL[:-1], None], _never, "an error", "input-unchecked"),
    "hard.level-as-percent": HardInput(
        SMALL, _never, "an error", "input-unchecked", changes={"level": 95}
    ),
    "hard.nine-resamples": HardInput(
        SMALL,
        lambda low, high: -math.inf < low <= high < math.inf,
        "an error, or the extremes of the replicates",
        "input-unchecked",
        changes={"n_resamples": 9, "level": 0.99},
    ),
    "hard.bca-pole": HardInput(
        [0] * 9 + [1],
        lambda low, high: low <= 0.1 and high >= 0.4,  # the 95% interval reaches 0.3 or more
        "an error, or an interval that holds the one at 95%",
        "level-out-of-range",
        "bca",
        {"level": 1 - 1e-13, "n_resamples": 20_000},
    ),
    "hard.infinite-pivots": HardInput(
        [1, 1, 1, 2, 5],  # 7.8% of the resamples are all 1s
        lambda low, high: low < 2 and high > 1e6,
        "an error, or an upper end of infinity",
        "infinite-pivots",
        "studentized",
    ),
}


def hard_input(session: Session, traits: Traits, name: str) -> Finding:
    case, declared = HARD_INPUTS[name], session.declared
    method = case.method or next(iter(traits.offers))
    if not traits.gives_ends(method):
        return Finding(name, SKIPPED, "it needs the ends of an interval that is not offered")
    if (
        any(getattr(declared, setting) for setting in case.changes)
        or declared.statistic == "median"
    ):
        return Finding(name, SKIPPED, "a setting that it needs is fixed")
    if declared.domain != "real" or declared.scheme == "poisson":
        return Finding(name, SKIPPED, "its data do not suit the declared domain or scheme")
    request = {**session.bootstrap(name, 0, case.data, method, 4000), **case.changes}
    reply = session.ask(request, risky=True)
    found = unanswered(request, reply, Grade.UNANSWERABLE, case.fault)
    if found or case.accepts(reply.number("low"), reply.number("high")):
        return found or Finding(name, PASSED)
    return Finding(
        name,
        WARNING,
        f"{ends_in_words(reply)}; the right outcome is {case.wanted}",
        case.fault,
        request,
    )


def ends_in_words(reply: Reply) -> str:
    return f"the interval is {reply.number('low'):.5g} to {reply.number('high'):.5g}"


def undefined_replicates(session: Session, traits: Traits, name: str) -> Finding:
    """The first column is constant in 8.8% of the resamples, which then have no correlation."""

    def request_for(call: int, first: Sequence[int], second: Sequence[int]) -> dict[str, Any]:
        request = session.bootstrap(name, call, [], next(iter(traits.offers)), 2000)
        del request["data"]
        pair = {"a": list(first), "b": list(second), "paired": True, "statistic": "corr"}
        return {**request, **pair, "op": "two_sample"}

    reply = session.ask(
        request_for(0, range(20), [row * row % 23 for row in range(20)]), risky=True
    )
    if not reply.fields & FIELDS:
        return Finding(name, SKIPPED, why_not(reply))
    request = request_for(1, [0, 0, 0, 1, 1], [1, 2, 4, 3, 6])
    reply = session.ask(request, risky=True)
    found = unanswered(request, reply, Grade.UNANSWERABLE, "nan-replicates")
    is_finite = all(
        math.isfinite(reply.number(end)) for end in reply.numbers.keys() & {"low", "high"}
    )
    if found or (is_finite and reply.number("undefined") > 0):
        return found or Finding(name, PASSED)
    detail = f"{ends_in_words(reply)}, with no count of the resamples that have no correlation"
    return Finding(name, WARNING, detail, "nan-replicates", request)
