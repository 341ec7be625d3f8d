"""The shortcuts for whole vectors agree with working entry by entry."""

import math
from fractions import Fraction

from hypothesis import example, given
from hypothesis import strategies as st

from refboot.numeric.arithmetic import divide, square_root
from refboot.numeric.exact import root
from refboot.numeric.reading import read_numbers
from refboot.numeric.vectors import Ratios, Scaled
from tests.kernels.test_bootstrap_kernels import values

WHOLE = st.sampled_from([0, 1, 3, -2, 10**17 + 1, 7 * 10**310, 3 * 10**330])


@given(st.lists(st.tuples(WHOLE, WHOLE.map(abs)), min_size=1, max_size=3))
@example([(1, 7 * 10**310)])  # a ratio that has lost digits, and one that has become 0
@example([(3, 1), (1, 3 * 10**330)])
def test_roots(pairs):
    expected = [root(Fraction(top, bottom)) if bottom else math.nan for top, bottom in pairs]
    assert values([square_root(Ratios(*zip(*pairs)))]) == values([expected])


@given(st.lists(st.tuples(WHOLE, WHOLE), min_size=1, max_size=3), st.sampled_from([1, 4, 6]))
def test_quotients(pairs, unit):
    tops, bottoms = zip(*pairs)
    expected = [Fraction(top * unit, 6 * bottom) if bottom else math.nan for top, bottom in pairs]
    assert values([divide(Scaled(tops, 6), Scaled(bottoms, unit))]) == values([expected])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(), min_size=1))
@example([5e-324, 1.7e308, 0.0, 1 / 3, 10**300 + 1])
@example([0.5, 0.25, 0.1 + 0.2])
def test_floats_are_read_as_they_print(cells):
    assert values([read_numbers(cells)]) == values([[Fraction(repr(cell)) for cell in cells]])
