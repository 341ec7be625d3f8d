"""Correct implementations with different habits. None may ever be accused."""

import math
import random
import struct

from tests.conformance.implementation import Bootstrap, fixed, mean, one_operation

ALL_FIELDS = ("low", "high", "standard_error", "replicates")


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def printed(adapter, write):
    """The adapter with every figure passed through `write`."""

    def rounded(request):
        reply = adapter(request)
        if reply.get("unsupported"):
            return reply
        return {
            name: list(map(write, value)) if isinstance(value, list) else write(value)
            for name, value in reply.items()
        }

    return rounded


class RunningMean(Bootstrap):
    """Its rounding depends on the order of the draws, which splits ties."""

    def mean(self, values):
        total = 0.0
        for value in values:
            total += value / len(values)
        return total


class SinglePrecision(Bootstrap):
    def mean(self, values):
        return single(sum(map(single, values)) / len(values))


class SortsFirst(Bootstrap):
    def resamples(self, data, count, rng):
        return super().resamples(sorted(data), count, rng)


class SeedsFromData(Bootstrap):
    def op_bootstrap(self, request):
        return super().op_bootstrap({**request, "seed": f"{request['seed']}{request['data']}"})


class Lehmer(Bootstrap):
    def resamples(self, data, count, rng):
        size = len(data)
        wanted = {"seed": rng.randrange(1, 2**31 - 1), "size": size, "count": size * count}
        values = [data[row] for row in self.op_lehmer(wanted)["indices"]]
        return list(map(list, zip(*[iter(values)] * size)))


class Balanced(Bootstrap):
    def resamples(self, data, count, rng):
        deck = sorted(data * count, key=lambda _: rng.random())
        return list(map(list, zip(*[iter(deck)] * len(data))))


class Poisson(Bootstrap):
    WEIGHTS = tuple(1 / math.factorial(count) for count in range(15))

    def draw(self, data, rng):
        counts = rng.choices(range(15), self.WEIGHTS, k=len(data))
        return [value for value, count in zip(data, counts) for _ in range(count)]


class BootstrapScale(Bootstrap):
    """Studentizes as arch does, by the bootstrap's own standard error."""

    def studentized(self, run, shares):
        scale = self.standard_error(run["replicates"])
        return super().studentized({**run, "standard_error": scale}, shares)


class Nested(BootstrapScale):
    def op_bootstrap(self, request):
        self.inner = random.Random(-request["seed"] - 1)
        return super().op_bootstrap(request)

    def formula_error(self, values):
        return self.standard_error(list(map(mean, self.resamples(values, 25, self.inner))))


def hard_coded(adapter, seed):
    return lambda request: adapter({**request, "seed": seed})


def scores_only(function):
    def interval(data):
        if not set(data) <= {0, 1}:
            raise ValueError("scores must be 0 or 1")
        return function(data)

    return interval


def only(method, implementation, fields=("low", "high")):
    return one_operation(implementation, fields, [method])


# name: a function of the run's number that gives (adapter, declarations)
ADAPTERS = {
    "every-operation": lambda run: (Bootstrap(), {}),
    "ends-of-every-method": lambda run: (
        one_operation(Bootstrap("plus-one", ties=0, corrected_centre=True)),
        {},
    ),
    "inverse-cdf": lambda run: (
        only("percentile", Bootstrap("inverse-cdf", lost=0), ALL_FIELDS),
        {},
    ),
    "truncated-index": lambda run: (only("percentile", Bootstrap("truncated-index")), {}),
    "index-less-one": lambda run: (only("percentile", Bootstrap("index-less-one")), {}),
    "ceiling-index": lambda run: (only("bca", Bootstrap("ceiling-index", ties=1), ALL_FIELDS), {}),
    "split-ties": lambda run: (only("bca", RunningMean("nearest", ties=0)), {}),
    "two-decimals": lambda run: (
        printed(only("basic", Bootstrap("hazen"), ALL_FIELDS), lambda x: round(x, 2)),
        {},
    ),
    "four-digits": lambda run: (
        printed(only("bca", Bootstrap("outward"), ALL_FIELDS), lambda x: float(f"{x:.4g}")),
        {},
    ),
    "single-precision": lambda run: (only("percentile", SinglePrecision(), ALL_FIELDS), {}),
    "error-alone": lambda run: (only("percentile", SeedsFromData(lost=0), ["standard_error"]), {}),
    "lehmer": lambda run: (only("normal", Lehmer()), {}),
    "bootstrap-scale": lambda run: (only("studentized", BootstrapScale()), {}),
    "nested": lambda run: (only("studentized", Nested()), {}),
    "balanced": lambda run: (only("percentile", Balanced(), ALL_FIELDS), {"scheme": "balanced"}),
    "poisson": lambda run: (only("percentile", Poisson(), ALL_FIELDS), {"scheme": "poisson"}),
    "hard-coded-seed": lambda run: (hard_coded(only("percentile", Bootstrap()), run), {}),
}

# name: a function of the run's number that gives (function of the data, declarations)
FUNCTIONS = {
    "fixed-1000": lambda run: (fixed(Bootstrap("truncated-index"), seeds=run), {}),
    "fixed-1000-bca-undeclared": lambda run: (fixed(Bootstrap(ties=0), "bca", seeds=run), {}),
    "fixed-1000-hard-coded-seed": lambda run: (fixed(Bootstrap(), seed=run), {}),
    "fixed-1000-hard-coded-sorted": lambda run: (fixed(SortsFirst("nearest"), seed=run), {}),
    "fixed-1000-scores": lambda run: (
        scores_only(fixed(Bootstrap(), seeds=run)),
        {"domain": "binary"},
    ),
}
