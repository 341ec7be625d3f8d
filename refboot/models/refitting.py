"""A fit as a statistic, under the two ways of making a new data set.

By rows, a refit needs only the sums of products of the columns, so it is an `Aggregated` like
any other and the fast kernels serve it. By residuals, or wild, the design stays and each row
gets a new error.

Both statistics give one number more than was asked for: it is undefined just where the design
is rank-deficient, so that those resamples can be counted.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add, floordiv, mul, sub
from typing import ClassVar

from ..expressions.aggregated import Aggregated, Term
from ..expressions.nudges import Nudge
from ..expressions.sums import SUM_AGGREGATES
from ..expressions.table import Resample, Samples
from ..numeric.linear import Matrix, combination, dot, solve_many
from ..numeric.vectors import Ratios, Scaled, Vector
from ..resampling.scheme import Design, Scheme
from ..streams.draws import Indices, Row
from .dependence import ROUNDING_BITS
from .diagnostics import weight_roots
from .layout import Rows
from .quantities import Quantities, Refits
from .regression import Regression, set_up

_ERROR_BITS = 64
_MARKER = ""  # the name of the extra number


def by_rows(
    regression: Regression, quantities: Quantities, samples: Samples, watched: Sequence[int] = ()
) -> Aggregated:
    columns, weights = regression.integers, regression.weights.numerators
    size, places = len(regression.columns), dict[tuple[int, ...], int]()

    def place(values: Iterable[int]) -> int:
        """Equal products, as among powers and categories, share one sum."""
        return places.setdefault(tuple(values), len(places))

    upper = []
    for row in range(size + quantities.needs_squares):
        weighted = list(map(mul, weights, columns[row]))
        upper.append([place(map(mul, weighted, other)) for other in columns[row:]])
    counts = place([1] * len(regression)) if quantities.needs_squares else None
    terms = tuple(Term(SUM_AGGREGATES["sum"], 0, (Scaled(values),)) for values in places)
    combine = _FromSums(regression, quantities, upper, counts, watched)
    rebind = partial(_rebound, regression, quantities)
    return Aggregated((*quantities.trees, _MARKER), samples, terms, combine, rebind)


def _rebound(regression: Regression, quantities: Quantities, samples: Samples) -> Aggregated:
    fresh = set_up(regression.layout, Rows(samples[0]), regression.weight_name)
    return by_rows(fresh, quantities, samples)


@dataclass(frozen=True, eq=False)
class _FromSums:
    regression: Regression
    quantities: Quantities
    upper: Matrix  # which term is each entry of the upper triangle of [X y]'W[X y]
    counts: int | None
    watched: Sequence[int]  # the columns that rounding could make seem independent

    def __call__(self, values: Sequence[Vector]) -> tuple[Vector, ...]:
        sums = list(map(_whole, values))
        upper = [[sums[place] for place in row] for row in self.upper]
        rows = upper[: len(self.regression.columns)]
        solved = solve_many(rows)
        determinants = solved.minors[-1]
        for at in self.watched:
            entries = zip(determinants, solved.minors[at], solved.minors[at - 1], rows[at][0])
            determinants = [
                0 if minor << ROUNDING_BITS < before * own else determinant
                for determinant, minor, before, own in entries
            ]
        refits = Refits(determinants, solved.coefficients)
        if self.counts is not None:
            squares = ([row[-1] for row in rows], upper[-1][0], upper[0][0], sums[self.counts])
            refits = Refits(determinants, solved.coefficients, *squares)
        return _with_marker(self.regression, self.quantities, refits)


def _whole(sums: Vector) -> Sequence[int]:
    assert isinstance(sums, Scaled) and sums.denominator == 1  # they are sums of integers
    return sums.numerators


def _with_marker(regression: Regression, wanted: Quantities, refits: Refits) -> tuple[Vector, ...]:
    is_solved = [1 if determinant else 0 for determinant in refits.determinants]
    return (*wanted.evaluate(regression, refits), Ratios(is_solved, is_solved))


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

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.quantities.trees, _MARKER)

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
        regression, weights = self.regression, self.regression.weights.numerators
        weighted = [list(map(mul, weights, column)) for column in regression.integers[:-1]]
        needs_squares, sums, squares = self.quantities.needs_squares, [], []
        for response in map(self.response, resamples):
            sums.append([dot(column, response) for column in weighted])
            if needs_squares:
                squares.append(dot(weights, list(map(mul, response, response))))
        moments, solution, count = list(zip(*sums)), regression.solution, len(sums)
        coefficients = [combination(moments, row) for row in solution.inverse]
        same = ([value] * count for value in (solution.determinant, sum(weights), len(weights)))
        refits = Refits(next(same), coefficients, moments, squares, *same)
        return _with_marker(regression, self.quantities, refits)

    def on(self, samples: Samples) -> NewErrors:
        fresh = set_up(self.regression.layout, Rows(samples[0]), self.regression.weight_name)
        return with_new_errors(fresh, self.quantities, samples, self.scheme)

    def nudged(self, nudge: Nudge) -> None:
        return None


def with_new_errors(
    regression: Regression, quantities: Quantities, samples: Samples, scheme: FixedDesign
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
    return NewErrors(finer, quantities, samples, scheme, fitted, errors)


def _fineness(regression: Regression, is_rational: bool) -> int:
    """A multiplier that makes the residuals and their mean whole, if a small one does; or else
    one that leaves the largest residual 64 bits."""
    residuals, determinant = regression.residuals.numerators, regression.solution.determinant
    exact = determinant // math.gcd(determinant, *residuals) * len(residuals)
    missing = _ERROR_BITS + determinant.bit_length() - max(map(abs, residuals)).bit_length()
    rounded = 1 << max(0, missing)
    return min(exact, rounded) if is_rational else rounded
