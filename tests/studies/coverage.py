"""How often each interval really covers: the tables of docs/coverage.md.

python3 -m tests.studies.coverage [--trials 4000] [--jobs 2]

The data come from Python's own generator and are rounded to four decimals; the true values are
known in closed form. Each trial has its own seeds, so the number of jobs changes nothing.
"""

import argparse
import math
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from statistics import NormalDist

import refboot as rb

LEVEL = 0.95
RESAMPLES = 1999
SIZES = (10, 30, 100)
RESAMPLED = ("percentile", "basic", "normal", "bc", "bca")

QUANTILE_FUNCTIONS = {
    "normal": NormalDist().inv_cdf,
    "exponential": lambda share: -math.log(share),
    "lognormal": lambda share: math.exp(NormalDist().inv_cdf(share)),
}
# For each statistic: its intervals, and its true value under each distribution.
STUDIES = {
    "mean": (
        (*RESAMPLED, "studentized", "t"),
        {"normal": 0, "exponential": 1, "lognormal": math.exp(1 / 2)},
    ),
    "median": (RESAMPLED, {"normal": 0, "lognormal": 1}),
}


def trial(statistic, shape, size, number):
    generator = random.Random(f"{statistic} {shape} {size} {number}")
    data = [round(QUANTILE_FUNCTIONS[shape](generator.random()), 4) for _ in range(size)]
    return rb.bootstrap(data, statistic, n_resamples=RESAMPLES, rng=generator.getrandbits(64))


def outcomes(statistic, shape, size, trials):
    """For each method, how often the interval lay below the truth, above it, or was refused."""
    methods, truths = STUDIES[statistic]
    counts = {method: Counter() for method in methods}
    for number in range(trials):
        result = trial(statistic, shape, size, number)
        for method in methods:
            try:
                interval = result.interval(LEVEL, method)
            except rb.RefbootError:
                counts[method]["refused"] += 1
                continue
            counts[method]["below"] += interval.high < truths[shape]
            counts[method]["above"] += interval.low > truths[shape]
            counts[method]["width"] += (interval.high - interval.low) / result.standard_error
            counts[method]["noted"] += any("too small" in note for note in interval.notes)
    return counts


def table(methods, rows, cell):
    lines = [["Data", "n", *methods], ["---", *["--:"] * (1 + len(methods))]]
    lines += [[shape, str(size), *map(cell, found.values())] for (shape, size), found in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    trials = arguments.trials

    def share(count):
        return f"{100 * count / trials:.1f}"

    views = {
        "coverage, %": lambda c: share(trials - c["below"] - c["above"] - c["refused"]),
        "wholly below / above the truth, %": lambda c: f"{share(c['below'])} / {share(c['above'])}",
        "mean width, in standard errors": lambda c: f"{c['width'] / (trials - c['refused']):.1f}",
        "with a small-sample note, %": lambda c: share(c["noted"]),
    }
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for statistic, (methods, truths) in STUDIES.items():
            cases = [(shape, size) for shape in truths for size in SIZES]
            jobs = [pool.submit(outcomes, statistic, *case, trials) for case in cases]
            rows = [(case, job.result()) for case, job in zip(cases, jobs)]
            for name, cell in views.items():
                print(f"{statistic}: {name}\n\n{table(methods, rows, cell)}\n", flush=True)
    error = 100 * math.sqrt(LEVEL * (1 - LEVEL) / trials)
    print(f"{trials:,} trials a row; a coverage near 95% has a simulation error of {error:.2f}.")


if __name__ == "__main__":
    main()
