"""How a command's long run is carried out: `--jobs`, and a progress line on a terminal."""

from __future__ import annotations

import argparse
import atexit
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO

from ..numeric.errors import require_whole

if TYPE_CHECKING:
    from concurrent.futures import Executor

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
        executor = stack.enter_context(_processes(jobs)) if jobs > 1 else None
        yield {"executor": executor, "progress": line}


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    """A pool whose workers leave Ctrl-C to this process, and are stopped if the run is."""
    # Imported here because they would add a fifth to the start-up time of every command.
    import multiprocessing
    import signal
    from concurrent.futures import ProcessPoolExecutor

    others = multiprocessing.active_children()
    ignoring = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(jobs, initializer=signal.signal, initargs=ignoring)
    try:
        yield pool
    except BaseException:
        # The pool's own thread must drop the cancelled chunks before it sees the workers die, or
        # it prints a traceback. It can do that only while the pool is still referred to.
        pool.shutdown(wait=False, cancel_futures=True)
        atexit.register(pool.shutdown)
        for worker in set(multiprocessing.active_children()).difference(others):
            worker.terminate()
        raise
    pool.shutdown()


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
        self._terminal.write(f"\r{text:{self._width}}\r")
        self._terminal.flush()
        self._width = len(text)
