"""Reading a column of a caller's numbers as integers over one denominator."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from contextlib import suppress
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from itertools import repeat, tee
from numbers import Rational, Real
from operator import eq, mul, truediv
from typing import Any

from .exact import quotient, to_fraction
from .vectors import Scaled, Vector, settle

DOUBLE = 2.0**-52  # the relative spacing of floats
SINGLE = 2.0**-23
_FAITHFUL_DIGITS = 15  # a decimal of up to 15 digits is what its float prints as
_OFFSET_SPREAD = 1e-9
_MAX_DENOMINATOR_BITS = 8192  # more than any decimal within the limits needs

# By width in bytes: the printed digits that mark a float as computed, and its rounding.
_NARROW_FLOATS = {2: (4, 2.0**-10), 4: (7, SINGLE)}


class Single(float):
    """An item of `array("f")`. Like NumPy's float32, it prints at its own precision."""

    itemsize = 4

    def __str__(self) -> str:
        texts = (f"{self:.{digits}g}" for digits in range(1, 10))
        return next((text for text in texts if array("f", [float(text)])[0] == self), "nan")


def read_numbers(cells: Sequence[Any], what: str = "the data") -> Scaled:
    """Exact, except that fractions with no usable common denominator are each rounded once."""
    kinds = set(map(type, cells))
    if kinds <= {int, bool}:
        return Scaled(list(map(int, cells)))
    if kinds <= {int, float} and _all_finite(cells):
        return _short_decimals(cells) or _long_decimals(cells)
    places = (f"value {index + 1} of {what} (index {index})" for index in range(len(cells)))
    ratios = [number.as_integer_ratio() for number in map(to_fraction, cells, places)]
    common = 1
    for denominator in {bottom for _, bottom in ratios}:
        common = math.lcm(common, denominator)
        if common.bit_length() > _MAX_DENOMINATOR_BITS:
            return read_numbers([quotient(top, bottom) for top, bottom in ratios], what)
    return Scaled([top * (common // bottom) for top, bottom in ratios], common)


def as_column(vector: Vector) -> tuple[Scaled, float]:
    """Defined values over one denominator, and the relative rounding that this took (or 0)."""
    vector = settle(vector)
    return (vector, 0.0) if isinstance(vector, Scaled) else (read_numbers(vector.floats()), DOUBLE)


def _all_finite(cells: Sequence[float]) -> bool:
    with suppress(OverflowError):  # an integer beyond the floats
        return all(map(math.isfinite, cells))
    return False


def _short_decimals(cells: Sequence[float]) -> Scaled | None:
    """The usual case, without printing each float.

    If i has at most 15 digits and i / 10^k rounds to x, then i / 10^k is what x prints as.
    """
    largest = max(map(abs, cells))
    for places in range(_FAITHFUL_DIGITS + 1):
        scale = 10**places
        if largest * scale >= 10**_FAITHFUL_DIGITS:
            break
        if round(cells[0] * scale) / scale == cells[0]:
            whole, again = tee(map(round, map(mul, cells, repeat(scale))))
            if all(map(eq, map(truediv, whole, repeat(scale)), cells)):
                return Scaled(list(again), scale)
    return None


def _long_decimals(cells: Sequence[float]) -> Scaled:
    """A float prints at most 17 digits, so the one nearest 0 says how many places can occur."""
    least = Decimal(repr(min(filter(None, map(abs, cells)))))
    places = max(0, _FAITHFUL_DIGITS + 1 - least.adjusted())
    shift = Context(prec=MAX_PREC, Emax=MAX_EMAX, clamp=0).scaleb  # it never has to round
    whole = list(map(int, map(shift, map(Decimal, map(repr, cells)), repeat(Decimal(places)))))
    common = math.gcd(10**places, *whole)
    return Scaled([number // common for number in whole], 10**places // common)


def is_float(cell: object) -> bool:
    """True for floats of any width; NumPy's narrow ones are no subclass of `float`."""
    return isinstance(cell, float) or (isinstance(cell, Real) and not isinstance(cell, Rational))


def may_be_rounded(cell: Any) -> bool:
    """A whole float is exact, until it is so large that every float is whole."""
    return is_float(cell) and bool(cell % 1 or abs(cell) * narrow_rounding([cell], DOUBLE) >= 2)


def narrow_rounding(cells: Sequence[Any], otherwise: float = 0.0) -> float:
    """Float code sees a float32 0.1 as 0.100000001, however short it prints."""
    width = min(getattr(cell, "itemsize", 8) if is_float(cell) else 8 for cell in cells)
    return _NARROW_FLOATS[width][1] if width in _NARROW_FLOATS else otherwise


def _is_plainly_short(cell: object) -> bool:
    return type(cell) is int or (type(cell) is float and len(repr(cell)) < _FAITHFUL_DIGITS)


def rounding_of(cells: Sequence[Any]) -> float:
    """The relative rounding that computed values carry, or 0 if the values look typed.

    A value that is not whole and fills its type's digits (k/3, k*0.1, a logarithm) was computed.
    Spreadsheets and R write such values with 15 digits. Fractions are exact by declaration.
    """
    distinct = set(cells)
    if all(map(_is_plainly_short, distinct)):
        return 0.0
    parts = [
        cell
        for cell in distinct
        if may_be_rounded(cell) or (isinstance(cell, Decimal) and cell != int(cell))
    ]
    if not parts:
        return 0.0
    lengths = (len(Decimal(str(cell).removesuffix(".0")).as_tuple().digits) for cell in parts)
    width = min(getattr(cell, "itemsize", 8) for cell in parts)
    if width in _NARROW_FLOATS:
        full, rounding = _NARROW_FLOATS[width]
        return rounding if any(length >= full for length in lengths) else 0.0
    rounding, low, high = 0.0, float(min(parts)), float(max(parts))
    # 10000000000001.5 has 15 digits too; it was typed if only the last few of them vary.
    is_offset = 0 < high - low < _OFFSET_SPREAD * max(-low, high)
    for length in lengths:
        if length == _FAITHFUL_DIGITS and not is_offset:
            rounding = 10.0 ** (1 - _FAITHFUL_DIGITS)
        elif length in (_FAITHFUL_DIGITS + 1, _FAITHFUL_DIGITS + 2):
            floats = list(map(float, parts))
            was_single = array("f", floats).tolist() == floats  # widened on the way here
            return SINGLE if was_single else DOUBLE
    return rounding
