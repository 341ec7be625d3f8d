"""SVG elements, and the framed panel with two axes in which every picture is drawn.

A picture has no scripts, links or ids, so it can stand inline in any page.
"""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..numeric.exact import Number
from .document import printable
from .scales import round_step, step_labels

WIDTH = 720
LEFT, RIGHT = 84, 690
TOP, BOTTOM = 64, 264  # of a panel's frame, within the panel
PANEL_HEIGHT = 316
LETTER = 7.6  # a generous width for one letter of 12-point text

# These stay distinct for colour-blind readers.
INK, GRID, BLUE, PALE, ORANGE = "#222222", "#e6e6e6", "#0b62a4", "#a9cbe6", "#c8500a"

_TITLE_HEIGHT = 34
_LONGEST = 88  # letters across the picture


class Picture(str):
    """SVG text that shows itself in Jupyter."""

    def _repr_svg_(self) -> str:
        return str(self)


class Axis(NamedTuple):
    """Values from `low` to `high`, laid from pixel `start` to pixel `end`."""

    low: Fraction
    high: Fraction
    start: int
    end: int

    def pixel(self, value: Number) -> float:
        return self.start + (self.end - self.start) * float(
            (Fraction(value) - self.low) / (self.high - self.low)
        )

    def pixels(self, values: Sequence[float]) -> list[float]:
        """The same for many floats, by interpolating between the least and the greatest."""
        least, most = min(values), max(values)
        first, last = self.pixel(least), self.pixel(most)
        half = most / 2 - least / 2 or 1.0  # halves, since the span itself may be no float
        return [first + (last - first) * ((value / 2 - least / 2) / half) for value in values]

    def ticks(self, count: int) -> list[tuple[Fraction, str]]:
        step = round_step((self.high - self.low) / count)
        places = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        values = [place * step for place in places]
        return list(zip(values, step_labels(values, step)))


def axis_over(values: Iterable[Number], start: int, end: int) -> Axis:
    """An axis that holds the values with a little room to spare."""
    listed = list(values)
    low, high = Fraction(min(listed)), Fraction(max(listed))
    room = (high - low) / 25 or abs(low) / 10 or Fraction(1)
    return Axis(low - room, high + room, start, end)


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """Attributes are the drawing's own numbers and colours; users' text goes through `text`."""
    pairs = (
        f' {name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{''.join(pairs)}" + (f">{content}</{tag}>" if content else "/>")


def text(x: float, y: float, words: str, most: int = _LONGEST, **style: object) -> str:
    words = printable(words)
    words = words if len(words) <= most else words[: most - 3] + "..."
    return element("text", html.escape(words), x=x, y=y, **style)


def line(x1: float, y1: float, x2: float, y2: float, colour: str, **style: object) -> str:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **style)


def path(points: Iterable[tuple[float, float]], colour: str, fill: str = "none") -> str:
    joined = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return element("polyline", points=joined, stroke=colour, stroke_width=1.8, fill=fill)


def dots(xs: Sequence[float], ys: Sequence[float]) -> str:
    """Points that would cover one another are drawn once, so the file stays small."""
    grain, radius = (0.5, 3.2) if len(xs) <= 1000 else (3, 1.8)
    cells = dict.fromkeys((round(x / grain), round(y / grain)) for x, y in zip(xs, ys))
    circles = (element("circle", cx=x * grain, cy=y * grain, r=radius) for x, y in cells)
    return element("g", "".join(circles), fill=INK, fill_opacity="0.65")


def frame(x_ticks: Iterable[tuple[float, str]], y: Axis, x_name: str, y_name: str) -> str:
    """Grid, tick labels and the names of the axes. `x_ticks` holds pixels and labels."""
    parts = []
    y_ticks = y.ticks(5)
    crowded = max(len(label) for _, label in y_ticks) > 8  # long labels go inside the frame
    for value, label in y_ticks:
        level = y.pixel(value)
        parts.append(line(LEFT, level, RIGHT, level, GRID))
        if crowded:
            parts.append(text(LEFT - 40, level - 3, label))
        else:
            parts.append(text(LEFT - 6, level + 4, label, text_anchor="end"))
    for across, label in x_ticks:
        parts.append(line(across, BOTTOM, across, BOTTOM + 5, INK))
        parts.append(text(centred(across, label), BOTTOM + 19, label, text_anchor="middle"))
    upright = f"translate(18 {(TOP + BOTTOM) // 2}) rotate(-90)"
    return "".join(
        [
            *parts,
            line(LEFT, BOTTOM, RIGHT, BOTTOM, INK),
            text((LEFT + RIGHT) // 2, BOTTOM + 38, x_name, text_anchor="middle"),
            text(0, 0, y_name, 36, text_anchor="middle", transform=upright),
        ]
    )


def even_ticks(axis: Axis) -> list[tuple[float, str]]:
    """As many ticks as have room for their labels."""
    longest = max(len(label) for _, label in axis.ticks(10))
    count = max(3, min(10, int((RIGHT - LEFT) / (LETTER * (longest + 3)))))
    return [(axis.pixel(value), label) for value, label in axis.ticks(count)]


def centred(across: float, label: str) -> float:
    """Where to centre a label so that it stays in the picture."""
    half = LETTER * min(len(label), _LONGEST) / 2
    return max(half + 2, min(WIDTH - half - 2, across))


def legend(entries: Sequence[tuple[str, str]]) -> str:
    """A swatch and a name for each colour, in a row above the frame."""
    parts = []
    across: float = LEFT
    for colour, name in entries:
        parts.append(element("rect", x=across, y=7, width=14, height=6, fill=colour))
        parts.append(text(across + 19, 14, name, 60))
        across += 36 + LETTER * min(60, len(name))
    return "".join(parts)


def picture(title: str, panels: Sequence[str]) -> Picture:
    """The panels one above the other, under a title."""
    height = _TITLE_HEIGHT + PANEL_HEIGHT * len(panels)
    parts = [
        element("title", html.escape(printable(title))),
        element("rect", width=WIDTH, height=height, fill="white"),
        text(12, 22, title, 80, font_size=14, font_weight="bold"),
        *(
            element("g", panel, transform=f"translate(0 {_TITLE_HEIGHT + PANEL_HEIGHT * place})")
            for place, panel in enumerate(panels)
        ),
    ]
    size = {"width": WIDTH, "height": height, "viewBox": f"0 0 {WIDTH} {height}"}
    style = {"font_family": "sans-serif", "font_size": 12, "fill": INK}
    # The classes keep Jupyter from typesetting the text between two dollar signs.
    role = {"role": "img", "class": "tex2jax_ignore mathjax_ignore"}
    content = "\n" + "\n".join(parts) + "\n"
    root = element("svg", content, xmlns="http://www.w3.org/2000/svg", **size, **style, **role)
    # Plain ASCII survives whatever encoding the caller writes it in.
    return Picture(root.encode("ascii", "xmlcharrefreplace").decode() + "\n")
