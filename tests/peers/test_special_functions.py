"""The distribution functions against mpmath, to 1e-12 relative, far tails included."""

from fractions import Fraction

import mpmath
import pytest

from refboot.numeric import special

DEGREES = [1, 2, 3, 7, 7.5, 30, 59, 61, 1000, 9989, 1_000_000]
SMALLEST = 1e-305  # below this a float has fewer than 12 digits


@pytest.fixture(autouse=True)
def _more_digits():
    with mpmath.workdps(32):
        yield


def assert_close(ours, true):
    assert abs(ours - true) <= 1e-12 * max(abs(true), SMALLEST)


def beta(a, b, x, y):
    """I_x(a, b), where y = 1 - x."""
    if x * b > y * a:
        return 1 - beta(b, a, y, x)
    if max(a, b) <= 100:
        return mpmath.betainc(a, b, 0, x, regularized=True)
    # mpmath's series stalls here, so integrate the density at x exp(-s / a).
    front = mpmath.exp(a * mpmath.log(x) + b * mpmath.log(y) - log_beta(a, b)) / a
    area = mpmath.quad(
        lambda s: mpmath.exp(-s) * ((1 - x * mpmath.exp(-s / a)) / y) ** (b - 1),
        [0, 1, 4, 16, 64, 256, 1024, 4096],
        method="gauss-legendre",
    )
    return front / y * area


def log_beta(a, b):
    return mpmath.loggamma(a) + mpmath.loggamma(b) - mpmath.loggamma(a + b)


def f_tail(f, top, bottom):
    f, top, bottom = mpmath.mpf(f), mpmath.mpf(top), mpmath.mpf(bottom)
    whole = bottom + top * f
    return beta(bottom / 2, top / 2, bottom / whole, top * f / whole)


def student_cdf(t, degrees):
    tail = f_tail(mpmath.mpf(t) ** 2, 1, degrees) / 2
    return tail if t < 0 else 1 - tail


@pytest.mark.parametrize("degrees", DEGREES)
@pytest.mark.parametrize("t", [1e-9, 0.3, 1, 1.73, 2.5, 6, 20, 37, 1e3, 1e9, 1e150, 1e300])
def test_student_cdf(t, degrees):
    assert_close(special.student_cdf(-t, degrees), student_cdf(-t, degrees))
    assert_close(special.student_cdf(t, degrees), student_cdf(t, degrees))


@pytest.mark.parametrize("degrees", DEGREES)
@pytest.mark.parametrize("p", [1e-300, 1e-40, 1e-9, 0.025, 0.3, 0.5 - 1e-15, 0.975, 1 - 1e-15])
def test_student_quantile_is_bracketed(p, degrees):
    t = mpmath.mpf(special.student_quantile(p, degrees))
    assert student_cdf(t - abs(t) * 1e-12, degrees) < p < student_cdf(t + abs(t) * 1e-12, degrees)


@pytest.mark.parametrize("bottom", DEGREES)
@pytest.mark.parametrize("top", [1, 2, 4, 11, 200])
@pytest.mark.parametrize("f", [1e-30, 0.01, 0.9, 1, 1.2, 8.92, 100, 1e4, 1e25, 1e200])
def test_f_tail(f, top, bottom):
    assert_close(special.f_tail(f, top, bottom), f_tail(f, top, bottom))


@pytest.mark.parametrize("degrees", DEGREES)
@pytest.mark.parametrize("distance", [-3, -0.5, 0, 0.1, 1, 3, 10, 36, 300, 900])
def test_chi_square_tail(distance, degrees):
    x = max(degrees + distance * (2 * degrees) ** 0.5, 1e-8)
    true = mpmath.gammainc(mpmath.mpf(degrees) / 2, mpmath.mpf(x) / 2, regularized=True)
    assert_close(special.chi_square_tail(x, degrees), true)


@pytest.mark.parametrize("x", [-37, -20, -8, -1.96, -1e-9, 0.5, 6])
def test_normal(x):
    assert_close(special.normal_cdf(x), mpmath.ncdf(x))
    p = Fraction(mpmath.nstr(mpmath.ncdf(x), 50))
    assert special.normal_quantile(p) == pytest.approx(x, rel=1e-12, abs=1e-15)
