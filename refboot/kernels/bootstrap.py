"""The fast twin of `resampling.bootstrap`: the same replicates, by kernels where they apply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

from ..expressions.aggregated import Aggregated
from ..expressions.statistic import Statistic
from ..numeric.vectors import Vector, concatenate
from ..resampling import bootstrap as literal_loop
from ..resampling.parametric import Parametric
from ..resampling.pools import Pool
from ..resampling.scheme import Design, Scheme
from ..streams.draws import Stream
from ..streams.shake import MIN_BLOCK, Shake
from .sources import Batches, batch_size, drawn_batches, layout_of, row_batches
from .terms import Terms
from .units import Units

_TABLES_COST = 100


@dataclass(frozen=True, eq=False)
class Replicates:
    """A run, as a job for `run_chunks`. A kernel's tables are made once in each process."""

    statistic: Statistic
    scheme: Scheme
    stream: Stream
    total: int
    literal: bool = False

    def __call__(self, start: int, stop: int) -> tuple[Vector, ...]:
        statistic = self.statistic
        if not isinstance(statistic, Aggregated) or not self._has_kernel:
            return literal_loop.replicates(
                statistic, self.scheme, self.stream, start, stop, self.total
            )
        values = zip(*map(self._terms, self._batches(start, stop)))
        return statistic.combine(list(map(concatenate, values)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Replicates, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def cost(self) -> int:
        return sum(map(len, self.statistic.samples))

    @property
    def align(self) -> int:
        """Cuts at multiples of this waste few draws."""
        if not self._has_kernel:
            return MIN_BLOCK
        if isinstance(self.stream, Shake) and self._design:
            return max(self.stream.block_sizes(self._design.plan))
        return batch_size(layout_of(self._pools))

    @property
    def setup(self) -> int:
        """Roughly how many replicates a worker could have made while it got ready."""
        return _TABLES_COST if self._has_kernel else 0

    @property
    def _has_kernel(self) -> bool:
        is_aggregated = isinstance(self.statistic, Aggregated)
        return is_aggregated and not self.literal and not isinstance(self.scheme, Parametric)

    @cached_property
    def _design(self) -> Design | None:
        return self.scheme.design(self.statistic.samples)

    @property
    def _drawn(self) -> Sequence[Pool] | None:
        return self._design.pools if self._design else None

    @cached_property
    def _pools(self) -> Sequence[Pool]:
        """A scheme with no pools is taken as drawing single rows, however it chooses them."""
        samples = self.statistic.samples
        if self._drawn is not None:
            return self._drawn
        size = getattr(self.scheme, "size", None)
        return [Pool(at, range(len(table)), size or len(table)) for at, table in enumerate(samples)]

    @cached_property
    def _terms(self) -> Terms:
        assert isinstance(self.statistic, Aggregated)
        samples = range(len(self.statistic.samples))
        units = [Units.of([pool for pool in self._pools if pool.sample == at]) for at in samples]
        return Terms(self.statistic.terms, units)

    def _batches(self, start: int, stop: int) -> Batches:
        layout, run = layout_of(self._pools), (self.stream, start, stop, self.total)
        if self._drawn is not None:
            return drawn_batches(layout, *run)
        return row_batches(layout, self.scheme.resamples(self.statistic.samples, *run))


def replicates(
    statistic: Statistic, scheme: Scheme, stream: Stream, start: int, stop: int, total: int
) -> tuple[Vector, ...]:
    return Replicates(statistic, scheme, stream, total)(start, stop)
