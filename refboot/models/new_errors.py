"""A fit as a statistic of its errors: the design stays, and each row gets a new error."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import add, floordiv, getitem, mul, sub
from typing import ClassVar

from ..expressions.nudges import Nudge
from ..expressions.table import Resample, Samples
from ..numeric.linear import Matrix, combination, dot
from ..numeric.vectors import Scaled, Vector
from ..resampling.scheme import Design, Scheme
from ..streams.draws import Indices, Row
from .diagnostics import weight_roots
from .layout import Rows
from .quantities import Quantities, Refits
from .regression import Regression, set_up

_ERROR_BITS = 64
_MOST_TABLED = 2**16  # rows x residuals


@dataclass(frozen=True)
class FixedDesign(Scheme):
    """A resample is all the rows, and then a second list with one draw for each of them."""

    rescale: bool = False  # whether each residual is divided by sqrt(1 - leverage)

    def design(self, samples: Samples) -> Design:
        rows = len(samples[0])
        return Design([Indices(self.choices(rows), rows)], _beside_all_rows)

    def choices(self, rows: int) -> int:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.name + ", rescaled" * self.rescale


def _beside_all_rows(draws: Row) -> Resample:
    return [range(len(draws[0])), draws[0]]


@dataclass(frozen=True)
class Residuals(FixedDesign):
    """Each row gets one of the centred residuals."""

    name: ClassVar[str] = "residuals"

    def choices(self, rows: int) -> int:
        return rows


@dataclass(frozen=True)
class Wild(FixedDesign):
    """Each row keeps its own residual (draw 1) or has its sign changed (draw 0)."""

    name: ClassVar[str] = "wild"

    def choices(self, rows: int) -> int:
        return 2


@dataclass(frozen=True, eq=False)
class NewErrors:
    """The response is held in finer units than the data's, in which the residuals are whole."""

    regression: Regression
    quantities: Quantities
    samples: Samples
    scheme: FixedDesign
    fitted: Sequence[int]
    errors: Sequence[int]  # by residuals: times sqrt(weight), and centred
    is_tabled: bool

    @property
    def names(self) -> tuple[str, ...]:
        return self.quantities.names

    @cached_property
    def _roots(self) -> Sequence[int]:
        return weight_roots(self.regression)

    def response(self, resample: Resample) -> Sequence[int]:
        if len(resample) == 1:  # the data themselves
            return self.regression.response.numerators
        draws, errors = resample[1], self.errors
        if isinstance(self.scheme, Wild):
            rows = zip(self.fitted, errors, draws)
            return [fitted + error if draw else fitted - error for fitted, error, draw in rows]
        drawn: Iterable[int] = map(errors.__getitem__, draws)
        if self.regression.weight_name:
            drawn = map(floordiv, drawn, self._roots)
        return list(map(add, self.fitted, drawn))

    def evaluate(self, resamples: Iterable[Resample]) -> tuple[Vector, ...]:
        """b = (X'WX)^-1 X'Wy, with the inverse worked out once."""
        regression, solution = self.regression, self.regression.solution
        *moments, squares = self._all_sums(list(resamples))
        coefficients = [combination(moments, row) for row in solution.inverse]
        constants = (solution.determinant, sum(regression.weights.numerators), len(regression))
        determinants, *totals = ([value] * len(squares) for value in constants)
        refits = Refits(determinants, coefficients, moments, squares, *totals)
        return self.quantities.evaluate(regression, refits)

    @cached_property
    def _weighted(self) -> Matrix:
        weights = self.regression.weights.numerators
        return [list(map(mul, weights, column)) for column in self.regression.integers[:-1]]

    def _sums(self, resample: Resample) -> list[int]:
        """X'Wy, and then y'Wy (0 if nothing needs it)."""
        y, squares = self.response(resample), 0
        if self.quantities.needs_squares:
            squares = dot(self.regression.weights.numerators, list(map(mul, y, y)))
        return [*(dot(column, y) for column in self._weighted), squares]

    def _all_sums(self, resamples: Sequence[Resample]) -> Matrix:
        """Each of `_sums` for every resample: one by one, or by their fast twin, a table."""
        if not self.is_tabled or len(resamples[0]) == 1:
            return list(zip(*map(self._sums, resamples)))
        shares, width, offset = self._table
        totals = [sum(map(getitem, shares, draws), offset) for _, draws in resamples]
        places = range(0, width * (len(self._weighted) + 1), width)
        mask, half = (1 << width) - 1, 1 << width - 1
        return [[(total >> place & mask) - half for total in totals] for place in places]

    @cached_property
    def _table(self) -> tuple[Matrix, int, int]:
        """What each row adds to every sum under each draw, side by side in one integer; the width
        of a field; and the offset that keeps each field positive."""
        rows, weights = len(self.regression), self.regression.weights.numerators
        draws = range(self.scheme.choices(rows))
        responses = list(zip(*(self.response([range(rows), [draw] * rows]) for draw in draws)))
        largest = max(map(abs, chain(*responses, *self._weighted)))
        width = (rows * max(weights) * largest**2).bit_length() + 1
        places = [1 << width * field for field in range(len(self._weighted) + 1)]
        last = places[-1] * self.quantities.needs_squares
        shares = [
            [(packed + last * weight * y) * y for y in values]
            for packed, weight, values in zip(
                combination(self._weighted, places), weights, responses
            )
        ]
        return shares, width, sum(places) << width - 1

    def on(self, samples: Samples) -> NewErrors:
        fresh = set_up(self.regression.layout, Rows(samples[0]), self.regression.weight_name)
        return with_new_errors(fresh, self.quantities, samples, self.scheme, not self.is_tabled)

    def nudged(self, nudge: Nudge) -> None:
        return None


def with_new_errors(
    regression: Regression,
    quantities: Quantities,
    samples: Samples,
    scheme: FixedDesign,
    is_literal: bool,
) -> NewErrors:
    exact, determinant = regression.residuals.numerators, regression.solution.determinant
    fineness = _fineness(regression, is_rational=not (scheme.rescale or regression.weight_name))
    errors = [residual * fineness // determinant for residual in exact]
    response = [value * fineness for value in regression.response.numerators]
    fitted = list(map(sub, response, errors))
    if scheme.rescale:  # a row with leverage 1 has residual 0
        rests = (determinant - top or 1 for top in regression.leverage.numerators)
        sizes = (math.isqrt(error**2 * determinant // rest) for error, rest in zip(errors, rests))
        errors = [size if error > 0 else -size for error, size in zip(errors, sizes)]
    if isinstance(scheme, Residuals):
        errors = list(map(mul, errors, weight_roots(regression)))
        centre = sum(errors) // len(errors)
        errors = [error - centre for error in errors]
    finer = replace(
        regression, response=Scaled(response, regression.response.denominator * fineness)
    )
    is_small = isinstance(scheme, Wild) or len(errors) ** 2 <= _MOST_TABLED
    return NewErrors(
        finer, quantities, samples, scheme, fitted, errors, is_small and not is_literal
    )


def _fineness(regression: Regression, is_rational: bool) -> int:
    """A multiplier that makes the residuals and their mean whole, if a small one does; or else
    one that leaves the largest residual 64 bits."""
    residuals, determinant = regression.residuals.numerators, regression.solution.determinant
    exact = determinant // math.gcd(determinant, *residuals) * len(residuals)
    missing = _ERROR_BITS + determinant.bit_length() - max(map(abs, residuals)).bit_length()
    rounded = 1 << max(0, missing)
    return min(exact, rounded) if is_rational else rounded
