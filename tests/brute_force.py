"""The bootstrap by brute force, in fractions. It imports nothing from refboot, on purpose."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product
from statistics import NormalDist


def exact(values):
    return [Fraction(str(value)) for value in values]


def mean(x):
    return Fraction(sum(x)) / len(x)


def central(x, order):
    centre = mean(x)
    return mean([(value - centre) ** order for value in x])


def variance(x):
    return central(x, 2) * len(x) / (len(x) - 1)


def covariance(x, y):
    return (mean([a * b for a, b in zip(x, y)]) - mean(x) * mean(y)) * len(x) / (len(x) - 1)


def quantile(x, share):
    """Linear interpolation at (n - 1) p, counted from 0."""
    ordered, place = sorted(x), (len(x) - 1) * Fraction(share)
    below, above = math.floor(place), math.ceil(place)
    return ordered[below] + (place - below) * (ordered[above] - ordered[below])


def median(x):
    return quantile(x, Fraction(1, 2))


def ideal(x, statistic, size=None):
    """How often each value comes up among all n^size ordered resamples."""
    return Counter(statistic(list(rows)) for rows in product(x, repeat=size or len(x)))


def leave_one_out(x, statistic):
    return [statistic(x[:place] + x[place + 1 :]) for place in range(len(x))]


def lehmer_states(seed):
    while True:
        seed = 16807 * seed % 2147483647
        yield seed


def lehmer_resamples(x, seed, count):
    states = lehmer_states(seed)
    return [[x[len(x) * next(states) // 2147483647] for _ in x] for _ in range(count)]


def ends(replicates, lower_tail, upper_tail):
    ordered = sorted(replicates)
    ranks = [max(1, math.ceil(len(ordered) * tail)) for tail in (lower_tail, upper_tail)]
    return ordered[ranks[0] - 1], ordered[-ranks[1]]


def acceleration(jackknife):
    influence = [mean(jackknife) - value for value in jackknife]
    squares = sum(value**2 for value in influence)
    return float(sum(value**3 for value in influence)) / (6 * float(squares) ** 1.5)


def bca(replicates, estimate, a, tail):
    normal = NormalDist()
    below = sum(value < estimate for value in replicates) + replicates.count(estimate) / 2
    z0 = normal.inv_cdf(below / len(replicates))
    scores = [z0 + normal.inv_cdf(share) for share in (tail, 1 - tail)]
    low, high = (normal.cdf(z0 + y / (1 - a * y)) for y in scores)
    return ends(replicates, low, 1 - high)
