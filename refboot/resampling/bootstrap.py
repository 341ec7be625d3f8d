"""The bootstrap, literally: draw each resample, and work out the statistic on it."""

from __future__ import annotations

import math

from ..expressions.binding import UndefinedRow
from ..expressions.statistic import Statistic
from ..expressions.table import Samples, all_rows
from ..numeric.exact import Number
from ..numeric.vectors import Vector, collect
from ..streams.draws import Stream
from .scheme import Scheme


def replicates(
    statistic: Statistic, scheme: Scheme, stream: Stream, start: int, stop: int, total: int
) -> tuple[Vector, ...]:
    """For each of the statistic's names, replicates `start` to `stop - 1` of a run of `total`."""
    datasets = scheme.datasets(statistic.samples, stream, start, stop, total)
    if datasets is None:
        return statistic.evaluate(scheme.resamples(statistic.samples, stream, start, stop, total))
    return tuple(map(collect, zip(*(_values(statistic, samples) for samples in datasets))))


def _values(statistic: Statistic, samples: Samples) -> list[Number]:
    try:
        return [values[0] for values in statistic.on(samples).evaluate([all_rows(samples)])]
    except UndefinedRow:  # a drawn value lies outside the statistic's domain
        return [math.nan] * len(statistic.names)
