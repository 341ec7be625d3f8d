"""The 45 faults that published code is known to have, or that its formulas invite.

Each is the correct implementation with one step changed. `only` names a few cases that are
enough to catch it, so that the quick tests need not make 45 whole runs.
"""

import math
import random

from tests.conformance.implementation import NORMAL, Bootstrap, at_position, mean, variance

LISTED = {}
ENDS = ("sample.percentile.skewed", "sample.percentile.odd")


def fault(name, *only):
    def register(implementation):
        LISTED[name] = (implementation, only)
        return implementation

    return register


@fault("skip-last", *ENDS)
class SkipLast(Bootstrap):
    def draw(self, data, rng):
        return rng.choices(data[:-1], k=len(data))


@fault("slot-unfilled", *ENDS)
class SlotUnfilled(Bootstrap):
    def draw(self, data, rng):
        return [*rng.choices(data, k=len(data) - 1), data[0]]


@fault("no-replacement", *ENDS)
class HalfWithoutReplacement(Bootstrap):
    def draw(self, data, rng):
        return rng.sample(data, len(data) // 2)


@fault("wrong-size", *ENDS)
class HalfSize(Bootstrap):
    def draw(self, data, rng):
        return rng.choices(data, k=len(data) // 2)


@fault("repeats-dropped", *ENDS)
class RepeatsDropped(Bootstrap):
    def draw(self, data, rng):
        return [data[row] for row in set(rng.choices(range(len(data)), k=len(data)))]


@fault("pairs-broken", "layout.percentile.paired")
class PairsBroken(Bootstrap):
    def draw_two(self, a, b, paired, rng):
        return super().draw_two(a, b, False, rng)


@fault("pairs-forced", "layout.percentile.independent")
class PairsForced(Bootstrap):
    def draw_two(self, a, b, paired, rng):
        return super().draw_two(a, b, True, rng)


@fault("block-last-start", "layout.percentile.blocks")
class BlockLastStart(Bootstrap):
    def block_starts(self, size, length):
        return range(size - length)


@fault("shared-buffer", "hard.percentile.altering-statistic")
class SharedBuffer(Bootstrap):
    def estimate(self, statistic, data):
        return statistic(data)


@fault("stream-repeated", "draws.decoded")
class StreamRepeated(Bootstrap):
    workers = 4

    def resamples(self, data, count, rng):
        share = super().resamples(data, -(-count // self.workers), rng)
        return [list(share[place % len(share)]) for place in range(count)]


@fault("seed-ignored", "seed.repeats")
class SeedIgnored(Bootstrap):
    def __init__(self):
        super().__init__()
        self.running = random.Random(1)

    def generator(self, seed):
        return self.running


@fault("global-reseed", "seed.shared-generator")
class GlobalReseed(Bootstrap):
    def generator(self, seed):
        random.seed(seed)
        return random


@fault("low-bits", *ENDS)
class LowBits(Bootstrap):
    def resamples(self, data, count, rng):
        state, values = rng.getrandbits(32), []
        for _ in range(count * len(data)):
            state = (1664525 * state + 1013904223) % 2**32
            values.append(data[state % len(data)])
        return list(map(list, zip(*[iter(values)] * len(data))))


@fault("shuffle-biased", "draws.shuffle")
class SwapsWithAny(Bootstrap):
    def shuffled(self, items, rng):
        items = list(items)
        for place, other in enumerate(rng.choices(range(len(items)), k=len(items))):
            items[place], items[other] = items[other], items[place]
        return items


@fault("se-over-root-b", *ENDS)
class ErrorOverRootB(Bootstrap):
    def standard_error(self, replicates):
        return super().standard_error(replicates) / math.sqrt(len(replicates))


@fault("bias-sign", "vector.given-replicates.summary-pvar")
class BiasSign(Bootstrap):
    def corrected(self, estimate, bias):
        return estimate + bias


@fault("wrong-centre", "sample.basic.variance")
class WrongCentre(Bootstrap):
    def centre(self, estimate, replicates):
        return mean(replicates)


@fault("jackknife-scale", "vector.jackknife")
class JackknifeScale(Bootstrap):
    def jackknife_error(self, values):
        return math.sqrt(variance(values))


@fault("raw-moments", "hard.percentile.offset-1e9")
class RawMoments(Bootstrap):
    def variance(self, values, lost=0):
        squares = sum(value * value for value in values)
        return max(0, squares - sum(values) ** 2 / len(values)) / (len(values) - lost)


@fault("alpha-not-halved", *ENDS)
class AlphaNotHalved(Bootstrap):
    def shares(self, level):
        return 1 - level, level


@fault("level-ignored", "sample.percentile.level-50", "sample.percentile.level-80")
class LevelIgnored(Bootstrap):
    def shares(self, level):
        return 0.025, 0.975


@fault("percent-units", *ENDS)
class PercentUnits(Bootstrap):
    def quantile(self, ordered, share):
        return super().quantile(ordered, share / 100)


@fault("text-sort", *ENDS)
class TextSort(Bootstrap):
    def ordered(self, values):
        return sorted(values, key=str)


@fault("rank-rounding", "hard.whole-ranks")
class RankRounding(Bootstrap):
    def quantile(self, ordered, share):
        return at_position(ordered, math.floor((len(ordered) + 1) * share))


@fault("nan-replicates", "hard.undefined-replicates")
class SilentlyDropped(Bootstrap):
    def correlations(self, pairs, request):
        reply = super().correlations(pairs, request)
        return {"low": reply["low"], "high": reply["high"]}


@fault("integer-statistic", "hard.bca.integer-statistic")
class IntegerStatistic(Bootstrap):
    def bias_correction(self, run):
        share = NORMAL.cdf(super().bias_correction(run))
        share = type(run["estimate"])(share)
        return NORMAL.inv_cdf(share) if share else math.nan

    def quantile(self, ordered, share):
        return share if math.isnan(share) else super().quantile(ordered, share)


@fault("ends-swapped", "sample.bca.skewed")
class EndsSwapped(Bootstrap):
    def score(self, share):
        return -super().score(share)


@fault("pivot-not-flipped", "sample.studentized.skewed")
class PivotNotFlipped(Bootstrap):
    def basic(self, run, shares):
        return self.percentile(run, shares)

    def studentized(self, run, shares):
        return [2 * run["estimate"] - end for end in reversed(super().studentized(run, shares))]


@fault("one-se-for-all", "sample.studentized.skewed")
class OneErrorForAll(Bootstrap):
    def pivots(self, run):
        return [(value - run["estimate"]) / run["standard_error"] for value in run["replicates"]]


@fault("sd-for-variance", "sample.studentized.skewed")
class RootOfError(Bootstrap):
    def formula_error(self, values):
        return math.sqrt(super().formula_error(values))


@fault("acc-sign", "sample.bca.skewed")
class AccelerationSign(Bootstrap):
    def influence(self, run):
        return [-value for value in super().influence(run)]


@fault("acc-from-replicates", "sample.bca.skewed")
class AccelerationFromReplicates(Bootstrap):
    def influence(self, run):
        return super().influence({"jackknife": run.get("replicates", run["jackknife"])})


@fault("acc-wrong-power", "sample.bca.level-50", "invariance.bca.scale-down")
class FourthPowers(Bootstrap):
    def acceleration(self, influence):
        return sum(u**4 for u in influence) / (6 * sum(u**2 for u in influence) ** 1.5)

    def adjusted(self, z0, a, share):
        w = z0 + self.score(share)
        return NORMAL.cdf(z0 + w / (1 - a * w))


@fault("z0-once", "sample.bca.skewed")
class CorrectionOnce(Bootstrap):
    def adjusted(self, z0, a, share):
        w = z0 + self.score(share)
        return NORMAL.cdf(w / (1 - a * w))


@fault("acc-joint-delete", "layout.bca.independent")
class JointDelete(Bootstrap):
    def two_influences(self, a, b):
        return [x - y - (mean(a) - mean(b)) for x, y in zip(a, b)]


class NanLevels(Bootstrap):
    """As in C: nothing is raised, and a level that is NaN becomes rank 0."""

    def acceleration(self, influence):
        squares = sum(u * u for u in influence)
        bottom = 6 * squares * math.sqrt(squares)
        return sum(u * u * u for u in influence) / bottom if bottom else math.nan

    def quantile(self, ordered, share):
        return ordered[0] if math.isnan(share) else super().quantile(ordered, share)


@fault("acc-unscaled", "hard.bca.huge-scale", "hard.bca.tiny-scale")
class Unscaled(NanLevels):
    def acceleration(self, influence):
        return super().acceleration(influence) if any(influence) else 0.0


@fault("nan-level-to-rank", "edge.bca.tied-median")
class FlatJackknife(NanLevels):
    def acceleration(self, influence):
        return Bootstrap.acceleration(self, influence) if any(influence) else math.nan


@fault("level-out-of-range", "hard.bca-pole")
class PastThePole(Bootstrap):
    def adjusted(self, z0, a, share):
        w = z0 + self.score(share)
        return NORMAL.cdf(z0 + w / (1 - a * w))


@fault("p-strict", "vector.permutation")
class StrictP(Bootstrap):
    def reaches(self, value, observed):
        return not super().reaches(-value, -observed)


@fault("p-no-plus-one", "test.permutation.never-zero")
class NoPlusOne(Bootstrap):
    def sampled_p(self, hits, count):
        return hits / count


@fault("p-rounded-ties", "vector.permutation.tenths")
class RoundedTies(Bootstrap):
    def reaches(self, value, observed):
        return super().reaches(value, observed) and value >= observed - 1e-14 * abs(observed)


@fault("p-nan", "vector.permutation.undefined")
class NanIsNotExtreme(Bootstrap):
    def reaches(self, value, observed):
        return value >= observed - 1e-9


@fault("p-uncapped", "vector.permutation.capped")
class Uncapped(Bootstrap):
    def two_sided(self, less, greater):
        return 2 * min(less, greater)


@fault("equal-split", "vector.permutation")
class EqualSplit(Bootstrap):
    def first_size(self, a, b):
        return (len(a) + len(b)) // 2


@fault("null-not-imposed", "test.bootstrap.null")
class NullNotImposed(Bootstrap):
    def under_null(self, sample, null):
        return sample
