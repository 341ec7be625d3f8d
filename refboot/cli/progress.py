"""How a command's long run is carried out: `--jobs`, and a progress line on a terminal."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any, TextIO

from ..numeric.errors import require_whole

MAX_JOBS = 61  # the most that a process pool takes on Windows

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 0.1


def add_execution_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=int,
        default=1,
        metavar="N",
        help="share a long run among N processes; the result is the same (default: 1)",
    )


@contextmanager
def execution(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The `executor` and `progress` arguments for the Python API. Print after leaving."""
    jobs = require_whole("--jobs", arguments.jobs, 1, MAX_JOBS)
    with ExitStack() as stack:
        line = None
        if sys.stderr.isatty():
            line = ProgressLine(sys.stderr)
            stack.callback(line.erase)
        executor = None
        if jobs > 1:
            from .workers import processes  # slow to import

            executor = stack.enter_context(processes(jobs))
        yield {"executor": executor, "progress": line}


class ProgressLine:
    """One line, rewritten in place. A run that ends within half a second shows nothing."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._began = monotonic()
        self._due = self._began + _QUIET_SECONDS
        self._width = 0

    def __call__(self, done: int, total: int) -> None:
        now = monotonic()
        if now >= self._due and done:
            self._due = now + _SECONDS_BETWEEN_LINES
            left = (now - self._began) * (total - done) / done
            self._write(f"{done:,} of {total:,} ({100 * done // total}%), about {left:.0f} s left")

    def erase(self) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        self._terminal.write(f"\r{text.ljust(self._width)}\r")
        self._terminal.flush()
        self._width = len(text)
