"""Streams that replay other tools, written "name:seed" with options after slashes.

"r:42/columns" is R's generator dealt out as `boot` deals it; "numpy:42/samples/batch=100" is
SciPy with `batch=100`; "python:42/randrange" is a loop over `random.randrange`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Callable, ClassVar

from ..numeric.errors import OutOfReach, RefbootError, brief, require_choice, require_whole
from .draws import Plan, Row, Uniforms
from .layouts import LAYOUTS, deal
from .numpy_legacy import NumpyLegacy
from .numpy_pcg import NumpyGenerator
from .python_random import PythonChoices, PythonRandrange
from .r_twister import RRejection, RRounding
from .words import Generator

_LONGEST_SEED = 2**256
_R_SEED = 2**31 - 1
MAX_SIZE = 2**31 - 1  # past this the tools change their methods

# name: generator, least seed, greatest seed
_GENERATORS: dict[str, tuple[Callable[[int], Generator], int, int]] = {
    "numpy": (NumpyGenerator, 0, _LONGEST_SEED),
    "numpy-legacy": (NumpyLegacy, 0, 2**32 - 1),
    "r": (RRejection, -_R_SEED, _R_SEED),
    "r-rounding": (RRounding, -_R_SEED, _R_SEED),
    "python": (PythonChoices, -_LONGEST_SEED, _LONGEST_SEED),
}
REPLAY_NAMES = tuple(_GENERATORS)

_SYNTAX = (
    r"(?P<seed>-?[0-9]{1,100})(?P<randrange>/randrange)?"
    rf"(/(?P<layout>{'|'.join(LAYOUTS)})(/batch=(?P<batch>[0-9]{{1,18}}))?)?"
)


@dataclass(frozen=True)
class Replay:
    """Another tool's generator and the order in which its draws fill the resamples.

    With no `layout` the order is "rows", unless a preset fills in its own. `batch` applies the
    layout to that many resamples at a time.
    """

    name: str
    seed: int
    layout: str | None = None
    batch: int | None = None
    randrange: bool = False

    # These generators cannot jump ahead, so reaching resample k means drawing all before it.
    sequential: ClassVar[bool] = True
    # Where the last call stopped, so that a run taken in chunks is drawn once. It is only a
    # short cut: no answer depends on it.
    _bookmark: dict[object, Iterator[Row]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        least, most = _GENERATORS[require_choice("stream", self.name, REPLAY_NAMES)][1:]
        seed = require_whole(f"the seed of the {self.name} stream", self.seed, least, most)
        object.__setattr__(self, "seed", seed)
        if self.layout is not None:
            require_choice("layout", self.layout, LAYOUTS)
        if self.batch is not None:
            require_choice("layout for a batch", self.layout, ("samples", "columns"))
            require_whole("a batch", self.batch, 1, 10**18)
        if self.randrange and self.name != "python":
            raise RefbootError(f'"/randrange" is for the python stream, not {self.name}; remove it')

    def __str__(self) -> str:
        options = [
            self.randrange and "randrange",
            self.layout,
            self.batch and f"batch={self.batch}",
        ]
        return f"{self.name}:{self.seed}" + "".join(f"/{option}" for option in options if option)

    def __reduce__(self) -> tuple[Any, ...]:
        return Replay, (self.name, self.seed, self.layout, self.batch, self.randrange)

    def generator(self) -> Generator:
        """The tool's generator, just after seeding."""
        return (PythonRandrange if self.randrange else _GENERATORS[self.name][0])(self.seed)

    def rows(self, plan: Plan, start: int, stop: int, total: int) -> Iterator[Row]:
        if start >= stop:
            return
        run = (tuple(plan), total)
        rows = self._bookmark.pop((run, start), None) or islice(self._run(*run), start, None)
        yield from islice(rows, stop - start - 1)
        last = next(rows)  # the bookmark is left first: a reader need not come back for more
        self._bookmark.clear()
        if stop < total:
            self._bookmark[run, stop] = rows
        yield last

    def _run(self, plan: Plan, total: int) -> Iterator[Row]:
        if any(not isinstance(draw, Uniforms) and draw.size > MAX_SIZE for draw in plan):
            raise OutOfReach(
                f"the {self.name} stream draws from at most {MAX_SIZE:,} items; use the default "
                "stream (a bare integer seed)"
            )
        generator = self.generator()
        batch = self.batch or total
        return chain.from_iterable(
            deal(generator, plan, self.layout or "rows", min(batch, left))
            for left in range(total, 0, -batch)
        )


def replay_stream(name: str, rest: str) -> Replay:
    """Read the stream written "name:rest"."""
    parts = re.fullmatch(_SYNTAX, rest)
    if not parts:
        raise RefbootError(
            f"cannot read the stream {brief(f'{name}:{rest}')}; write a whole-number seed, then "
            "if needed /randrange (python only), /rows, /samples or /columns, and /batch=N, "
            f'as in "{name}:42" or "{name}:42/samples/batch=100"'
        )
    batch = int(parts["batch"]) if parts["batch"] else None
    return Replay(name, int(parts["seed"]), parts["layout"], batch, bool(parts["randrange"]))
