"""From a path to numbered rows of cells."""

from __future__ import annotations

import csv
import operator
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

from ...numeric.errors import OutOfReach, RefbootError

MAX_CHARACTERS = 200_000_000
MAX_LINES = 10_000_000

# A code fence, or the rule under the header of a Markdown table.
_MARKDOWN = r"(?m)^(?:```.*|(?=.*---)(?=.*\|)[-:| ]+)$"


class Row(NamedTuple):
    line: int
    cells: list[str]


def describe(path: str) -> str:
    return "standard input" if path == "-" else path


def read_text(path: str, encoding: str = "utf-8") -> str:
    """The text of a file, or of standard input for "-", with every line end made "\\n"."""
    name = describe(path)
    try:
        target = sys.stdin.fileno() if path == "-" else path
        with open(target, encoding=encoding, closefd=path != "-") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise RefbootError(f"cannot read {name}: {error.strerror or error}") from None
    except LookupError:
        raise RefbootError(f"--encoding {encoding} is not a text encoding") from None
    except UnicodeError:
        raise _not_text(name, encoding) from None
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise OutOfReach(
            f"{name} is past the limit of {MAX_CHARACTERS:,} characters or {MAX_LINES:,} lines; "
            "keep only the columns and rows that are needed"
        )
    if "\0" in text[:2]:
        raise _not_text(name, encoding)
    return text.removeprefix("\ufeff").replace("\0", "\ufffd")


def _not_text(name: str, encoding: str) -> RefbootError:
    return RefbootError(
        f"{name} is not {encoding} text; name its encoding, such as --encoding cp1252 or "
        "--encoding utf-16, or if it is a workbook, save it as CSV"
    )


def without_markdown(text: str) -> str:
    return re.sub(_MARKDOWN, "", text) if "```" in text or "---" in text else text


def split_rows(lines: Sequence[str], first: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, from line `first` on, each with the line that it starts on.

    A lone `""` is a row: it is how a missing value is written in a file of one column.
    """
    rest: Iterator[str] = islice(lines, first - 1, None)
    if separator == " ":
        rest = (" ".join(line.split()) for line in rest)
    # The extra line comes back as an empty row, unless an open quotation mark swallows it.
    ended = map(operator.add, chain(rest, [""]), repeat("\n"))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    line = first
    cells: list[str] = []
    try:
        for cells in reader:
            start, line = line, first + reader.line_num
            if any(map(str.strip, cells)) or (cells == [""] and '"' in lines[start - 1]):
                yield start, cells
    except csv.Error:
        raise RefbootError(
            f"line {line}: a cell is longer than {csv.field_size_limit():,} characters; look for "
            "a quotation mark that is never closed, or give --separator"
        ) from None
    if cells:
        raise RefbootError(f"line {start}: a quotation mark is never closed; close or remove it")
