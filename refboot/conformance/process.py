"""An adapter in another process: one line in, one line out, and never an endless wait.

Each pipe has its own thread, since a read or a write can block for as long as the adapter likes.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread
from typing import IO, Any

from ..numeric.errors import RefbootError, brief
from .protocol import Reply, Request, Runaway, Stopped, parse_line, read_reply

MAX_REPLY_BYTES = 32 * 2**20
_MOST_UNREAD_LINES = 2  # one more than a reply proves the point; the rest need not be stored
_LAST_WORDS = 400  # characters of standard error that are quoted
_GRACE_SECONDS = 1.0

_SURPLUS = (
    "the adapter printed more than one line for a request; "
    "send everything but replies to standard error"
)


class Process:
    """Starts the command at the first request, and again at the next one after `kill`."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._child: _Child | None = None

    def ask(self, request: Request) -> Reply:
        self._child = self._child or _Child(self._command)
        line = self._child.exchange(json.dumps(request), self._timeout)
        return read_reply(parse_line(line), request)

    def finish(self) -> None:
        """End the input. A line that is left over means that the replies were out of step."""
        if self._child and self._child.last_line():
            raise Stopped(_SURPLUS)

    def kill(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None


class _Child:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            # Its own session lets a wrapper script be stopped along with what it started.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise RefbootError(
                f"cannot start the adapter {brief(command[0])}: {reason}; give the program and "
                "each argument as separate words, as in: python3 adapter.py"
            ) from None
        self._requests: Queue[bytes] = Queue()
        self._lines: Queue[bytes] = Queue()  # b"" marks the end
        self._complaints = b""
        _background(self._write, self._process.stdin)
        _background(self._read, self._process.stdout)
        self._listener = _background(self._listen, self._process.stderr)

    def exchange(self, request: str, timeout: float) -> bytes:
        unasked = not self._lines.empty()
        self._requests.put(request.encode() + b"\n")
        try:
            line = self._lines.get(timeout=timeout)
        except Empty:
            raise Runaway(
                f"the adapter gave no reply in {timeout:g} s; end each reply with a newline and "
                f"flush it, or allow more with --timeout{self._last_words()}"
            ) from None
        if not line:
            raise Stopped(f"the adapter {self._ending()} before it replied{self._last_words()}")
        if len(line) > MAX_REPLY_BYTES:
            raise Runaway(
                f"the adapter flooded its output: a line passed {MAX_REPLY_BYTES >> 20} MiB"
            )
        if unasked:
            parse_line(line)  # quotes the line if it is noise
            raise Stopped(_SURPLUS)
        return line

    def last_line(self) -> bytes:
        self._requests.put(b"")
        try:
            return self._lines.get(timeout=_GRACE_SECONDS)
        except Empty:
            return b""

    def kill(self) -> None:
        with suppress(OSError):  # it has ended already
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._requests.put(b"")
        self._process.wait()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # a broken pipe shows as the end of the output
            for request in iter(self._requests.get, b""):
                pipe.write(request)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_REPLY_BYTES + 1):
                wanted = len(line) > MAX_REPLY_BYTES or not line.isspace()
                if wanted and self._lines.qsize() < _MOST_UNREAD_LINES:
                    self._lines.put(line)
        self._lines.put(b"")

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            while text := os.read(pipe.fileno(), 2**16):
                self._complaints = (self._complaints + text)[-4 * _LAST_WORDS :]

    def _ending(self) -> str:
        try:
            status = self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._listener.join(_GRACE_SECONDS)
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def _last_words(self) -> str:
        text = " ".join(self._complaints.decode("utf-8", "replace").split())
        return f". Its standard error ends: {text[-_LAST_WORDS:]}" if text else ""


def _background(work: Callable[[Any], None], pipe: IO[bytes] | None) -> Thread:
    thread = Thread(target=work, args=(pipe,), daemon=True)
    thread.start()
    return thread
