"""The reference stream: x becomes 16807 x mod 2147483647 (Park and Miller's minimal standard).

The state is stepped before each draw, and resamples are filled one after another.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..numeric.errors import OutOfReach, require_whole
from .draws import Draw, Indices, Plan, Row, Shuffle, Uniforms, shuffled

MULTIPLIER = 16807
MODULUS = 2147483647
PERIOD = MODULUS - 1


@dataclass(frozen=True)
class Lehmer:
    seed: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", require_whole("a lehmer seed", self.seed, 1, PERIOD))

    def __str__(self) -> str:
        return f"lehmer:{self.seed}"

    def state(self, steps: int) -> int:
        """The value after `steps` steps, in O(log steps)."""
        return self.seed * pow(MULTIPLIER, steps, MODULUS) % MODULUS

    def rows(self, plan: Plan, start: int, stop: int, total: int) -> Iterator[Row]:
        states = _states(self.state(start * steps_per_row(plan, total)))
        for _ in range(start, stop):
            yield [_draw(draw, list(islice(states, steps(draw)))) for draw in plan]


def steps(draw: Draw) -> int:
    """One step for each value; the last place of a whole permutation has no choice to make."""
    return min(draw.count, draw.size - 1) if isinstance(draw, Shuffle) else draw.count


def steps_per_row(plan: Plan, total: int) -> int:
    """The steps that one resample takes. A run that would pass the period is refused."""
    width = sum(map(steps, plan))
    if width * total > PERIOD:
        raise OutOfReach(
            f"this run needs {width * total:,} draws, but the lehmer stream repeats itself after "
            f"{PERIOD:,}; use the default stream (a bare integer seed) or fewer resamples"
        )
    return width


def _states(state: int) -> Iterator[int]:
    while True:
        state = MULTIPLIER * state % MODULUS
        yield state


def _draw(draw: Draw, states: list[int]) -> Sequence[float]:
    if isinstance(draw, Indices):
        size = draw.size
        return [size * state // MODULUS for state in states]
    if isinstance(draw, Uniforms):
        return [state / MODULUS for state in states]
    picks = [(draw.size - done) * state // MODULUS for done, state in enumerate(states)]
    return shuffled(draw.size, picks + [0] * (draw.count - len(picks)))
