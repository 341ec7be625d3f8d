"""One statistic over one space of resamples: the plans for it, and what they give when run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from ..expressions.aggregated import Aggregated
from ..expressions.statistic import Statistic
from ..numeric.distribution import tally
from ..numeric.errors import OutOfReach, RefbootError
from ..numeric.vectors import Vector, defined_positions
from .additive import CLOSED_FORM, additive_moments_plan, additive_plan, linear_plans
from .closed_forms import Moments, Summands, ideal_moments, summands
from .convolution import CONVOLUTION
from .distributions import ExactDistribution
from .enumeration import ENUMERATION, SEQUENCES
from .literal import Literal, literal_plan
from .order_statistics import ORDER_STATISTICS
from .plans import (
    MAX_MEMORY,
    STEP,
    Outcomes,
    Plan,
    adding,
    cheapest,
    holding,
    in_one_piece,
    joined,
    price,
    without_runner,
)
from .rank_recursion import RANK_RECURSION
from .terms import expression_plan
from .urns import Space

ENGINES = ("auto", "literal", ENUMERATION, SEQUENCES, CONVOLUTION, ORDER_STATISTICS, RANK_RECURSION)


class Found(NamedTuple):
    distribution: ExactDistribution | None  # of the defined values, if there are any
    undefined: int  # the weight of the others


@dataclass(frozen=True, eq=False)
class Solution:
    """Nothing is planned, and nothing is run, before it is asked for."""

    statistic: Statistic
    space: Space
    engine: str
    max_seconds: float
    pace: float | None  # the seconds for one resample by the definitions; None for a function

    @cached_property
    def linear(self) -> Summands | None:
        return summands(self.statistic, self.space.pools)

    @cached_property
    def literal(self) -> Literal:
        return literal_plan(self.statistic, self.space, self.engine, self.max_seconds, self.pace)

    @cached_property
    def outcomes_plan(self) -> Plan[Outcomes] | None:
        """For the joint distribution of all the numbers that the statistic gives."""
        plans = [self.literal.plan] if self.engine in ENGINES[:4] else []
        if isinstance(self.statistic, Aggregated) and self.engine not in ("literal", SEQUENCES):
            return cheapest([expression_plan(self.statistic, self.space, self.engine), *plans])
        return cheapest(plans)

    @cached_property
    def plan(self) -> Plan[Sequence[Found]]:
        """For the distribution of each."""
        statistic, space, engine = self.statistic, self.space, self.engine
        sums: list[Plan[ExactDistribution] | None] = []
        if isinstance(statistic, Aggregated) and engine not in ("literal", SEQUENCES):
            if self.linear:
                sums += linear_plans(statistic, self.linear, space, engine, self.max_seconds)
            else:
                sums.append(additive_plan(statistic, space, engine, self.max_seconds))
        plans = [joined([plan], _always_defined) for plan in sums if plan]
        if not (plans and self.linear) and (joint := self.outcomes_plan):
            outcomes = joint.size * len(statistic.names)
            seconds = outcomes * (20 * STEP + 4 * adding(joint.bits))
            plans.append(joined([joint], _tallied, seconds, outcomes * (150 + holding(joint.bits))))
        plan = cheapest(plans)
        if plan is None:
            raise RefbootError(
                f'the {engine} engine does not serve this statistic; leave the choice to "auto"'
            )
        return plan

    @cached_property
    def moments_plan(self) -> Plan[Moments] | None:
        """A way to the mean and the variance that is cheaper than the whole distribution."""
        if self.engine != "auto" or not isinstance(self.statistic, Aggregated):
            return None
        if self.linear:
            work = partial(without_runner, partial(ideal_moments, self.linear, self.space.urns))
            return Plan((CLOSED_FORM,), "a sum of independent draws", 1, 0, 0, 0, work)
        plan = additive_moments_plan(self.statistic, self.space)
        if not plan or not plan.fits(self.max_seconds):
            return None
        return plan if plan.engines == (CLOSED_FORM,) or plan.rank < self.plan.rank else None

    @cached_property
    def moments(self) -> Moments | None:
        return self.moments_plan.run(in_one_piece) if self.moments_plan else None

    def require_reach(self, plan: Plan[Any]) -> None:
        if not plan.fits(self.max_seconds):
            raise OutOfReach(self.refusal(plan))

    def refusal(self, plan: Plan[Any]) -> str:
        is_ordered = plan.engines == (SEQUENCES,) and self.literal.is_ordered
        why = "the function depends on the order of its input, and " if is_ordered else ""
        ways = ["sample it with bootstrap"]
        if CONVOLUTION in plan.engines or RANK_RECURSION in plan.engines:
            ways.append("round the data to fewer decimal places")
        if self.pace is None and not is_ordered:
            ways.append('write the function as an expression, such as "median(x)"')
        if plan.memory <= MAX_MEMORY:
            limit = f"{self.max_seconds:g} s"
            ways.append("raise max_seconds (--max-seconds)")
        else:
            limit = f"{MAX_MEMORY / 1e9:g} GB"
        return (
            f"the exact distribution is out of reach: {why}it takes {plan.job}, {price(plan)}, and "
            f"the limit is {limit}; {', or '.join(ways)}"
        )


def _always_defined(distribution: ExactDistribution) -> Sequence[Found]:
    return [Found(distribution, 0)]


def _tallied(outcomes: Outcomes) -> Sequence[Found]:
    return [_found(vector, outcomes.weights) for vector in outcomes.vectors]


def _found(values: Vector, weights: Sequence[int]) -> Found:
    total, kept = sum(weights), defined_positions(values)
    if not kept:
        return Found(None, total)
    if len(kept) < len(values):
        values, weights = values.take(kept), [weights[place] for place in kept]
    plain = tally(values, weights)
    distribution = ExactDistribution(plain.values, plain.weights, plain.unrounded)
    return Found(distribution, total - sum(weights))
