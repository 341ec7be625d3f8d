"""Closed forms for a statistic of one rank, of two neighbouring ranks, or of the two extremes.

Below there are m draws, the urn's whole weight is N, and c(j) is the weight of its j least values.
A power c^k counts sequences of k draws; without replacement it is the falling power.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate
from operator import sub

from ..numeric.vectors import Scaled
from .plans import STEP, Outcomes, Plan, adding, capped, holding, multiplying, without_runner
from .ranked import Ranked
from .urns import Urn

ORDER_STATISTICS = "order-statistics"

Pairs = Iterator[tuple[int, int, int]]  # the places of the lower and the upper value, and a weight


def order_plan(ranked: Ranked) -> Plan[Outcomes] | None:
    urn = ranked.urn
    ranks = [rank for rank, weight in enumerate(ranked.weights, 1) if weight]
    if not 1 <= len(ranks) <= 2:
        return None
    low, high = ranks[0], ranks[-1]
    kinds, bits = len(urn.items), urn.bits
    share = low / urn.count
    powering = 3 * multiplying(bits / 2, bits / 2)
    seconds = kinds * (powering + min(low, urn.count - low + 1) * (3 * STEP + 6 * adding(bits)))
    count = kinds if low == high else kinds * (kinds + 1) / 2
    if low == high:
        pairs = partial(_one_rank, urn, low)
    elif high == low + 1:
        pairs = partial(_neighbours, urn, low)
        seconds += count * multiplying(share * bits, (1 - share) * bits)
    elif (low, high) == (1, urn.count):
        pairs = partial(_extremes, urn)
        seconds += min(count, urn.whole) * powering + 3 * count * adding(bits)
    else:
        return None
    lower, upper = ranked.weights[low - 1], ranked.weights[high - 1] * (high > low)
    step = math.gcd(*(item - urn.items[0] for item in urn.items)) * math.gcd(lower, upper) or 1
    width = (urn.items[-1] - urn.items[0]) * (abs(lower) + abs(upper))
    size = min(count, capped(width // step + 1))
    seconds += count * (3 * STEP + adding(bits))
    run = partial(without_runner, partial(_outcomes, ranked, pairs, lower, upper))
    job = f"{urn.count:,} draws from {kinds:,} distinct values"
    return Plan((ORDER_STATISTICS,), job, size, bits, seconds, size * holding(bits), run)


def _outcomes(ranked: Ranked, pairs: Callable[[], Pairs], lower: int, upper: int) -> Outcomes:
    values = ranked.urn.items
    totals: dict[int, int] = defaultdict(int)
    for first, second, weight in pairs():
        if weight:
            totals[lower * values[first] + upper * values[second]] += weight
    return Outcomes((Scaled(list(totals), ranked.denominator),), list(totals.values()))


def _one_rank(urn: Urn, rank: int) -> Pairs:
    """The draw of rank r is at most value j when at least r draws come from the weight c(j)."""
    total, mirrored = urn.total, urn.count + 1 - rank
    before = 0
    for place, weight in enumerate(accumulate(urn.weights)):
        if rank >= mirrored:
            at_most = _at_least(urn, rank, weight)
        else:  # the same by the shorter sum
            at_most = total - _at_least(urn, mirrored, urn.whole - weight)
        yield place, place, at_most - before
        before = at_most


def _at_least(urn: Urn, least: int, weight: int) -> int:
    """The sum over k >= least of C(m, k) c^k (N - c)^(m - k); each term from the one after it."""
    if not weight:
        return 0
    count, rest, removed = urn.count, urn.whole - weight, int(not urn.replaced)
    most = count if urn.replaced else min(count, weight)
    term = math.comb(count, most) * urn.ways(weight, most) * urn.ways(rest, count - most)
    total = 0
    for k in range(most, least - 1, -1):
        total += term
        term *= k * (rest - removed * (count - k))
        term //= (count - k + 1) * (weight - removed * (k - 1))
    return total


def _neighbours(urn: Urn, rank: int) -> Pairs:
    """Ranks r and r + 1 hold values i < j when r of the draws have greatest value i, and the
    others have least value j. The rest of the weight of value i at rank r belongs to (i, i)."""
    cumulative = list(accumulate(urn.weights, initial=0))
    orders = math.comb(urn.count, rank)
    at_most = [orders * urn.ways(weight, rank) for weight in cumulative]
    at_least = [urn.ways(urn.whole - weight, urn.count - rank) for weight in cumulative]
    leasts = list(map(sub, at_least, at_least[1:]))
    for first, _, weight in _one_rank(urn, rank):
        greatest = at_most[first + 1] - at_most[first]
        yield first, first, weight - greatest * at_least[first + 1]
        for second in range(first + 1, len(leasts)):
            yield first, second, greatest * leasts[second]


def _extremes(urn: Urn) -> Pairs:
    """All draws lie from value i to value j, less the sequences that miss either end."""
    cumulative = list(accumulate(urn.weights, initial=0))
    within = cache(partial(urn.ways, draws=urn.count))
    for first, (below, through) in enumerate(zip(cumulative, cumulative[1:])):
        before = 0  # the weight of: least value i, and greatest below j
        for second in range(first, len(urn.items)):
            top = cumulative[second + 1]
            up_to = within(top - below) - within(top - through)
            yield first, second, up_to - before
            before = up_to
