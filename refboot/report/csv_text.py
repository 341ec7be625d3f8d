"""Columns as CSV that a spreadsheet opens safely and that reads back without loss."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import TextIO

from .document import printable

Columns = Mapping[str, Iterable[object]]


def write_csv(file: TextIO, columns: Columns) -> None:
    """Floats keep every digit. An undefined value, or the end of a short column, is empty."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(zip_longest(*(map(_cell, column) for column in columns.values())))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, str):
        text = printable(value)
        # A spreadsheet would run text that starts like a formula; the apostrophe marks it as text.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return value
