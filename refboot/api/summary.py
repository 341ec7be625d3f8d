"""Results read at one level: the intervals and p-values that a report or the JSON shows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..inference.intervals import SIDES, Interval, PValue
from ..numeric.errors import RefbootError, require_choice
from ..numeric.exact import to_probability
from ..report.document import Report, Reported
from ..report.records import record

if TYPE_CHECKING:
    from ..report.svg import Picture
    from .result import Result


@dataclass(frozen=True)
class Entry:
    result: Result
    intervals: Sequence[Interval]
    p_values: Sequence[PValue]  # one for each interval, if a null value was given
    quantiles: Sequence[tuple[float, float]]
    missing: Sequence[str]  # why an interval that is shown by default is not there

    @property
    def notes(self) -> list[str]:
        parts: list[Interval | PValue] = [*self.intervals, *self.p_values]
        own = (note for part in parts for note in part.notes)
        return list(dict.fromkeys([*self.result.notes, *own, *self.missing]))


@dataclass(frozen=True, repr=False)
class Summary(Reported):
    entries: Sequence[Entry]
    is_single: bool

    def report(self) -> Report:
        from .summary_report import summary_report

        return summary_report(self.entries)

    def with_histograms(self, report: Report) -> Report:
        from .pictures import histogram_block

        for entry in self.entries:
            report = report.with_block(histogram_block(entry))
        return report

    def plot(self) -> Picture:
        """SVG text: each distribution with its estimate and the ends of its first interval."""
        from .pictures import summary_picture

        return summary_picture(self.entries)

    def to_dict(self) -> dict[str, Any]:
        first = self.entries[0].result
        results = list(map(_fields, self.entries))
        return record(
            first.kind,
            **(results[0] if self.is_single else {"results": results}),
            settings=first.settings(),
            data=first.problem and first.problem.data,
        )


class Summarised(Reported):
    """One result or several, shown through a summary."""

    def summarised(self) -> tuple[Sequence[Result], bool]:
        """The results, and whether they are one that stands alone."""
        raise NotImplementedError

    def summary(
        self,
        level: float | Fraction = 0.95,
        methods: Sequence[str] = (),
        *,
        alternative: str = "two-sided",
        standard_error: object = None,
        null: float | Fraction | None = None,
        quantiles: Sequence[float | Fraction] = (),
    ) -> Summary:
        """Prints like a result and has `to_json`. With no `methods` it shows the default interval
        and BCa, or why they are missing; a method that is named and has no answer is an error."""
        to_probability(level)
        require_choice("alternative", alternative, SIDES)
        methods = [str(method).lower() for method in _listed(methods or ())]
        shares = _listed(quantiles)
        if standard_error is not None and "studentized" not in methods:
            raise RefbootError("a standard error is chosen only for the studentized interval")

        def entry(result: Result) -> Entry:
            intervals, p_values, missing = [], [], []
            for method in methods or result.usual_methods():
                errors = standard_error if method == "studentized" else None
                options: dict[str, Any] = {"alternative": alternative, "standard_error": errors}
                try:
                    intervals.append(result.interval(level, method, **options))
                except RefbootError as error:
                    if methods:
                        raise
                    missing.append(f"No {method} interval: {result.refusal(method) or error}.")
                    continue
                if null is not None:
                    p_values.append(result.p_value(null, method, **options))
            points = [result.distribution.quantile(share) for share in shares]
            return Entry(
                result, intervals, p_values, list(zip(map(float, shares), points)), missing
            )

        results, is_single = self.summarised()
        return Summary(list(map(entry, results)), is_single)

    def report(self) -> Report:
        return self.summary().report()

    def plot(self) -> Picture:
        """For another level or interval, use `summary(level, methods).plot()`."""
        return self.summary().plot()

    def to_dict(self) -> dict[str, Any]:
        return self.summary().to_dict()


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _fields(entry: Entry) -> dict[str, Any]:
    result = entry.result
    intervals = [vars(interval).copy() for interval in entry.intervals]
    for interval, p_value in zip(intervals, entry.p_values):
        interval.update(null=p_value.null, p_value=p_value.value)
    return {
        "name": result.name,
        "statistic": result.problem and result.problem.text,
        "estimate": result.estimate,
        "standard_error": result.standard_error,
        "bias": result.bias,
        "monte_carlo_error": result.monte_carlo_error,
        "exact_standard_error": result.exact_standard_error,
        "formula_standard_error": result.formula_standard_error,
        **result.own_figures(),
        "intervals": intervals,
        "quantiles": [{"share": share, "value": value} for share, value in entry.quantiles],
        "notes": entry.notes,
    }
