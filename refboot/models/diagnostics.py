"""Tests of a fit: F for its terms, and checks of the residuals that its formulas assume."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import mul, sub
from typing import NamedTuple

from ..numeric.exact import to_float
from ..numeric.linear import Matrix, Solution, cross_products, dot, solve
from ..numeric.special import chi_square_tail, f_tail
from .formula import term_label
from .regression import Regression

_BITS = 96  # kept of each residual where exact ones would be thousands of bits long


class Significance(NamedTuple):
    """`degrees` of freedom: two for F, one for chi-square, none for Durbin-Watson."""

    statistic: float
    p_value: float
    degrees: tuple[int, ...] = ()


def overall_test(regression: Regression) -> Significance | None:
    count = len(regression.columns) - regression.layout.formula.has_intercept
    return _f_test(regression, regression.total_squares - regression.residual_squares, count)


def term_tests(regression: Regression) -> dict[str, Significance | None]:
    """For each term, the F test of dropping it while all other terms stay."""
    tests = {}
    for term in filter(None, regression.layout.formula.terms):
        is_own = [column.term == term for column in regression.layout.columns]
        if sum(is_own) == 1:  # the square of its t, with no need to solve again
            place, solution = is_own.index(True), regression.solution
            divisor = solution.inverse[place][place] * solution.determinant
            gain = Fraction(solution.coefficients[place] ** 2, divisor) * regression.square_unit
        else:
            others = [place for place, own in enumerate(is_own) if not own]
            gain = regression.squares_left_by(others) - regression.residual_squares
        tests[term_label(term)] = _f_test(regression, gain, sum(is_own))
    return tests


def _f_test(regression: Regression, gain: Fraction, count: int) -> Significance | None:
    degrees = (count, regression.degrees)
    if not regression.residual_squares or not count:
        return Significance(math.inf, 0.0, degrees) if gain else None
    ratio = gain / count / regression.residual_variance
    return Significance(to_float(ratio), f_tail(ratio, *degrees), degrees)


def breusch_pagan(regression: Regression) -> Significance | None:
    """Koenker's form: n R^2 when the squared residuals are regressed on the design."""
    rows = len(regression)
    pairs = zip(regression.weights.numerators, shortened(regression.residuals.numerators))
    squares = [weight * residual**2 for weight, residual in pairs]
    total = dot(squares, squares) - Fraction(sum(squares) ** 2, rows)
    design = regression.integers[:-1]
    design = design if regression.layout.formula.has_intercept else [[1] * rows, *design]
    solution = _solved(design, regression)
    dependent = solution.dependent
    count = len(design) - len(dependent) - 1
    if not total or not count:
        return None
    moments = [0 if at in dependent else dot(column, squares) for at, column in enumerate(design)]
    fitted = dot(moments, [dot(row, moments) for row in solution.inverse])
    explained = Fraction(fitted, solution.determinant) - Fraction(sum(squares) ** 2, rows)
    statistic = rows * explained / total
    return Significance(to_float(statistic), chi_square_tail(statistic, count), (count,))


def _solved(design: Matrix, regression: Regression) -> Solution:
    """For the inverse of X'X. In a plain fit that is known already."""
    if len(design) == len(regression.columns) and not regression.weight_name:
        return regression.solution
    return solve(cross_products([*design, [0] * len(regression)]))


def durbin_watson(regression: Regression) -> Significance | None:
    """The two-sided p-value takes d / 4 as a beta variable with the exact mean and variance of d
    under independent normal errors, as Durbin and Watson proposed."""
    if not regression.residual_squares or regression.degrees < 2:
        return None
    roots = weight_roots(regression)
    residuals = list(map(mul, roots, shortened(regression.residuals.numerators)))
    steps = _differences(residuals)
    statistic = Fraction(dot(steps, steps), dot(residuals, residuals))
    # The moments barely depend on the weights, and short integers are far quicker to solve for.
    spare = max(0, min(roots).bit_length() - 12)
    coarse = [root >> spare for root in roots]
    design = [list(map(mul, coarse, column)) for column in regression.integers[:-1]]
    mean, variance = _durbin_watson_moments(design, _solved(design, regression))
    if not variance:
        return Significance(to_float(statistic), 1.0)
    total = mean * (4 - mean) / variance - 1
    left, right = total * mean / 4, total * (4 - mean) / 4
    # If d / 4 is Beta(a, b), then b d / (a (4 - d)) is F with 2 a and 2 b degrees of freedom.
    ratio, top, bottom = right * statistic / (left * (4 - statistic)), 2 * left, 2 * right
    upper = f_tail(ratio, to_float(top), to_float(bottom))
    lower = f_tail(1 / ratio, to_float(bottom), to_float(top)) if ratio else 0.0
    return Significance(to_float(statistic), min(1.0, 2 * min(lower, upper)))


def _durbin_watson_moments(design: Matrix, solution: Solution) -> tuple[Fraction, Fraction]:
    """With d = e'Ae / e'e, M the residual projection and v its rank:
    E d = tr(MA) / v, and var d = 2 (tr(MAMA) - tr(MA) E d) / (v (v + 2))."""
    rows, degrees = len(design[0]), len(design[0]) - len(design)
    inverse, determinant = solution.inverse, solution.determinant
    steps = list(map(_differences, design))
    bends = [_differences([0, *column, 0]) for column in steps]  # -AX
    once = [[dot(row, other) for other in inverse] for row in cross_products(steps)]
    twice = sum(map(dot, cross_products(bends), inverse))
    trace = 2 * (rows - 1) - Fraction(sum(row[at] for at, row in enumerate(once)), determinant)
    squared = Fraction(sum(map(dot, once, list(zip(*once)))), determinant**2)
    square_trace = 2 * (3 * rows - 4) - Fraction(2 * twice, determinant) + squared
    mean = trace / degrees
    return mean, 2 * (square_trace - trace * mean) / (degrees * (degrees + 2))


def _differences(values: Sequence[int]) -> list[int]:
    return list(map(sub, values[1:], values))


def shortened(values: Sequence[int]) -> Sequence[int]:
    """In the same proportions, to 29 digits of the largest; short values stay exact."""
    spare = max(map(abs, values)).bit_length() - _BITS
    if spare <= 0:
        return values
    return [value >> spare if value > 0 else -(-value >> spare) for value in values]


def weight_roots(regression: Regression) -> Sequence[int]:
    """Integers in proportion to the square roots of the weights, to 19 digits at least."""
    weights = regression.weights.numerators
    return [math.isqrt(weight << 128) for weight in weights] if regression.weight_name else weights
