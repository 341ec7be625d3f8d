"""The work behind the exact results of one statistic. It is done once, when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from ..ideal.closed_forms import Moments
from ..ideal.distributions import ExactDistribution
from ..ideal.plans import Plan, Product
from ..ideal.solution import Found, Solution
from ..inference.undefined import undefined_notes
from .execution import Progress, run_chunks

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True, eq=False)
class Job:
    solution: Solution
    progress: Progress | None
    _found: list[Found] = field(default_factory=list)

    @property
    def has_closed_form(self) -> bool:
        return self.solution.moments_plan is not None

    def require_reach(self) -> None:
        if not self.has_closed_form:
            self.solution.require_reach()

    def start(self, executor: Executor | None) -> None:
        """Work now if every figure needs it, or if there is an executor, which may not last."""
        run_chunks(max, 0, executor=executor, progress=self.progress)  # checks both
        if not self.has_closed_form or (executor is not None and self.solution.is_in_reach):
            self._found.extend(self.run(self.solution.plan, executor))

    def run(self, plan: Plan[Product], executor: Executor | None = None) -> Product:
        return plan.run(partial(_run_chunks, executor, self.progress))

    def found(self, output: int) -> Found:
        if not self._found:
            self.solution.require_reach()
            self._found.extend(self.run(self.solution.plan))
        return self._found[output]

    def distribution(self, output: int, name: str) -> ExactDistribution:
        distribution, undefined = self.found(output)
        if distribution is None:
            undefined_notes(name, undefined, undefined, "refuse")
        assert distribution is not None
        return distribution

    def moments(self, output: int, name: str) -> Moments:
        if self.solution.moments:
            return self.solution.moments
        distribution = self.distribution(output, name)
        return distribution.mean, distribution.variance


def _run_chunks(
    executor: Executor | None,
    progress: Progress | None,
    work: Callable[[int, int], Any],
    total: int,
    cost: int,
) -> Sequence[Any]:
    return run_chunks(work, total, executor=executor, progress=progress, cost=cost)
