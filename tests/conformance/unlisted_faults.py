"""Faults that the diagnosis has no model of. They show whether wrong behaviour is caught as such.

Each is a few changed steps of the correct implementation, and the method in which it shows.
"""

import math
import random
import statistics

from tests.conformance.implementation import NORMAL, Bootstrap, at_position, mean, variance

RIGHT = Bootstrap()


def changed(method="percentile", **steps):
    return type("Faulty", (Bootstrap,), steps), method


def drawing(draw):
    return changed(draw=lambda self, data, rng: draw(data, len(data), rng))


def preparing(prepare):
    def op_bootstrap(self, request):
        return RIGHT.op_bootstrap({**request, "data": prepare(request["data"])})

    return changed(op_bootstrap=op_bootstrap)


def asking(**changes):
    def op_bootstrap(self, request):
        altered = {name: change(request) for name, change in changes.items()}
        return RIGHT.op_bootstrap({**request, **altered})

    return changed(op_bootstrap=op_bootstrap)


def averaging(statistic):
    return changed(mean=lambda self, values: statistic(values))


def ending(change, method="percentile"):
    def interval(self, run, request):
        return change(*RIGHT.interval(run, request), run["estimate"])

    return changed(method, interval=interval)


def collecting(change):
    return changed(replicates=lambda self, *both: change(RIGHT.replicates(*both)))


def sharing(shares):
    return changed(shares=lambda self, level: shares(1 - level))


def sticky(data, size, rng, chance=0.1):
    rows = rng.choices(data, k=size)
    for place in range(1, size):
        if rng.random() < chance:
            rows[place] = rows[place - 1]
    return rows


def not_twice_running(data, size, rng):
    row, rows = rng.randrange(size), []
    for step in rng.choices(range(1, size), k=size):
        row = (row + step) % size
        rows.append(data[row])
    return rows


def from_the_last(self, data, count, rng):
    resamples = [data]
    for _ in range(count):
        resamples.append(rng.choices(resamples[-1], k=len(data)))
    return resamples[1:]


def restarting(every):
    def resamples(self, data, count, rng):
        chunk = RIGHT.resamples(data, min(count, every), rng)
        return [chunk[place % every] for place in range(count)]

    return changed(resamples=resamples)


def each_twice(self, data, count, rng):
    half = RIGHT.resamples(data, (count + 1) // 2, rng)
    return (half + half)[:count]


def shortest(self, run, shares):
    ordered = sorted(run["replicates"])
    span = int(len(ordered) * (shares[1] - shares[0]))
    return min(zip(ordered, ordered[span:]), key=lambda ends: ends[1] - ends[0])


def bayesian(data, size, rng):
    weights = [rng.expovariate(1) for _ in data]
    return [sum(w * x for w, x in zip(weights, data)) / sum(weights)]


def first_call_only(self, request):
    self.sizes = getattr(self, "sizes", {})
    return self.sizes.setdefault((len(request["data"]), request["seed"] % 2), RIGHT(request))


def clipped(values, share=0.05):
    ordered, cut = sorted(values), int(share * len(values))
    return [min(max(value, ordered[cut]), ordered[-1 - cut]) for value in values]


def from_quartiles(self, replicates):
    low, high = self.percentile({"replicates": replicates}, (0.25, 0.75))
    return (high - low) / 1.349


def formula_t(self, run, shares):
    error = run["standard_error"]
    return [run["estimate"] + NORMAL.inv_cdf(share) * error for share in shares]


UNLISTED = {
    # Drawing
    "byte-modulo": drawing(lambda x, n, rng: [x[b % n] for b in rng.randbytes(n)]),
    "nibble-modulo": drawing(lambda x, n, rng: [x[rng.randrange(max(16, n)) % n] for _ in x]),
    "index-clamped": drawing(lambda x, n, rng: rng.choices([*x, x[-1]], k=n)),
    "index-wraps": drawing(lambda x, n, rng: rng.choices([*x, x[0]], k=n)),
    "past-the-end-is-zero": drawing(lambda x, n, rng: rng.choices([*x, 0], k=n)),
    "slot-left-zero": drawing(lambda x, n, rng: [0, *rng.choices(x, k=n - 1)]),
    "middle-skipped": drawing(lambda x, n, rng: rng.choices(x[: n // 2] + x[n // 2 + 1 :], k=n)),
    "slightly-tilted": drawing(lambda x, n, rng: [x[int(n * rng.random() ** 1.05)] for _ in x]),
    "sticky-index": drawing(sticky),
    "never-twice-running": drawing(not_twice_running),
    "drawn-in-pairs": drawing(lambda x, n, rng: (rng.choices(x, k=(n + 1) // 2) * 2)[:n]),
    "from-two-copies": drawing(lambda x, n, rng: rng.sample(x * 2, n)),
    "from-ten-copies": drawing(lambda x, n, rng: rng.sample(x * 10, n)),
    "halves-apart": drawing(
        lambda x, n, rng: (
            rng.choices(x[: n // 2], k=n // 2) + rng.choices(x[n // 2 :], k=n - n // 2)
        )
    ),
    "size-at-most-100": drawing(lambda x, n, rng: rng.choices(x, k=min(n, 100))),
    "size-at-least-10": drawing(lambda x, n, rng: rng.choices(x, k=max(n, 10))),
    "size-made-even": drawing(lambda x, n, rng: rng.choices(x, k=n // 2 * 2)),
    "size-63-per-cent": drawing(lambda x, n, rng: rng.choices(x, k=math.ceil(0.632 * n))),
    "index-in-a-byte": drawing(lambda x, n, rng: rng.choices(x[:256], k=n)),
    "first-1000-rows": drawing(lambda x, n, rng: rng.choices(x[:1000], k=n)),
    "normal-parametric": drawing(
        lambda x, n, rng: (
            [rng.gauss(mean(x), math.sqrt(variance(x) / n))] if n < 99 else rng.choices(x, k=n)
        )
    ),
    "smoothed": drawing(
        lambda x, n, rng: (
            [v + (max(x) - min(x)) * rng.uniform(-0.2, 0.2) for v in rng.choices(x, k=n)]
            if n < 20
            else rng.choices(x, k=n)
        )
    ),
    "bayesian-weights": drawing(
        lambda x, n, rng: bayesian(x, n, rng) if n < 20 else rng.choices(x, k=n)
    ),
    "last-resample-redrawn": changed(resamples=from_the_last),
    "restarts-every-100": restarting(100),
    "restarts-every-1024": restarting(1024),
    "two-workers-alike": changed(resamples=each_twice),
    "seed-zero-is-no-seed": changed(
        generator=lambda self, seed: random.Random(seed or random.getrandbits(60))
    ),
    "cached-by-size": changed(op_bootstrap=first_call_only),
    # Data
    "zeros-filtered": preparing(lambda data: [x for x in data if x] or data),
    "negatives-filtered": preparing(lambda data: [x for x in data if x >= 0] or data),
    "absolute-values": preparing(lambda data: list(map(abs, data))),
    "data-truncated": preparing(lambda data: list(map(int, data))),
    "data-to-one-decimal": preparing(lambda data: [round(x, 1) for x in data]),
    "data-winsorized": preparing(clipped),
    "header-row-dropped": preparing(lambda data: data[1:]),
    "zero-appended": preparing(lambda data: [*data, 0]),
    # The statistic
    "mean-over-n-less-one": averaging(lambda values: sum(values) / max(1, len(values) - 1)),
    "mean-over-n-plus-one": averaging(lambda values: sum(values) / (len(values) + 1)),
    "median-for-mean": averaging(statistics.median),
    "trimmed-mean": averaging(lambda values: mean(sorted(values)[len(values) // 20 :])),
    "floor-division": averaging(lambda values: sum(values) // len(values)),
    "sum-in-16-bits": averaging(
        lambda values: ((sum(values) + 2**15) % 2**16 - 2**15) / len(values)
    ),
    # Replicates
    "first-replicate-zero": collecting(lambda values: [0.0, *values[1:]]),
    "last-batch-zeros": collecting(lambda v: v[: len(v) // 64 * 64] + [0.0] * (len(v) % 64)),
    "distinct-replicates": collecting(
        lambda values: list(set(values)) * (1 + (len(set(values)) < 2))
    ),
    "outliers-removed": collecting(
        lambda values: sorted(values)[: len(values) - len(values) // 100]
    ),
    "accumulator-kept": collecting(lambda v: [x + 0.1 * y for x, y in zip(v, [0, *v])]),
    "at-most-200-resamples": asking(n_resamples=lambda request: min(200, request["n_resamples"])),
    "at-most-2000-resamples": asking(n_resamples=lambda request: min(2000, request["n_resamples"])),
    "n-resamples": asking(n_resamples=lambda request: max(2, len(request["data"]))),
    # Levels and ends
    "level-in-whole-percent": asking(level=lambda request: int(100 * request["level"]) / 100),
    "level-one-point-low": asking(level=lambda request: request["level"] - 0.01),
    "level-squared": asking(level=lambda request: request["level"] ** 2),
    "level-is-alpha": asking(level=lambda request: 1 - request["level"]),
    "level-at-most-95": asking(level=lambda request: min(0.95, request["level"])),
    "upper-tail-whole": sharing(lambda alpha: (alpha / 2, 1 - alpha)),
    "lower-tail-whole": sharing(lambda alpha: (alpha, 1 - alpha / 2)),
    "tails-uneven": sharing(lambda alpha: (0.4 * alpha, 1 - 0.6 * alpha)),
    "tails-in-whole-percent": sharing(lambda a: (int(50 * a) / 100, int(100 - 50 * a) / 100)),
    "rank-five-too-high": changed(
        quantile=lambda self, ordered, share: at_position(ordered, len(ordered) * share + 5)
    ),
    "unsorted": changed(ordered=lambda self, values: values),
    "sorted-by-size": changed(ordered=lambda self, values: sorted(values, key=abs)),
    "sorted-by-whole-part": changed(ordered=lambda self, values: sorted(values, key=int)),
    "range-for-interval": changed(
        percentile=lambda self, run, shares: (min(run["replicates"]), max(run["replicates"]))
    ),
    "shortest-interval": changed(percentile=shortest),
    "made-symmetric": ending(lambda low, high, t: (t - (high - low) / 2, t + (high - low) / 2)),
    "two-per-cent-narrow": ending(
        lambda low, high, t: (t + 0.98 * (low - t), t + 0.98 * (high - t))
    ),
    "three-per-cent-wide": ending(
        lambda low, high, t: (t + 1.03 * (low - t), t + 1.03 * (high - t))
    ),
    "clipped-at-zero": ending(lambda low, high, t: (max(0, low), max(0, high))),
    "offsets-for-ends": ending(lambda low, high, t: (low - t, high - t)),
    "least-width": ending(lambda low, high, t: (min(low, t - 0.01), max(high, t + 0.01))),
    # Other methods
    "basic-not-reversed": ending(lambda low, high, t: (high, low), "basic"),
    "basic-one-estimate": ending(lambda low, high, t: (low - t, high - t), "basic"),
    "normal-two-errors": changed("normal", score=lambda self, p: math.copysign(2, p - 0.5)),
    "normal-five-per-cent-wide": changed("normal", score=lambda self, p: 1.05 * NORMAL.inv_cdf(p)),
    "bca-without-z0": changed("bca", bias_correction=lambda self, run: 0.0),
    "bca-z0-negated": changed("bca", bias_correction=lambda self, run: -RIGHT.bias_correction(run)),
    "bca-z0-halved": changed(
        "bca", bias_correction=lambda self, run: RIGHT.bias_correction(run) / 2
    ),
    "bca-z0-is-the-share": changed(
        "bca", bias_correction=lambda self, run: NORMAL.cdf(RIGHT.bias_correction(run))
    ),
    "bca-a-halved": changed("bca", acceleration=lambda self, u: RIGHT.acceleration(u) / 2),
    "bca-a-without-six": changed("bca", acceleration=lambda self, u: 6 * RIGHT.acceleration(u)),
    "bca-a-absolute": changed("bca", acceleration=lambda self, u: abs(RIGHT.acceleration(u))),
    "bca-jackknife-short": changed("bca", left_out=lambda self, *both: RIGHT.left_out(*both)[:-1]),
    "bca-no-z0-below": changed(
        "bca",
        adjusted=lambda self, z0, a, p: NORMAL.cdf(
            z0 + (z0 + self.score(p)) / (1 - a * self.score(p))
        ),
    ),
    "studentized-is-normal": changed("studentized", studentized=formula_t),
    "studentized-by-variance": changed(
        "studentized", formula_error=lambda self, values: variance(values, 1) / len(values)
    ),
    "studentized-outer-sd": ending(
        lambda low, high, t: (t + 2 * (low - t), t + 2 * (high - t)), "studentized"
    ),
}

# These show only in the standard error.
OF_THE_ERROR = {
    "error-four-per-cent-high": changed(
        standard_error=lambda self, values: 1.04 * RIGHT.standard_error(values)
    ),
    "error-is-mean-deviation": changed(
        standard_error=lambda self, v: mean([abs(x - centre) for centre in [mean(v)] for x in v])
    ),
    "error-from-quartiles": changed(standard_error=from_quartiles),
    "error-about-zero": changed(standard_error=lambda self, v: math.hypot(*v) / math.sqrt(len(v))),
}
