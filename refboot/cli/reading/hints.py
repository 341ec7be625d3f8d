"""The options that settle how a file is read."""

from __future__ import annotations

import argparse
from typing import NamedTuple

ONE_COLUMN = "\x1f"  # a control character, and so a separator that splits no line
SEPARATORS = {
    "tab": "\t",
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "none": ONE_COLUMN,
    "space": " ",
}
DECIMAL_MARKS = {"point": ".", "comma": ","}


class Hints(NamedTuple):
    """What the user has said about a file. None leaves the matter to the file itself."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    percent: str | None = None
    labels: str | None = None
    header: bool | None = None
    lines: tuple[int, int | None] = (1, None)
    one_column: bool = False


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how the file is written (seldom needed)").add_argument
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--separator", choices=SEPARATORS, help="what stands between cells")
    add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark; the other groups thousands")
    add("--percent", choices=["ignore", "divide"], help="read 5%% as 5, or as 0.05")
    add("--labels", choices=["exact", "loose"], help="keep OJ and oj apart, or merge them")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first line is names")
    add("--lines", type=_span, default=(1, None), metavar="A:B", help="read only these lines")
    add("--one-column", action="store_true", help="read all the cells as one list of numbers")


def hints_from(arguments: argparse.Namespace) -> Hints:
    return Hints(*(getattr(arguments, name) for name in Hints._fields))


def _span(text: str) -> tuple[int, int | None]:
    first, colon, last = text.partition(":")
    if colon and all(part.isdecimal() and len(part) < 10 for part in (first or "1", last or "1")):
        start, stop = int(first or 1), int(last) if last else None
        if start >= 1 and (stop is None or stop >= start):
            return start, stop
    raise argparse.ArgumentTypeError("give the first and last line, such as 3:50, 3: or :50")
