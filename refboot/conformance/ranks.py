"""Slips of a single replicate or rank, which are too small for any count of calls to see."""

from __future__ import annotations

from .catalogue import SMALL
from .findings import FAILED, PASSED, SKIPPED, WARNING, Finding, Grade, unanswered
from .hard import ends_in_words
from .session import Session
from .survey import Traits, probe_data

_RANK_LEVELS = (0.8, 0.9, 0.95, 0.99)
_RANK_RESAMPLES = 999  # (B + 1)(1 - level)/2 is whole, and in floats a hair to either side
_REFLECTIONS = 12


def reflection(session: Session, traits: Traits, name: str) -> Finding:
    """From the same draws, the basic interval is the percentile one reflected in the estimate.

    One seed need not give both methods the same draws, but a dozen equal widths show that it does.
    """
    declared, data = session.declared, probe_data(session)
    slack = 4 * traits.precision.step(max(data)) + 1e-6 * max(data)
    is_offered = all(traits.gives_ends(method) for method in ("percentile", "basic"))
    is_fine = (
        declared.domain != "binary" and declared.statistic != "median" and slack < max(data) / 2000
    )
    if not (is_offered and is_fine and traits.fresh):
        return Finding(name, SKIPPED, "it needs percentile and basic ends, finely printed")
    estimate, worst = sum(data) / len(data), Finding(name, PASSED)
    for call in range(_REFLECTIONS):
        request = session.bootstrap(name, call, data, "basic", 200)
        basic, plain = (
            session.ask({**request, "method": each}, True) for each in ("basic", "percentile")
        )
        centre = (basic.number("low") + plain.number("high")) / 2
        if not abs(centre - (basic.number("high") + plain.number("low")) / 2) <= slack:
            return Finding(name, SKIPPED, "one seed does not give both methods the same ranks")
        if abs(centre - estimate) > 2 * slack:
            detail = f"the percentile interval is reflected in {centre:.5g}, not in {estimate:.5g}"
            is_same = basic.number("low") == plain.number("low")
            worst = Finding(name, FAILED, detail, None if is_same else "wrong-centre", request)
    return worst


def outermost_replicates(session: Session, traits: Traits, name: str) -> Finding:
    """At this level the ends are the extreme replicates, so a single stray one shows in them."""
    declared = session.declared
    is_fixed = declared.level or declared.n_resamples or declared.domain in ("unit", "binary")
    if is_fixed or declared.scheme == "poisson" or not traits.gives_ends("percentile"):
        return Finding(
            name, SKIPPED, "it needs percentile ends at a level and a B of its choice, on any data"
        )
    data = [10_000 + value for value in SMALL]
    request = {**session.bootstrap(name, 0, data, "percentile", 399), "level": 0.995}
    reply, slack = session.ask(request, risky=True), 1 + traits.precision.step(max(data))
    if reply.number("low") < min(data) - slack or reply.number("high") > max(data) + slack:
        detail = (
            f"{ends_in_words(reply)}, which reaches beyond the data; a replicate may be left unset"
        )
        return Finding(name, FAILED, detail, None, request)
    return unanswered(request, reply, Grade.UNANSWERABLE, None) or Finding(name, PASSED)


def whole_ranks(session: Session, traits: Traits, name: str) -> Finding:
    """Any exact rule reads each level at the same distance from the whole rank (B + 1) p."""
    declared = session.declared
    needed = traits.gives_ends("percentile") and "replicates" in traits.offers["percentile"]
    is_fixed = declared.level or declared.n_resamples
    if not needed or is_fixed or traits.precision.step(1.0) > 1e-10:
        return Finding(name, SKIPPED, "it needs percentile ends with their unrounded replicates")
    distances = {"low": set(range(-2, 3)), "high": set(range(-2, 3))}
    for call, level in enumerate(_RANK_LEVELS):
        request = session.bootstrap(name, call, probe_data(session), "percentile", _RANK_RESAMPLES)
        request["level"] = level
        reply = session.ask(request, risky=True)
        whole = round((_RANK_RESAMPLES + 1) * (1 - level) / 2)
        for end, possible in distances.items():
            values = sorted(reply.lists.get("replicates", ()), reverse=end == "high")
            value = reply.number(end)
            ranks = {rank for rank, each in enumerate(values, 1) if abs(each - value) < 1e-9}
            here = {rank - whole for rank in ranks} & set(range(-2, 3))
            if here and not here & possible:
                detail = (
                    f"at {level:.0%} the {end} end is replicate {min(ranks)} of {_RANK_RESAMPLES} "
                    f"from its side, and at lower levels the rule gives {whole + min(possible)}"
                )
                return Finding(name, WARNING, detail, "rank-rounding", request)
            possible &= here or possible
    return Finding(name, PASSED)
