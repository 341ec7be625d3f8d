"""The outcome of one case, and how gravely each kind of trouble counts on each kind of input."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from .protocol import Reply, Request

PASSED, WARNING, FAILED, EXPECTED, SKIPPED = "passed", "warning", "failed", "expected", "skipped"


@dataclass(frozen=True)
class Finding:
    id: str
    status: str
    detail: str = ""  # the evidence, or the reason for skipping
    fault: str | None = None
    request: Request | None = None  # sending this again shows the trouble
    compared: bool = False  # figures were held against reference values, and agreed
    conventions: Mapping[str, str] = field(default_factory=dict)  # that a passed vector shows


class Grade(Enum):
    """The status for (a refusal, a crash or NaN, a wrong number)."""

    ORDINARY = (FAILED, FAILED, FAILED)
    UNUSUAL = (WARNING, FAILED, FAILED)  # ordinary data, at a level or a B that is less common
    DEGENERATE = (PASSED, WARNING, FAILED)  # an answer exists, but it is fair to decline
    EXTREME = (WARNING, WARNING, WARNING)  # an answer exists, but it takes unusual care
    UNANSWERABLE = (PASSED, WARNING, WARNING)  # declining is best

    def __init__(self, refusal: str, breakdown: str, wrong: str) -> None:
        self.refusal, self.breakdown, self.wrong = refusal, breakdown, wrong


def unanswered(request: Request, reply: Reply, grade: Grade, fault: str | None) -> Finding | None:
    """The finding for a reply with no figures; None if it has some."""
    name = request["id"].partition("#")[0]
    if reply.unsupported:
        return Finding(name, SKIPPED, "the adapter answers unsupported")
    if reply.error is None:
        return None
    status = grade.breakdown if reply.crashed else grade.refusal
    detail = f"{'broke down' if reply.crashed else 'refused'}: {reply.error}"
    if status == PASSED:
        return Finding(name, status, detail)
    return Finding(name, status, detail, fault, request)
