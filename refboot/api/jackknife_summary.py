"""Jackknife results at one level, as a table and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..numeric.exact import to_probability
from ..report.document import Grid, Report, Reported, figure, percent
from ..report.records import record
from .summary_report import merged_notes

if TYPE_CHECKING:
    from .jackknife import JackknifeResult


@dataclass(frozen=True, repr=False)
class JackknifeSummary(Reported):
    results: Sequence[JackknifeResult]
    is_single: bool
    level: float | Fraction

    def report(self) -> Report:
        level = percent(to_probability(self.level))
        ends = [f"{level} low", f"{level} high"]
        header = ["Statistic", "Estimate", "Bias", "Standard error", *ends]
        grid = Grid(header, list(map(self._row, self.results)))
        notes = merged_notes({result.name: result.notes for result in self.results})
        return Report(f"Jackknife of {self.results[0].problem}", [grid]).with_notes(notes)

    def _row(self, result: JackknifeResult) -> list[str]:
        spread = result.standard_error
        figures = (result.estimate, result.bias, spread, *result.interval(self.level))
        return [result.name, *(figure(value, spread) for value in figures)]

    def to_dict(self) -> dict[str, Any]:
        results, problem = list(map(self._fields, self.results)), self.results[0].problem
        fields = results[0] if self.is_single else {"results": results}
        return record("jackknife", **fields, settings=problem.settings(), data=problem.data)

    def _fields(self, result: JackknifeResult) -> dict[str, Any]:
        return {
            "name": result.name,
            "statistic": result.problem.text,
            "estimate": result.estimate,
            "standard_error": result.standard_error,
            "bias": result.bias,
            "intervals": [vars(result.interval(self.level))],
            "values": result.values,
            "pseudovalues": result.pseudovalues,
            "notes": result.notes,
        }


class Tabled(Reported):
    """One jackknife result or several, shown through the summary at the usual level."""

    def summary(self) -> JackknifeSummary:
        raise NotImplementedError

    def report(self) -> Report:
        return self.summary().report()

    def to_dict(self) -> dict[str, Any]:
        return self.summary().to_dict()
