"""The bootstrap, literally: draw each resample, and work out the statistic on it."""

from __future__ import annotations

from ..expressions.statistic import Statistic
from ..expressions.table import all_rows
from ..numeric.vectors import Vector, concatenate
from ..streams.draws import Stream
from .parametric import Parametric
from .scheme import Scheme


def replicates(
    statistic: Statistic, scheme: Scheme, stream: Stream, start: int, stop: int, total: int
) -> tuple[Vector, ...]:
    """For each of the statistic's names, replicates `start` to `stop - 1` of a run of `total`."""
    if isinstance(scheme, Parametric):
        datasets = scheme.datasets(statistic.samples, stream, start, stop, total)
        values = (statistic.on(samples).evaluate([all_rows(samples)]) for samples in datasets)
        return tuple(map(concatenate, zip(*values)))
    return statistic.evaluate(scheme.resamples(statistic.samples, stream, start, stop, total))
