"""Permutation tests by brute force over every ordering. It imports nothing from refboot."""

from fractions import Fraction
from itertools import accumulate, permutations, product


def regroupings(*groups):
    ends = list(accumulate(map(len, groups), initial=0))
    for order in permutations([value for group in groups for value in group]):
        yield [list(order[first:stop]) for first, stop in zip(ends, ends[1:])]


def swaps(*columns):
    for rows in product(*map(permutations, zip(*columns))):
        yield list(map(list, zip(*rows)))


def flips(column):
    for values in product(*([value, -value] for value in column)):
        yield [list(values)]


def pairings(x, y):
    for order in permutations(y):
        yield [x, list(order)]


def p_values(arrangements, statistic, *columns):
    observed = statistic(*columns)
    values = [statistic(*arranged) for arranged in arrangements(*columns)]
    less = Fraction(sum(value <= observed for value in values), len(values))
    greater = Fraction(sum(value >= observed for value in values), len(values))
    return {"less": less, "greater": greater, "two-sided": min(1, 2 * less, 2 * greater)}
