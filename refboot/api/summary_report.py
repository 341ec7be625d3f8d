"""The tables in which a summary prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..report.document import Block, Grid, Paragraph, Report, figure, percent
from .summary import Entry

Row = dict[str, str]

_ERROR = "Simulation error"


def summary_report(entries: Sequence[Entry]) -> Report:
    first = entries[0].result
    tables = (
        [_figures(entry) for entry in entries],
        [row for entry in entries for row in _intervals(entry)],
        [row for entry in entries for row in _quantiles(entry)],
    )
    origins = dict.fromkeys(entry.result.provenance() for entry in entries)
    blocks: list[Block] = [_grid(rows) for rows in tables if rows]
    report = Report(first.title(), [*blocks, *map(Paragraph, origins)])
    return report.with_notes(merged_notes({entry.result.name: entry.notes for entry in entries}))


def merged_notes(notes: dict[str, Sequence[str]]) -> list[str]:
    """Each note once; it names its statistics unless it holds for all."""
    owners: dict[str, list[str]] = {}
    for name, own in notes.items():
        for note in own:
            owners.setdefault(note, []).append(name)
    return [
        note
        if len(names) == len(notes) or note.startswith(names[0])
        else f"{', '.join(names)}: {note}"
        for note, names in owners.items()
    ]


def _grid(rows: Sequence[Row]) -> Grid:
    """Columns that no row fills are left out."""
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    align = "".join("<" if name in ("Statistic", "Interval") else ">" for name in header)
    return Grid(header, [[row[name] for name in header] for row in rows], align)


def _figures(entry: Entry) -> Row:
    result = entry.result

    def shown(value: float | None) -> str:
        return "" if value is None else figure(value, result.standard_error)

    return {
        "Statistic": result.name,
        "Estimate": shown(result.estimate),
        "Bias": shown(result.bias),
        "Standard error": shown(result.standard_error),
        _ERROR: "" if result.is_exact else shown(result.monte_carlo_error),
        "Exact SE": "" if result.is_exact else shown(result.exact_standard_error),
        "Formula SE": shown(result.formula_standard_error),
    }


def _intervals(entry: Entry) -> Iterator[Row]:
    result, spread = entry.result, entry.result.standard_error
    null = f"p ({entry.p_values[0].null:.15g})" if entry.p_values else "p"
    for place, interval in enumerate(entry.intervals):
        errors = ", ".join(figure(error, spread) for error in interval.monte_carlo_errors)
        yield {
            "Statistic": result.name,
            "Interval": f"{percent(interval.level)} {interval.method}",
            "Low": figure(interval.low, spread),
            "High": figure(interval.high, spread),
            _ERROR: "" if result.is_exact or interval.method == "t" else errors,
            null: f"{entry.p_values[place]:.4g}" if entry.p_values else "",
        }


def _quantiles(entry: Entry) -> Iterator[Row]:
    for share, value in entry.quantiles:
        yield {
            "Statistic": entry.result.name,
            "Quantile": percent(share),
            "Value": figure(value, entry.result.standard_error),
        }
