"""An adapter that is a Python function. An exception is its way to reply with an error."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..numeric.errors import brief
from .protocol import Adapter, Reply, Request, Stopped, read_reply, refusal


@dataclass(frozen=True)
class InProcess:
    function: Adapter

    def ask(self, request: Request) -> Reply:
        if request["op"] == "shared_random":
            return Reply({"value": float(hash(_shared_states()))})
        return self._answer(_copied(request), request)

    def alters(self, request: Request) -> bool:
        given = _copied(request)
        data = given["data"]
        self._answer(given, request)
        return bool(data != request["data"])

    def finish(self) -> None:
        """There is nothing to close."""

    def kill(self) -> None:
        """There is nothing to stop."""

    def _answer(self, given: Request, request: Request) -> Reply:
        try:
            message = self.function(given)
        except Stopped:
            raise
        except NotImplementedError:
            return Reply()
        except Exception as error:
            # Python's way to decline a value is ValueError; anything else is an accident.
            return refusal(f"{type(error).__name__}: {error}", not isinstance(error, ValueError))
        return read_reply(message, request)


def _copied(value: Any) -> Any:
    """The function may alter what it is given, and the request must stay fit to be quoted."""
    if isinstance(value, dict):
        return {name: _copied(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_copied, value) if value and isinstance(value[0], list) else value)
    return value


def _shared_states() -> tuple[Any, ...]:
    """Of `random`, and of NumPy if the function has loaded it. Neither is advanced."""
    numpy_random = sys.modules.get("numpy.random")
    state = numpy_random.get_state() if numpy_random else (None, (), 0)
    return random.getstate(), tuple(state[1]), state[2]


def adapter_of(function: Callable[[list[float]], Any]) -> Adapter:
    """For a function of the data alone that gives (low, high), a standard error, or a reply."""

    def adapter(request: Request) -> Any:
        if request["op"] != "bootstrap":
            return {"unsupported": True}
        outcome = function(request["data"])
        if isinstance(outcome, Mapping):
            return outcome
        if outcome is None:
            raise ValueError("the function returned None")
        try:
            ends = list(outcome)
        except TypeError:
            return {"standard_error": outcome}
        if len(ends) != 2:
            raise Stopped(
                f"the function returned {brief(outcome)}; it must return (low, high), a standard "
                'error, or a dict such as {"low": ..., "high": ..., "standard_error": ...}'
            )
        return {"low": ends[0], "high": ends[1]}

    return adapter
