"""The panels that pictures are made of. `svg.picture(title, panels)` stacks them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..numeric.distribution import Distribution
from ..numeric.exact import Number
from . import svg
from .document import figure
from .histogram import Bins, choose_bins
from .svg import BLUE, BOTTOM, INK, LEFT, ORANGE, PALE, RIGHT, TOP, Axis

_BARS = 70
_LABEL_ROWS = 3


class Band(NamedTuple):
    """A fitted curve and the band round it, at ascending x."""

    name: str
    x: Sequence[float]
    fitted: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


def distribution_panel(
    name: str,
    distribution: Distribution,
    caption: str,
    marks: Mapping[str, float],
    limits: Mapping[str, float],
    exact: Distribution | None = None,
) -> str:
    """A histogram, with solid lines at `marks`, dashed ones at `limits`, and `exact` over it."""
    bins = choose_bins(distribution, min(_BARS, 8 + math.isqrt(distribution.total)))
    below, *shares, above = bins.shares(distribution)
    outline = bins.shares(exact)[1:-1] if exact else []
    edges = [edge - bins.spacing / 2 for edge in bins.edges]  # centres a bar on its values
    if not distribution.variance:
        edges = [distribution.mean + side * bins.width / 2 for side in (-1, 1)]
    x = _axis_with(edges, [*marks.values(), *limits.values()], not distribution.variance)
    y = Axis(Fraction(0), Fraction(max(shares + outline)) * 105, BOTTOM, TOP)
    pixels = list(map(x.pixel, edges))
    parts = [svg.frame(svg.even_ticks(x), y, name, _share_name(bins))]
    for left, right, share in zip(pixels, pixels[1:], shares):
        top, gap = y.pixel(100 * share), min(0.5, (right - left) / 8)
        size = {"width": right - left - 2 * gap, "height": BOTTOM - top}
        parts += [svg.element("rect", x=left + gap, y=top, fill=PALE, **size)] if share else []
    entries = [(PALE, caption + _beyond(below + above))]
    if exact:
        levels = (y.pixel(100 * share) for share in outline)
        steps = zip(zip(pixels, pixels[1:]), levels)
        parts.append(svg.path([(side, level) for sides, level in steps for side in sides], BLUE))
        entries.append((BLUE, "exact bootstrap"))
    return "".join([*parts, _marks(x, marks, limits, distribution.sd), svg.legend(entries)])


def growth_panel(counts: Sequence[int], errors: Sequence[float], exact: float | None) -> str:
    """The standard error of the first B replicates against B, on a logarithmic axis."""
    logarithms = list(map(math.log10, counts))
    x = svg.axis_over(logarithms, LEFT, RIGHT)
    y = svg.axis_over([*errors, *([] if exact is None else [exact])], BOTTOM, TOP - 30)
    multiples = (1, 2, 5) if counts[-1] < 10**5 else (1,)
    round_counts = (multiple * 10**power for power in range(10) for multiple in multiples)
    shown = [count for count in round_counts if counts[0] <= count <= counts[-1]] or counts[-1:]
    ticks = [(x.pixel(math.log10(count)), f"{count:,}") for count in shown]
    parts = [
        svg.frame(ticks, y, "resamples, B", "standard error"),
        svg.path(zip(x.pixels(logarithms), y.pixels(errors)), INK),
    ]
    entries = [(INK, f"standard error of the first B, ending at {figure(errors[-1])}")]
    if exact is not None:
        parts.append(svg.line(LEFT, y.pixel(exact), RIGHT, y.pixel(exact), BLUE, stroke_width=1.5))
        entries.append((BLUE, f"exact {figure(exact)}"))
    return "".join([*parts, svg.legend(entries)])


def fit_panel(
    x_name: str, y_name: str, xs: Sequence[float], ys: Sequence[float], band: Band
) -> str:
    """The data, the fitted curve and its band. With several predictors, x is the fitted value."""
    x = svg.axis_over([min(xs), max(xs), *band.x], LEFT, RIGHT)
    y = svg.axis_over([min(ys), max(ys), *band.low, *band.high], BOTTOM, TOP - 30)
    across = x.pixels(band.x)
    rim = [*zip(across, y.pixels(band.low)), *reversed(list(zip(across, y.pixels(band.high))))]
    return "".join(
        [
            svg.frame(svg.even_ticks(x), y, x_name, y_name),
            svg.element("g", svg.path(rim, "none", PALE), fill_opacity="0.7"),
            svg.path(zip(across, y.pixels(band.fitted)), BLUE),
            svg.dots(x.pixels(xs), y.pixels(ys)),
            svg.legend([(INK, "data"), (BLUE, "fit"), (PALE, band.name)]),
        ]
    )


def residual_panel(x_name: str, xs: Sequence[float], residuals: Sequence[float]) -> str:
    largest = max(map(abs, residuals))
    x = svg.axis_over([min(xs), max(xs)], LEFT, RIGHT)
    y = svg.axis_over([-largest, largest], BOTTOM, TOP - 30)
    return "".join(
        [
            svg.frame(svg.even_ticks(x), y, x_name, "residual"),
            svg.line(LEFT, y.pixel(0.0), RIGHT, y.pixel(0.0), BLUE, stroke_width=1.5),
            svg.dots(x.pixels(xs), y.pixels(residuals)),
            svg.legend([(INK, "observed less fitted")]),
        ]
    )


def _axis_with(edges: Sequence[Fraction], marks: Sequence[float], single: bool) -> Axis:
    """The bars, and the marks that are near enough to leave the bars some room."""
    reach = (edges[-1] - edges[0]) * (20 if single else 2)
    low, high = edges[0] - reach, edges[-1] + reach
    near: list[Number] = [mark for mark in marks if low <= mark <= high]
    return svg.axis_over([low, high] if single else [edges[0], edges[-1], *near], LEFT, RIGHT)


def _share_name(bins: Bins) -> str:
    return "per cent at each value" if bins.spacing == bins.width else "per cent in each bin"


def _beyond(share: float) -> str:
    return f" ({100 * share:.2g}% lie beyond the bars)" if share >= 0.001 else ""


def _marks(x: Axis, marks: Mapping[str, float], limits: Mapping[str, float], spread: float) -> str:
    """Labelled lines. A label moves up a row where it would run into its neighbour."""
    rows = [-math.inf] * _LABEL_ROWS  # where the last label of each row ends
    lines, labels = [], []
    for name, value in sorted([*marks.items(), *limits.items()], key=lambda mark: mark[1]):
        label = f"{name} {figure(value, spread)}"
        colour, dashes = (ORANGE, "5 3") if name in limits else (INK, "none")
        if x.low <= value <= x.high:
            across = x.pixel(value)
            style = {"stroke_width": 1.5, "stroke_dasharray": dashes}
            lines.append(svg.line(across, TOP - 2, across, BOTTOM, colour, **style))
        else:
            across, label = (LEFT, f"< {label}") if value < x.low else (RIGHT, f"{label} >")
        middle, half = svg.centred(across, label), svg.LETTER * len(label) / 2
        free = (row for row, end in enumerate(rows) if end < middle - half)
        row = next(free, rows.index(min(rows)))
        rows[row] = middle + half
        labels.append(
            svg.text(middle, TOP - 6 - 13 * row, label, text_anchor="middle", fill=colour)
        )
    return "".join(lines + labels)
