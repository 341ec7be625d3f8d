"""Whether the conclusion that people draw from a figure hangs on a mistake, or on the seed."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..inference.intervals import require_resolved
from ..numeric.errors import RefbootError
from ..numeric.special import normal_cdf, normal_quantile
from ..report.document import percent
from .allowed import Allowed
from .claims import ENDS, Claim
from .judging import INCONSISTENT, Check, Checks, Judgement

_NOTABLE = 0.005  # the share of seeds that must disagree for luck to be worth a note


def interval_notes(claim: Claim, judgement: Judgement) -> Iterator[str]:
    count = judgement.basis.count or claim.n_resamples
    if claim.ends and claim.method not in ("normal", "t"):
        try:
            require_resolved(count, claim.tail(claim.alternatives[0]))
        except RefbootError as error:
            yield f"{error}."
    null = "zero" if claim.null == 0 else f"{claim.null:.15g}"
    if claim.ends:
        yield from _by_ends(claim, judgement, null)
    else:
        yield from _by_standard_error(claim, judgement, null)


def _by_ends(claim: Claim, judgement: Judgement, null: str) -> Iterator[str]:
    checks = {name: judgement.checks[name] for name in claim.ends}
    # An end printed as 0.00 may lie on either side; it is read as leaving zero in.
    is_excluded = any(
        ENDS[name] * (claim.null - check.printed.value) > 0 for name, check in checks.items()
    )
    ranges = _honest_ends(checks, judgement)
    shares = [_share_beyond(allowed, claim.null, ENDS[name]) for name, allowed in ranges.items()]
    known = [share for share in shares if share is not None]
    if not known:
        return
    share = min(1.0, sum(known))
    disagreeing = 1 - share if is_excluded else share
    reported, other = ("excludes", "includes") if is_excluded else ("includes", "excludes")
    is_wrong = any(check.verdict == INCONSISTENT for check in checks.values())
    if disagreeing > 1 - _NOTABLE and is_wrong:
        yield (
            f"The reported interval {reported} {null} only because of the mistake: a correct one "
            f"{other} {null}."
        )
    elif disagreeing >= _NOTABLE:
        yield (
            f"Whether the interval excludes {null} depends on the luck of the seed: the reported "
            f"one {reported} it, and {_how_often(disagreeing)} a correct one {other} it."
        )


def _honest_ends(checks: Checks, judgement: Judgement) -> dict[str, Allowed]:
    """Those of the chosen method or, if that could not be worked, of the first that could."""
    for choice in (checks, *judgement.methods.values()):
        if all(check.allowed.reference is not None for check in choice.values()):
            return {name: check.allowed for name, check in choice.items()}
    return {}


def _share_beyond(allowed: Allowed, value: float, side: int) -> float | None:
    """The share of seeds for which the figure is above `value` (side -1) or below it (side 1)."""
    if allowed.reference is None:
        return None
    if allowed.luck is None:
        return float(side * (value - allowed.reference) > 0)
    if side < 0:
        return 1 - normal_cdf(allowed.luck.scores(-math.inf, value)[1])
    return normal_cdf(allowed.luck.scores(value, math.inf)[0])


def _by_standard_error(claim: Claim, judgement: Judgement, null: str) -> Iterator[str]:
    check, basis = judgement.checks.get("standard_error"), judgement.basis
    if check is None or basis.estimate().missing:
        return
    z = -normal_quantile(claim.tail("two-sided"))
    critical = abs(basis.centre - claim.null) / z
    share, is_excluded = _share_beyond(check.allowed, critical, 1), check.printed.value < critical
    if share is None:
        return
    disagreeing = 1 - share if is_excluded else share
    reported, other = ("excludes", "includes") if is_excluded else ("includes", "excludes")
    fact = f"With this standard error the {percent(claim.level)} normal interval {reported} {null}"
    if disagreeing > 1 - _NOTABLE and check.verdict == INCONSISTENT:
        yield f"{fact} only because of the mistake: with a correct one it {other} {null}."
    elif disagreeing >= _NOTABLE:
        often = _how_often(disagreeing)
        yield f"{fact}, but that depends on the luck of the seed: {often} it {other} it."


def p_value_notes(claim: Claim, check: Check) -> Iterator[str]:
    threshold = float(1 - claim.level)
    printed, share = check.printed, _share_beyond(check.allowed, threshold, 1)
    if share is None or (printed.is_bound and printed.low < threshold < printed.high):
        return
    is_below = printed.high <= threshold if printed.is_bound else printed.value < threshold
    disagreeing = 1 - share if is_below else share
    reported, other = ("below", "above") if is_below else ("above", "below")
    if disagreeing > 1 - _NOTABLE and check.verdict == INCONSISTENT:
        yield (
            f"The p-value is {reported} {threshold:g} only because of the mistake: a correct one "
            f"is {other} it."
        )
    elif disagreeing >= _NOTABLE and check.allowed.luck:
        yield (
            f"Whether the p-value is below {threshold:g} depends on the luck of the seed: "
            f"{_how_often(disagreeing)} it is {other}."
        )


def _how_often(share: float) -> str:
    return f"for about {min(99, max(1, round(100 * share)))} in 100 seeds"
