"""Tests that draw at random: sampled permutation tests, and bootstrap tests of a mean."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import cast

from .bounds import RISK, most_likely
from .catalogue import SMALL
from .findings import FAILED, PASSED, SKIPPED, Finding
from .session import Session
from .survey import Traits, why_not
from .vector_format import Figures
from .vectors import all_vectors

_RESAMPLES = 9999
_FEW = 99


def sampled_permutation(source: str, session: Session, traits: Traits, name: str) -> Finding:
    """The hits are binomial about the exact p-value. Enumerating instead passes too."""
    vector = next(each for each in all_vectors() if each.id == f"vector.permutation.{source}")
    fields = {**vector.request, "op": "permutation", "n_resamples": _RESAMPLES}
    request = session.request(name, 0, **fields)
    reply = session.ask(request, risky=True)
    if "p_value" not in reply.fields:
        return Finding(name, SKIPPED, why_not(reply))
    given, step = reply.number("p_value"), traits.precision.step(1.0)
    sides = 2 if vector.request["alternative"] == "two-sided" else 1

    def could_be(exact: float) -> bool:
        # A doubled tail has the noise of one tail, doubled; that covers the other rule too.
        tail = min(1.0, exact / sides)
        least = _RESAMPLES - most_likely(_RESAMPLES, 1 - tail, RISK)
        most = most_likely(_RESAMPLES, tail, RISK) + 1
        return least / (_RESAMPLES + 1) - step <= given / sides <= most / _RESAMPLES + step

    if given <= 1 and any(could_be(_p_value(each)) for each in vector.right_replies):
        return Finding(name, PASSED, compared=True)
    faults = (fault for fault, each in vector.faults.items() if could_be(_p_value(each)))
    detail = f"p is {given:.4g}, and the exact p-value is {_p_value(vector.expected):.4g}"
    return Finding(name, FAILED, detail, next(faults, None), request)


def _p_value(figures: Figures) -> float:
    return cast(float, figures["p_value"])


def never_zero(session: Session, traits: Traits, name: str) -> Finding:
    """One arrangement in 10^11 is as extreme as these data, so 99 draws have no hit."""
    groups = {"a": list(range(100, 120)), "b": list(range(20)), "paired": False}
    request = session.request(
        name, 0, "permutation", **groups, statistic="mean", alternative="greater", n_resamples=_FEW
    )
    reply = session.ask(request, risky=True)
    if "p_value" not in reply.fields:
        return Finding(name, SKIPPED, why_not(reply))
    given = reply.number("p_value")
    # An engine may reach the exact p-value without listing the arrangements; and allow one hit.
    if 0 < given <= 2 / _FEW + traits.precision.step(0.01):
        return Finding(name, PASSED, compared=True)
    detail = f"p is {given:.4g}; with no hit in {_FEW} draws it is 1/{_FEW + 1}"
    return Finding(name, FAILED, detail, "p-no-plus-one" if given == 0 else None, request)


def null_imposed(session: Session, traits: Traits, name: str) -> Finding:
    """The limits are so wide that a shifted, a studentized and an inverted test all keep them."""
    sample = [100 + value for value in SMALL]
    limits = {0.0: (0.0, 0.02), sum(sample) / len(sample): (0.3, 0.7), 220.0: (0.95, 1.0)}
    for call, (null, (least, most)) in enumerate(limits.items()):
        fields = {"sample": sample, "statistic": "mean", "null": null, "alternative": "greater"}
        request = session.request(name, call, "bootstrap_test", **fields, n_resamples=2000)
        reply = session.ask(request, risky=True)
        if "p_value" not in reply.fields:
            return Finding(name, SKIPPED, why_not(reply))
        given = reply.number("p_value")
        if not least <= given <= most:
            detail = f"p is {given:.4g} for the null mean {null:g}, not from {least:g} to {most:g}"
            return Finding(
                name, FAILED, detail, "null-not-imposed" if 0.3 < given < 0.7 else None, request
            )
    return Finding(name, PASSED, compared=True)


CASES: dict[str, Callable[[Session, Traits, str], Finding]] = {
    **{
        f"test.permutation.{source}": partial(sampled_permutation, source)
        for source in ("ties", "capped", "less", "unequal", "unequal-two-sided", "paired")
    },
    "test.permutation.never-zero": never_zero,
    "test.bootstrap.null": null_imposed,
}
