"""One run: the adapter, what was declared, which cases are wanted, and the seeds."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .declarations import Declarations
from .protocol import Connection, Reply, Request, Runaway, Stopped, refusal

DEFAULT_LEVEL = 0.95
_SEEDS = 2**30  # so that a seed, even with a little added, is a signed 32-bit integer


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern is an id, the start of one up to a dot, or a shell pattern."""
    return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in patterns)


def is_selected(name: str, only: Sequence[str], skip: Sequence[str]) -> bool:
    return (not only or matches(name, only)) and not matches(name, skip)


@dataclass(frozen=True)
class Session:
    adapter: Connection
    declared: Declarations
    seed: int
    effort: float
    only: Sequence[str]
    skip: Sequence[str]

    def wants(self, name: str) -> bool:
        return is_selected(name, self.only, self.skip)

    def seed_for(self, name: str, call: int = 0) -> int:
        """Hashed, because neighbouring seeds give related streams in some sound generators."""
        digest = hashlib.sha256(f"{self.seed}/{name}/{call}".encode()).digest()
        return 1 + int.from_bytes(digest[:8], "big") % _SEEDS

    def request(self, name: str, call: int, op: str, **fields: Any) -> Request:
        return {"id": f"{name}#{call}", "op": op, **fields, "seed": self.seed_for(name, call)}

    def bootstrap(
        self, name: str, call: int, data: Sequence[Any], method: str, resamples: int
    ) -> Request:
        """A request of the one required kind, in which declared settings take precedence."""
        return self.request(
            name,
            call,
            "bootstrap",
            data=list(data),
            statistic=self.declared.statistic or "mean",
            n_resamples=self.declared.n_resamples or resamples,
            level=self.declared.level or DEFAULT_LEVEL,
            method=method,
        )

    def ask(self, request: Request, risky: bool = False) -> Reply:
        """A process that crashes on a `risky` request, one that a small adapter need not have
        foreseen, is started again. On any other request its failure ends the run."""
        try:
            return self.adapter.ask(request)
        except Stopped as stop:
            self.adapter.kill()
            if not risky or isinstance(stop, Runaway):
                raise Stopped(f"at request {request['id']}, {stop}") from None
            return refusal(stop, crashed=True)
