"""An audit of one claim while it is being put together."""

from __future__ import annotations

from dataclasses import dataclass, field

from .claims import ENDS, FIGURES, Claim
from .evidence import Evidence
from .judging import (
    COUNTS,
    Check,
    Checks,
)
from .results import Candidate, Finding, Rerun


@dataclass
class Draft:
    claim: Claim
    evidence: Evidence
    risk: float
    findings: dict[str, Finding] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replay: Rerun | None = None
    spread: float | None = None


def finding_of(name: str, check: Check, source: str) -> Finding:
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


def count_note(checks: Checks) -> str:
    parts = {
        ("interval" if name in ENDS else FIGURES[name]): f"{check.count:,}"
        for name, check in checks.items()
    }
    tried = ", ".join(f"{count:,}" for count in sorted(COUNTS))
    return (
        f"B was not stated, so {tried} were tried. A range is for the most that account for the "
        f"figure, or the fewest if none do: {'; '.join(map(' '.join, parts.items()))}."
    )
