"""The result of a permutation test."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..expressions.names import list_names
from ..inference.methods import tie_note
from ..numeric.distribution import Distribution, tally
from ..numeric.errors import RefbootError
from ..numeric.exact import Number, to_float
from ..numeric.vectors import Vector, defined_positions
from ..report.document import Block, Grid, Paragraph, Report, Reported, figure
from ..report.records import record
from ..resampling.permutation import Arrangements
from ..resampling.permutation_designs import Association, Groups
from ..resampling.permutation_ties import tolerance_of
from .fingerprints import describe_data
from .permutation_question import Question

if TYPE_CHECKING:
    from ..report.svg import Picture

_USUAL_LEVEL = Fraction(1, 20)
_NULLS = {
    "groups": "the groups {columns} come from one distribution",
    "pairs": "within each row, the values of {columns} could as well have come in any order",
    "signs": "each value of {columns} is as likely as its negative",
    "association": "{moved} is independent of {columns}",
}


class Counts(NamedTuple):
    """The arrangements whose statistic is below the observed one, tied with it, and above it."""

    below: int
    tied: int
    above: int


@dataclass(frozen=True, repr=False, eq=False)
class PermutationResult(Reported):
    question: Question
    arrangements: Arrangements
    exact_estimate: Number
    values: Vector  # one for each arrangement, in order, the undefined ones too
    alternative: str
    undefined: str
    engine: str

    def __post_init__(self) -> None:
        if self.n_undefined and (self.undefined == "refuse" or not len(self._defined)):
            way_out = 'use another statistic, or leave those out with undefined="drop"'
            if self.question.named in ("f", "t"):
                way_out = "use eta_squared, which is defined where there is no spread within groups"
            raise RefbootError(
                f"{self._undefined_fact}, which are neither more nor less extreme than the data; "
                f"{way_out}"
            )

    @property
    def name(self) -> str:
        return self.question.statistic.names[0]

    @property
    def estimate(self) -> float:
        """The statistic of the data as they stand."""
        return to_float(self.exact_estimate)

    @property
    def is_exact(self) -> bool:
        return self.arrangements.stream is None

    @property
    def rng(self) -> str | None:
        """Pass this as `rng=` to repeat the run; None if nothing was drawn."""
        return None if self.is_exact else str(self.arrangements.stream)

    @property
    def n_resamples(self) -> int:
        """How many arrangements were tried."""
        return len(self.values)

    @property
    def n_undefined(self) -> int:
        return len(self.values) - len(self._defined)

    @cached_property
    def _defined(self) -> Vector:
        positions = defined_positions(self.values)
        return self.values if len(positions) == len(self.values) else self.values.take(positions)

    @cached_property
    def replicates(self) -> tuple[float, ...]:
        """The statistic of each arrangement in order, less any that are undefined."""
        return tuple(self._defined.floats())

    @cached_property
    def distribution(self) -> Distribution:
        return tally(self._defined)

    @cached_property
    def tolerance(self) -> Fraction:
        """How near the estimate a value must be to count as tied with it; 0 if all is exact."""
        statistic, estimate = self.question.statistic, self.exact_estimate
        return tolerance_of(statistic, self.arrangements, estimate, self.values, self.distribution)

    @cached_property
    def counts(self) -> Counts:
        return self._counts(self.exact_estimate, self.tolerance)

    def _counts(self, value: Number, tolerance: Fraction) -> Counts:
        below, tied = self.distribution.split(value, tolerance)
        return Counts(below, tied, self.distribution.total - below - tied)

    def _p(self, counts: Counts, alternative: str) -> Fraction:
        """The data are one arrangement. An exact test has met it; a sampled one adds it."""
        own = 0 if self.is_exact else 1
        less, greater = (
            Fraction(beyond + counts.tied + own, sum(counts) + own)
            for beyond in (counts.below, counts.above)
        )
        two_sided = min(2 * less, 2 * greater, Fraction(1))
        return {"less": less, "greater": greater, "two-sided": two_sided}[alternative]

    @property
    def p_fraction(self) -> Fraction:
        return self._p(self.counts, self.alternative)

    @property
    def p_value(self) -> float:
        return float(self.p_fraction)

    @property
    def p_less(self) -> float:
        return float(self._p(self.counts, "less"))

    @property
    def p_greater(self) -> float:
        return float(self._p(self.counts, "greater"))

    @property
    def monte_carlo_error(self) -> float:
        """How much the p-value would vary from seed to seed: the binomial error of its tail."""
        if self.is_exact:
            return 0.0
        tail, times = self.p_value, 1
        if self.alternative == "two-sided":
            tail, times = min(self.p_less, self.p_greater), 2
        return times * math.sqrt(tail * (1 - tail) / self.distribution.total)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        notes = self.question.notes(self.alternative)
        if self.n_undefined:
            notes.append(f"{self._undefined_fact}; they were left out.")
        if self.tolerance:
            literal = self._p(self._counts(self.exact_estimate, Fraction(0)), self.alternative)
            effect = f"Without that, p would be {float(literal):.4g}."
            unchanged = literal == self.p_fraction
            notes.append(
                f"{tie_note(self.tolerance)} {'It did not change p.' if unchanged else effect}"
            )
        return (*notes, *self._resolution_notes())

    def _resolution_notes(self) -> list[str]:
        total = self.distribution.total
        if self.counts.tied == total:
            return ["Every arrangement gives the same value, so this test can show nothing."]
        extremes = [Counts(0, 0, total), Counts(total, 0, 0)]  # beyond all that were drawn
        if self.is_exact:
            ends = map(self.distribution.at_rank, (1, total))
            extremes = [self._counts(end, self.tolerance + _last_place(end)) for end in ends]
        least = min(self._p(counts, self.alternative) for counts in extremes)
        if least > _USUAL_LEVEL:
            way_out = "the data are too few or too tied" if self.is_exact else "take more resamples"
            return [f"No arrangement could give a p-value below {float(least):.4g}; {way_out}."]
        if not self.is_exact and least == self.p_fraction:
            return ["The p-value is the least that can be resolved; the true one may be smaller."]
        return []

    @property
    def _undefined_fact(self) -> str:
        return (
            f"{self.name} is undefined in {self.n_undefined:,} of the {self.n_resamples:,} "
            "arrangements"
        )

    @property
    def _moved(self) -> str | None:
        design = self.question.design
        return design.moved if isinstance(design, Association) else None

    @property
    def null_hypothesis(self) -> str:
        design = self.question.design
        names = [name for table in design.samples for name in table.names if name != self._moved]
        return _NULLS[design.name].format(columns=list_names(names), moved=repr(self._moved))

    def report(self) -> Report:
        spread = self.distribution.sd
        cells = {
            "Statistic": self.name,
            "Observed": figure(self.estimate, spread),
            **{side.title(): f"{count:,}" for side, count in self.counts._asdict().items()},
            "Alternative": self.alternative,
            "p-value": f"{self.p_value:.4g}",
            **({} if self.is_exact else {"Simulation error": f"{self.monte_carlo_error:.2g}"}),
        }
        blocks: list[Block] = [
            Grid(list(cells), [list(cells.values())]),
            Paragraph(f"Null hypothesis: {self.null_hypothesis}. {self._working()}"),
        ]
        return Report(self._title(), blocks).with_notes(self.notes)

    def _title(self) -> str:
        samples = self.question.design.samples
        sizes = [f"{len(table):,}" for table in samples]
        data = f"{sizes[0]} rows"
        if isinstance(self.question.design, Groups):
            data = f"{len(sizes):,} groups" if len(sizes) > 6 else f"groups of {' + '.join(sizes)}"
        return f"Permutation test of {data}, {self._caption}"

    @property
    def _caption(self) -> str:
        count = f"{self.n_resamples:,}"
        return f"all {count} arrangements" if self.is_exact else f"{count} random arrangements"

    def _working(self) -> str:
        below, tied, above = self.counts
        is_two_sided = self.alternative == "two-sided"
        hits = tied + {"less": below, "greater": above}.get(self.alternative, min(below, above))
        total = self.distribution.total
        share = f"{hits}/{total}" if self.is_exact else f"({hits} + 1)/({total} + 1)"
        rule = f"twice the smaller tail, {share}, and at most 1" if is_two_sided else share
        source = "" if self.is_exact else f" The stream {self.rng} repeats this run."
        return f"Ties count as extreme, and p is {rule}.{source}"

    def plot(self) -> Picture:
        from ..report.panels import distribution_panel
        from ..report.svg import picture

        marks = {"observed": self.estimate}
        panel = distribution_panel(self.name, self.distribution, self._caption, marks, {})
        return picture(f"Permutation test: p = {self.p_value:.4g} ({self.alternative})", [panel])

    def settings(self) -> dict[str, Any]:
        """The arguments of `permutation_test` that repeat this run."""
        return {
            "paired": not isinstance(self.question.design, Groups),
            "association": self._moved or False,
            "alternative": self.alternative,
            "exact": self.is_exact,
            "n_resamples": self.n_resamples,
            "rng": self.rng,
            "undefined": self.undefined,
            "engine": self.engine,
        }

    def to_dict(self) -> dict[str, Any]:
        return record(
            "permutation",
            name=self.name,
            statistic=self.question.text,
            design=self.question.design.name,
            null_hypothesis=self.null_hypothesis,
            estimate=self.estimate,
            p_value=self.p_value,
            p_fraction=self.p_fraction,
            p_less=self.p_less,
            p_greater=self.p_greater,
            monte_carlo_error=self.monte_carlo_error,
            counts=self.counts._asdict(),
            n_undefined=self.n_undefined,
            tolerance=to_float(self.tolerance),
            notes=self.notes,
            settings=self.settings(),
            data=describe_data(self.question.design.samples),
        )


def _last_place(value: Number) -> Fraction:
    """A distribution holds exact ratios as floats if they have no common denominator."""
    return Fraction(math.ulp(value) if isinstance(value, float) else 0)
