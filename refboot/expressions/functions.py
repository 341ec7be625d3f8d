"""A Python callable as a statistic. Every call gets fresh lists of the caller's own values."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Rational, Real
from statistics import StatisticsError
from typing import Any

from ..numeric.errors import RefbootError, brief
from ..numeric.exact import Number, to_fraction
from ..numeric.vectors import Vector, collect
from .nudges import Nudge
from .table import Resample, Samples, all_rows

# How a statistic says that it has no value. Any other exception is a fault, and is passed on.
_NO_VALUE = (ZeroDivisionError, StatisticsError)


@dataclass(frozen=True, eq=False)
class Function:
    names: tuple[str, ...]
    samples: Samples
    function: Callable[..., Any]
    arguments: tuple[str, ...] | None  # the columns to pass in turn; None passes one dict
    keys: tuple[Any, ...] | None  # of the numbers that it returns; None for a single number

    def evaluate(self, resamples: Iterable[Resample]) -> tuple[Vector, ...]:
        return tuple(map(collect, zip(*map(self._values, resamples))))

    def _values(self, resample: Resample) -> list[Number]:
        try:
            keys, values = _unpack(self.call(resample))
        except _NO_VALUE:
            return [math.nan] * len(self.names)
        if keys != self.keys:
            raise RefbootError(
                "the statistic must return the same numbers every time, but it returned "
                f"{_shape(self.keys)} for the data and {_shape(keys)} for a resample"
            )
        return list(map(_number, values))

    def call(self, resample: Resample) -> Any:
        columns = {
            name: [cells[row] for row in rows]
            for table, rows in zip(self.samples, resample)
            for name, cells in table.cells.items()
        }
        if self.arguments is None:
            return self.function(columns)
        return self.function(*(columns[name] for name in self.arguments))

    def on(self, samples: Samples) -> Function:
        return replace(self, samples=samples)

    def nudged(self, nudge: Nudge) -> Function | None:
        samples = nudge.samples(self.samples)
        return None if samples is None else self.on(samples)


def bind_function(
    name: str, function: Callable[..., Any], samples: Samples, columns: Sequence[str] | None
) -> Function:
    """`columns` are those of the caller's mapping, or None if the data were one plain iterable."""
    for table in samples:
        for column in table.names:
            if columns is None or table.is_numeric(column):
                table.numbers(column)  # refuses NaN and text, which a callable might swallow
            else:
                table.labels(column)
    arguments = samples[0].names[:1] if columns is None else _arguments(function, columns)
    statistic = Function((name,), samples, function, arguments, None)
    try:
        keys, _ = _unpack(statistic.call(all_rows(samples)))
    except _NO_VALUE as error:
        raise RefbootError(f"{name} is undefined on the data themselves: {error}") from error
    return statistic if keys is None else replace(statistic, names=tuple(map(str, keys)), keys=keys)


def _arguments(function: Callable[..., Any], columns: Sequence[str]) -> tuple[str, ...] | None:
    """f(table) gets a dict of columns; f(a, b) gets them by name, or else in their order,
    as f(*columns) does."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # many built-ins have no signature
        return None
    required = [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL
    ]
    if not required and any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return tuple(columns)
    if len(required) < 2:
        return None
    if set(required) <= set(columns):
        return tuple(required)
    if len(required) != len(columns) or any(
        name in columns and name != column for name, column in zip(required, columns)
    ):
        raise RefbootError(
            f"the statistic takes ({', '.join(required)}) but the columns are "
            f"({', '.join(columns)}); name its parameters after the columns, or take one dict"
        )
    return tuple(columns)


def _unpack(result: Any) -> tuple[tuple[Any, ...] | None, Sequence[Any]]:
    """The keys and values of what a callable returned."""
    if isinstance(result, (float, Real, Decimal, str)):
        return None, [result]
    if hasattr(result, "tolist"):
        return _unpack(result.tolist())
    if not isinstance(result, Iterable):
        return None, [result]
    values = list(result.values() if isinstance(result, Mapping) else result)
    if not values:
        raise RefbootError("the statistic returned no numbers")
    labels = result if isinstance(result, Mapping) else getattr(result, "_fields", None)
    return tuple(labels or range(len(values))), values


def _number(value: Any) -> Number:
    """Integers and fractions stay exact. NaN and the infinities are undefined."""
    if isinstance(value, float) or not isinstance(value, Rational):
        if not isinstance(value, (float, Real, Decimal)):
            raise RefbootError(f"the statistic must return numbers, but it returned {brief(value)}")
        if not isinstance(value, Decimal) or not value.is_finite():
            return float(value) if math.isfinite(value) else math.nan
    return to_fraction(value)


def _shape(keys: tuple[Any, ...] | None) -> str:
    return "one number" if keys is None else f"the numbers {brief(list(keys))}"
