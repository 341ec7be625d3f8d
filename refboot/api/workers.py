"""Where a run is carried out, and who is told of its progress. Neither can change a result."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .execution import Progress

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Workers(NamedTuple):
    """A result keeps these for the second run that a studentized interval takes."""

    executor: Executor | None = None
    progress: Progress | None = None

    def open_executor(self) -> Executor | None:
        """None once it has been shut down: a result outlives the `with` block of its pool."""
        try:
            if self.executor is not None:
                self.executor.submit(int)
        except Exception:  # each kind of executor has its own way to say so
            return None
        return self.executor

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """They belong to this process, so a pickled result leaves them behind."""
        return Workers, ()
