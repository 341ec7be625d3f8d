"""The chance that a quadratic form in normal variables is positive, in floats.

A form z'Az is distributed as the sum of a[j] z[j]^2 over the eigenvalues a of A, so there are two
steps: the eigenvalues, and the tail of that sum.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from itertools import count
from operator import mul

Row = Sequence[float]

_HALVINGS = 56
_STEP = 0.1  # of the trapezoid rule, whose error is about exp(-pi^2 / (2 step))
_NEGLIGIBLE = 1e-17


def eigenvalues(matrix: Sequence[Row], excluded: Sequence[Row] = ()) -> list[float]:
    """Of a symmetric matrix, on the space at right angles to the `excluded` vectors, which must be
    at right angles to each other."""
    while excluded:
        normal = _mirror(excluded[0])
        matrix = [row[1:] for row in _reflect_both_sides(matrix, normal)[1:]]
        excluded = [_reflect(vector, normal)[1:] for vector in excluded[1:]]
    diagonal, squares = _tridiagonal(matrix)
    bound = max(map(abs, diagonal)) + 2 * math.sqrt(max(squares))

    def at_rank(rank: int) -> float:
        return _bisect(lambda x: _count_below(diagonal, squares, x) > rank, -bound, bound)

    return list(map(at_rank, range(len(diagonal))))


def _mirror(vector: Row) -> Row:
    """The unit normal of Householder's reflection of this vector onto the first axis."""
    normal = [vector[0] + math.copysign(math.hypot(*vector), vector[0]), *vector[1:]]
    length = math.hypot(*normal) or 1.0
    return [entry / length for entry in normal]


def _reflect(vector: Row, normal: Row) -> Row:
    twice = 2 * sum(map(mul, vector, normal))
    return [entry - twice * part for entry, part in zip(vector, normal)]


def _reflect_both_sides(matrix: Sequence[Row], normal: Row) -> list[Row]:
    halfway = [_reflect(row, normal) for row in matrix]
    return [_reflect(column, normal) for column in zip(*halfway)]


def _tridiagonal(matrix: Sequence[Row]) -> tuple[Row, Row]:
    """Of a tridiagonal matrix with the same eigenvalues: the diagonal, and the square of the entry
    to the left of each."""
    diagonal, squares = [matrix[0][0]], [0.0]
    while len(matrix) > 1:
        edge = matrix[0][1:]
        matrix = _reflect_both_sides([row[1:] for row in matrix[1:]], _mirror(edge))
        diagonal.append(matrix[0][0])
        squares.append(sum(map(mul, edge, edge)))
    return diagonal, squares


def _count_below(diagonal: Row, squares: Row, x: float) -> int:
    """As many eigenvalues are below x as there are negative pivots once x is taken off."""
    pivot, negative = 1.0, 0
    for entry, square in zip(diagonal, squares):
        pivot = entry - x - square / pivot or 1e-300
        negative += pivot < 0
    return negative


def _bisect(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where a test starts to hold."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return low


def chance_positive(weights: Row) -> float:
    """P(sum of weights[j] z[j]^2 > 0) for independent standard normal z.

    With M(s) the product of (1 - 2 s weights[j])^(-1/2), this is the integral of
    Re(M(c + it) / (c + it)) / pi over t > 0. Imhof's formula has c = 0. Here c is where M(c) / c is
    least, so that nothing cancels and a far tail keeps its digits.
    """
    largest = max(weights)
    if largest <= 0:
        return 0.0
    ratios = [weight / largest for weight in weights]  # now 2 s is 1 at the first pole of M

    def height(s: complex) -> complex:
        return cmath.exp(-sum(cmath.log(1 - s * ratio) for ratio in ratios) / 2) / s

    least = _bisect(lambda s: sum(s * ratio / (1 - s * ratio) for ratio in ratios) > 2, 0, 1 - 1e-9)
    # t = width sinh(u) takes fine steps near the poles, and long ones in the slow tail.
    width, total = min(least, 1 - least) / math.sqrt(len(ratios)), height(least).real / 2
    for step in count(1):
        term = height(complex(least, width * math.sinh(step * _STEP))) * math.cosh(step * _STEP)
        total += term.real
        if abs(term) <= _NEGLIGIBLE * abs(total):
            break
    return total * width * _STEP / math.pi
