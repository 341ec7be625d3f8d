"""The known mistakes that would give a figure which does not fit.

Each is tried by undoing it, or by making it in the reference, and judging the figure again.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from ..numeric.errors import RefbootError
from ..numeric.special import normal_quantile, student_quantile
from ..report.document import figure, percent
from .allowed import Trial
from .basis import Basis, midpoint
from .claims import ENDS, Claim
from .judging import USUAL_COUNT, Judgement, judge, judge_figure, meets
from .printed import Printed
from .replaying import USUAL_COUNTS

_LEVELS = tuple(Fraction(level, 100) for level in (90, 95, 99, 80, 68))
_MOST = 2  # explanations for one figure
_LEAST_DEGREES = 7


@dataclass(frozen=True)
class Suspect:
    """A figure that does not fit, or both ends of an interval, under the best reading."""

    names: Sequence[str]
    claim: Claim
    judgement: Judgement
    risk: float
    mistaken: Callable[[], Iterator[tuple[str, Basis]]]  # the data under mistaken designs

    @property
    def basis(self) -> Basis:
        return self.judgement.basis

    @property
    def figures(self) -> dict[str, Printed]:
        return {name: self.claim.figures[name] for name in self.names}

    def reading_that_fits(self, claim: Claim, basis: Basis) -> str | None:
        """The method ("" if there is none) under which the claim's figures all fit."""
        with suppress(RefbootError):  # a mistaken design may leave the statistic undefined
            checks = judge(claim, [basis], self.risk, is_thorough=False)[0].checks.values()
            if checks and all(check.fits for check in checks):
                return next(iter(checks)).reading
        return None

    def could_be(self, name: str, printed: Printed) -> bool:
        return judge_figure(name, printed, self.basis, self.claim, self.risk).fits


def explain(suspect: Suspect) -> list[str]:
    found: list[str] = []
    for mistakes in (_percentages, _scales, _locations, _intervals, _signs, _designs):
        if not found or mistakes is _designs:  # a simple slip is likelier than one like it
            found += mistakes(suspect)
    return found[:_MOST] or list(_far_centre(suspect))


def _percentages(suspect: Suspect) -> Iterator[str]:
    if suspect.basis.estimate().missing or not 0 < abs(suspect.basis.centre) <= 1:
        return
    shares = {name: one.times(1 / 100) for name, one in suspect.figures.items()}
    if suspect.reading_that_fits(replace(suspect.claim, figures=shares), suspect.basis) is not None:
        yield "It fits as a percentage, and may well be right: give it as a share, 0.28 for 28%."


def _scales(suspect: Suspect) -> Iterator[str]:
    """Mistakes in a standard error, or in the one that an interval's width implies."""
    name, basis = suspect.names[0], suspect.basis
    ideal = figure(basis.spread)
    if name == "population_sd":
        printed = suspect.figures[name]
        if suspect.could_be("standard_error", printed):
            sd = basis.population_sds()[0].reference
            actual = "" if sd is None else f" The sd of the data is {figure(sd)}."
            yield (
                f"It fits the standard error ({ideal}), which is the spread of the estimate, not "
                f"of the population: standard error and sd confused.{actual}"
            )
        elif suspect.could_be(name, _root(printed)):
            yield "It fits the variance of the data, not their sd."
        return
    scale = suspect.figures.get("standard_error") or _implied_error(suspect)
    is_known = math.isfinite(basis.standard_error(Trial(USUAL_COUNT, suspect.risk)).high)
    if scale is None or not 0 < scale.width <= scale.value * 1.01 or not is_known:
        return  # a figure of one digit, or one without a range, would fit too many mistakes
    subject = "It" if name == "standard_error" else "The width"
    stated = basis.count or suspect.claim.n_resamples
    for count in [stated] if stated else USUAL_COUNTS:
        if suspect.could_be("standard_error", scale.times(math.sqrt(count))):
            yield (
                f"{subject} fits the sd of the replicates divided by sqrt(B), with B = {count:,}. "
                "That is the error in the mean of the replicates; the standard error is their sd "
                f"itself ({ideal}), {math.sqrt(count):.3g} times as much."
            )
            break
    if suspect.could_be("population_sd", scale):
        yield (
            f"{subject} fits the sd of the data in place of the standard error ({ideal}): "
            "standard error and sd confused."
        )
    if basis.rows and suspect.could_be("standard_error", scale.times(math.sqrt(basis.rows))):
        yield f"{subject} fits the standard error ({ideal}) divided by sqrt(n) once more."
    if name == "standard_error":
        yield from _other_spreads(suspect, scale)


def _other_spreads(suspect: Suspect, printed: Printed) -> Iterator[str]:
    level, formula = suspect.claim.level, suspect.basis.formula_error
    z = -normal_quantile(suspect.claim.tail("two-sided"))
    if formula and meets(printed, formula, formula, 0.0) and printed.width < formula / 10:
        yield f"It is the textbook standard error ({figure(formula)}), not the bootstrap's."
    elif suspect.could_be("standard_error", _root(printed)):
        yield "It fits the variance of the replicates, not their sd."
    elif suspect.could_be("standard_error", printed.times(1 / z)):
        yield f"It fits the half-width of a {percent(level)} interval, not the standard error."


def _root(printed: Printed) -> Printed:
    value, low, high = (
        math.sqrt(max(0.0, at)) for at in (printed.value, printed.low, printed.high)
    )
    return replace(printed, value=value, low=low, high=high)


def _implied_error(suspect: Suspect) -> Printed | None:
    """Half the width, over z or over Student's t."""
    if set(suspect.names) != set(ENDS):
        return None
    low, high = suspect.figures["low"], suspect.figures["high"]
    tail, basis = suspect.claim.tail("two-sided"), suspect.basis
    degrees = max(_LEAST_DEGREES, min(basis.rows or 10**6, basis.count or 10**6) - 1)
    z, t = -2 * normal_quantile(tail), -2 * student_quantile(tail, degrees)
    # A skewed interval is a few per cent narrower or wider than a normal one.
    least, most = 0.97 * (high.low - low.high) / t, 1.03 * (high.high - low.low) / z
    return Printed("", (high.value - low.value) / z, least, most)


def _locations(suspect: Suspect) -> Iterator[str]:
    name = suspect.names[0]
    printed, allowed = suspect.figures[name], suspect.judgement.checks[name].allowed
    if name in ("estimate", "population_sd") and allowed.reference is not None:
        cut = printed.value + math.copysign(printed.width, printed.value)
        if min(printed.value, cut) <= allowed.reference <= max(printed.value, cut):
            yield f"It is {figure(allowed.reference, printed.width)} cut short, not rounded."
            return
    if name in ("estimate", "bias") and suspect.could_be("replicate_mean", printed):
        yield f"It fits the mean of the replicates, not the {name}."


def _intervals(suspect: Suspect) -> Iterator[str]:
    if not ENDS.keys() & set(suspect.names):
        return
    claim = replace(suspect.claim, figures=suspect.figures)
    for level in _LEVELS:
        reading = level != claim.level and suspect.reading_that_fits(
            replace(claim, level=level), suspect.basis
        )
        if reading:
            yield f"It fits the {percent(level)} {reading} interval, not {percent(claim.level)}."
            break
    if claim.method or claim.like:
        reading = suspect.reading_that_fits(replace(claim, method=None, like=None), suspect.basis)
        if reading:
            yield f"It fits another method: the {percent(claim.level)} {reading} interval."


def _signs(suspect: Suspect) -> Iterator[str]:
    if suspect.names[0] in ("standard_error", "population_sd"):
        return
    opposite: Mapping[str, str] = {"low": "high", "high": "low"}
    figures = {opposite.get(name, name): one.times(-1) for name, one in suspect.figures.items()}
    claim = replace(suspect.claim, figures=figures, alternative=None)
    if suspect.reading_that_fits(claim, suspect.basis) is None:
        return
    if suspect.names[0] == "bias":
        yield "It fits with the opposite sign; the bias is the replicates' mean less the estimate."
    elif suspect.basis.has_groups:
        yield "It fits with the opposite sign, as if the groups were swapped."
    else:
        yield "It fits with the opposite sign."


def _designs(suspect: Suspect) -> Iterator[str]:
    claim = replace(suspect.claim, figures=suspect.figures)
    if suspect.names[0] != "population_sd":
        for mistake, basis in suspect.mistaken():
            if suspect.reading_that_fits(claim, basis) is not None:
                yield mistake


def _far_centre(suspect: Suspect) -> Iterator[str]:
    """No one mistake, but it says how far off a centre is."""
    name, basis = suspect.names[0], suspect.basis
    check = suspect.judgement.checks[name]
    allowed = check.allowed
    if name == "replicate_mean" and allowed.reference is not None and basis.spread:
        away = abs(check.printed.value - allowed.reference)
        reach = max(allowed.high - allowed.reference, allowed.reference - allowed.low)
        single = " One replicate can stray so far, but not their mean." * (away < 3 * basis.spread)
        yield (
            f"The mean of {check.count:,} replicates must lie within {reach:.2g} of "
            f"{figure(allowed.reference, basis.scale)}, and this is {away:.3g} away.{single}"
        )
    elif set(suspect.names) == set(ENDS) and not basis.estimate().missing:
        low, high = suspect.figures["low"], suspect.figures["high"]
        if not low.low <= basis.centre <= high.high:
            middle = figure(midpoint(suspect.figures), basis.spread)
            yield (
                f"The interval is centred on {middle} and leaves out the estimate, "
                f"{figure(basis.centre, basis.spread)}."
            )
