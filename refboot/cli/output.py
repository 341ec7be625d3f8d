"""Where a command's result goes: text or JSON to the terminal, a picture, a table of values."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TextIO

from ..numeric.errors import RefbootError
from ..report.document import Report
from ..report.records import to_json

if TYPE_CHECKING:
    from ..report.csv_text import Columns


def add_output_options(
    parser: argparse.ArgumentParser,
    plot: bool = False,
    table: bool = False,
    histogram: bool = False,
) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as JSON")
    if histogram:
        add("--histogram", action="store_true", help="draw the distribution in the terminal")
    if plot:
        add("--plot", type=_picture_path, metavar="FILE.svg", help="draw the result")
    if table:
        add("--output", type=_new_path, metavar="FILE.csv", help="save the values, one a row")


def emit(
    arguments: argparse.Namespace,
    report: Report,
    record: Mapping[str, Any],
    plot: Callable[[], str] | None = None,
    table: Callable[[], Columns] | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write the files that were asked for, then print the result. `notes` join both its forms."""
    if plot and arguments.plot:
        picture = plot()
        write_file(arguments.plot, lambda file: file.write(picture))
    if table and arguments.output:
        from ..report.csv_text import write_csv

        columns = table()
        write_file(arguments.output, lambda file: write_csv(file, columns))
    if notes:
        record = {**record, "notes": [*record.get("notes", ()), *notes]}
    print(to_json(record) if arguments.json else report.with_notes(notes).text())


def protect_input(arguments: argparse.Namespace, source: str) -> None:
    """Refuse to write over a file that is being read, under whatever name or link."""
    for option in ("plot", "output", "save"):
        target = getattr(arguments, option, None)
        with suppress(OSError):  # one of them does not exist, so they are not the same
            read = sys.stdin.fileno() if source == "-" else source
            if target and os.path.isfile(target) and os.path.samefile(read, target):
                raise RefbootError(f"--{option} {target} is the input file; choose another name")


def write_file(path: str, write: Callable[[TextIO], object]) -> None:
    try:
        with open(path, "w", encoding="utf-8", newline="") as file:
            write(file)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RefbootError(f"cannot write {path}: {error.strerror}") from None


def _new_path(path: str) -> str:
    """Catch a slip before the work is done, not after."""
    if path in ("", "-") or os.path.isdir(path):
        raise argparse.ArgumentTypeError("give the name of a file")
    folder = os.path.dirname(path)
    if folder and not os.path.isdir(folder):
        raise argparse.ArgumentTypeError(f"there is no folder {folder!r}")
    return path


def _picture_path(path: str) -> str:
    if not path.lower().endswith(".svg"):
        raise argparse.ArgumentTypeError("pictures are SVG; give a name that ends in .svg")
    return _new_path(path)
