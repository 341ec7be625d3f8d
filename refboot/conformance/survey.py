"""What must be known before anything is judged: which methods and fields the adapter offers,
how finely it prints, and whether two calls ever use different draws."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import eq

from ..numeric.errors import brief
from .declarations import METHODS
from .findings import SKIPPED, WARNING, Finding, Grade, unanswered
from .protocol import FIELDS, Reply, Request
from .session import Session

NOTHING_TO_CHECK = "the reply holds no figure that can be checked"
UNKNOWN = "no-such-name"

_RESAMPLES = 1000
_FRESH_CALLS = 8


@dataclass(frozen=True)
class Precision:
    """The fewest decimals and significant digits that any field was printed with."""

    decimals: int
    digits: int
    single: bool  # every figure was a 32-bit float

    def step(self, magnitude: float) -> float:
        """One unit in the last place of a figure up to this size."""
        by_digits = 10.0 ** (math.ceil(math.log10(magnitude or 1)) - self.digits)
        by_decimals = 10.0**-self.decimals if self.decimals < 17 else 0.0
        return max(by_decimals, by_digits, 4e-6 * magnitude * self.single)


@dataclass(frozen=True)
class Traits:
    offers: Mapping[str, frozenset[str]]  # the fields that each method returns
    declined: Mapping[str, Finding]  # the other methods
    precision: Precision
    fresh: bool  # calls use different draws, so they can be pooled
    reads_order: bool  # if not fresh: the same draws give another result when the rows move
    unread: frozenset[str]  # methods that get the same reply as a name that does not exist
    reads_statistic: bool
    first: Reply  # the first with figures, or else the first that is not `unsupported`

    def gives_ends(self, method: str) -> bool:
        return {"low", "high"} <= self.offers.get(method, frozenset())

    def without(self, method: str) -> Traits:
        kept = {name: fields for name, fields in self.offers.items() if name != method}
        return replace(self, offers=kept)


def probe_data(session: Session) -> list[float]:
    """Data whose interval changes with the draws; a median or 0/1 scores need many rows for that.
    Sevenths never end, so every digit that the adapter cares to print shows."""
    declared = session.declared
    count = 61 if declared.scheme == "poisson" else 13  # enough that no resample is empty
    rows = range(
        1, 402 if declared.domain == "binary" or declared.statistic == "median" else count + 1
    )
    values = [row * row * 37 % 809 + 1 for row in rows]
    if declared.domain == "binary":
        return [value % 2 for value in values]
    return [value / (7 * 131 if declared.domain == "unit" else 7 * 11) for value in values]


def why_not(reply: Reply) -> str:
    if reply.error is not None:
        return f"the adapter's first reply was an error ({reply.error})"
    if reply.unknown and not reply.fields:
        return f"no field of the reply is in the protocol (it has {brief(list(reply.unknown))})"
    return "the adapter answers unsupported" if reply.unsupported else NOTHING_TO_CHECK


def survey(session: Session) -> Traits:
    declared, data = session.declared, probe_data(session)

    def ask(call: int, values: Sequence[float], method: str, **changes: str) -> Reply:
        request = {**session.bootstrap("survey", call, values, method, _RESAMPLES), **changes}
        foreseeable = method == (declared.method or METHODS[0]) and not changes
        return session.ask(request, risky=not foreseeable)

    wanted = [declared.method] if declared.method else METHODS
    first = {method: ask(0, data, method) for method in wanted}
    offers = {name: _usable(name, reply) for name, reply in first.items() if _usable(name, reply)}
    declined = {name: _skipped(name, why_not(first[name])) for name in wanted if name not in offers}
    if not offers:
        attempt = next((each for each in first.values() if each != Reply()), Reply())
        unrounded = Precision(17, 17, False)
        return Traits(offers, declined, unrounded, True, True, frozenset(), True, attempt)

    method = next(iter(offers))
    again = [first[method], *(ask(call, data, method) for call in range(1, _FRESH_CALLS))]
    prints = list(map(fingerprint, again))
    # A seed taken from the clock repeats for a while, so one change is not enough.
    fresh = sum(map(eq, prints, prints[1:])) < _FRESH_CALLS // 2
    moved = fresh or fingerprint(ask(0, data[::-1], method)) not in prints
    scales = {"real": (1e7, 1e-3, 1e-12), "positive": (1e7, 1e-3, 1e-12), "unit": (1e-3,)}
    rescaled = [
        session.ask(
            session.bootstrap("survey", 0, [x * scale for x in data], method, _RESAMPLES),
            risky=True,
        )
        for scale in scales.get(declared.domain, ())
    ]
    nonsense = Reply() if declared.method else ask(0, data, UNKNOWN)
    unread = frozenset(
        name
        for name in offers
        if nonsense.fields
        and (not declared.seeded or fingerprint(first[name]) == fingerprint(nonsense))
    )
    if nonsense == Reply():  # it says when it lacks a method, so the others are its own
        for name in declined.keys() - {"studentized"}:  # whose pivot can be infinite on any data
            request = session.bootstrap("survey", 0, data, name, _RESAMPLES)
            declined[name] = _broken(request, first[name]) or declined[name]
    is_ignored = declared.seeded and unread == offers.keys()
    for name in list(offers)[1:]:
        if is_ignored or not offers[name] & {"low", "high"}:
            del offers[name]
            declined[name] = _skipped(name, "the reply does not depend on the method")
    return Traits(
        offers,
        declined,
        _precision([*again, *rescaled]),
        fresh,
        moved,
        unread,
        reads_statistic=not declared.statistic
        and not ask(0, data, method, statistic=UNKNOWN).fields,
        first=first[method],
    )


def _skipped(method: str, reason: str) -> Finding:
    return Finding(f"*.{method}", SKIPPED, reason)


def _broken(request: Request, reply: Reply) -> Finding | None:
    """For a method that gave no figures on plain data. A refusal may only mean that it is
    absent, and so may null ends, which is also how JavaScript writes NaN."""
    name = f"*.{request['method']}"
    if reply.error:
        found = unanswered(request, reply, Grade.UNUSUAL, None)
        return found and replace(found, id=name)
    if reply.numbers and not reply.fields:
        return Finding(name, WARNING, "every figure is null, on ordinary data", None, request)
    return None


def _usable(method: str, reply: Reply) -> frozenset[str]:
    """One end of a normal interval says neither where its centre is nor how wide it is."""
    ends = frozenset(["low", "high"])
    return reply.fields & (FIELDS - ends if method == "normal" and ends - reply.fields else FIELDS)


def fingerprint(reply: Reply) -> tuple[str, ...]:
    """Equal for replies that differ only by the order of a sum or of the replicates."""
    figures = [reply.number(name) for name in ("low", "high", "standard_error")]
    figures += sorted(reply.lists.get("replicates", ()))[::7]
    return tuple(f"{figure:.9g}" for figure in figures)


def _precision(replies: Sequence[Reply]) -> Precision:
    groups = [
        _finite(reply.number(end) for reply in replies for end in ("low", "high")),
        _finite(reply.number("standard_error") for reply in replies),
        _finite(value for reply in replies for value in reply.lists.get("replicates", ())[:20]),
    ]
    printed = [
        [Decimal(repr(x)).normalize().as_tuple() for x in group] for group in groups if group
    ]
    decimals = min((max(-int(x.exponent) for x in group) for group in printed), default=17)
    digits = min((max(len(x.digits) for x in group) for group in printed), default=17)
    # Anything coarser is a fault, not a way of printing.
    return Precision(max(decimals, 1), max(digits, 2), any(map(_all_single, filter(None, groups))))


def _finite(values: Iterable[float]) -> list[float]:
    return [value for value in values if math.isfinite(value) and value]


def _all_single(values: Sequence[float]) -> bool:
    layout = struct.Struct("f")
    return all(abs(x) < 1e38 and layout.unpack(layout.pack(x))[0] == x for x in values)
