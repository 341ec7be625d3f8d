"""Whether the reported simulation errors match the real spread from seed to seed.

python3 -m tests.studies.simulation_errors [--seeds 400]

Each cell is (root mean square of the reported error) / (sd of the figure over the seeds), for the
low and the high end of an interval. The data are made up and stay the same for all seeds.
"""

import argparse
import math
import random
from statistics import NormalDist, fmean, stdev

import refboot as rb

RESAMPLES = 1999
METHODS = ("percentile", "basic", "normal", "bc", "bca", "studentized")


def sample(size, transform=float):
    generator = random.Random(f"{size} {transform.__name__}")
    return [round(transform(NormalDist().inv_cdf(generator.random())), 4) for _ in range(size)]


CASES = {
    "mean, normal, 30": (sample(30), "mean", METHODS),
    "mean, lognormal, 30": (sample(30, math.exp), "mean", METHODS),
    "mean, lognormal, 10": (sample(10, math.exp), "mean", METHODS),
    "sd, normal, 30": (sample(30), "sd", METHODS[:-1]),
    "corr, normal, 30": ({"x": sample(30), "y": sample(31)[:30]}, "corr", METHODS[:-1]),
    "median, normal, 101": (sample(101), "median", METHODS[:-1]),
    "median, normal, 15": (sample(15), "median", METHODS[:-1]),
}


def ratio(pairs):
    """Of (figure, reported error) for each seed."""
    figures, errors = zip(*pairs)
    reported, real = math.sqrt(fmean(error**2 for error in errors)), stdev(figures)
    return f"{reported / real:.2f}" if real else "steady"


def row(data, statistic, methods, seeds):
    errors, ends = [], {method: [] for method in methods}
    for seed in range(seeds):
        result = rb.bootstrap(data, statistic, n_resamples=RESAMPLES, rng=seed)
        errors.append((result.standard_error, result.monte_carlo_error))
        for method in methods:
            interval = result.interval(0.95, method)
            ends[method].append(list(zip(interval, interval.monte_carlo_errors)))
    cells = [", ".join(map(ratio, zip(*ends.get(method, ())))) for method in METHODS]
    return [ratio(errors), *cells]


def p_value_ratio(alternative, seeds):
    groups = {"a": sample(20), "b": sample(25, math.exp)[:5] + sample(15)}
    options = {"paired": False, "alternative": alternative, "n_resamples": RESAMPLES}
    results = (rb.permutation_test(groups, rng=seed, **options) for seed in range(seeds))
    return ratio((result.p_value, result.monte_carlo_error) for result in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=400)
    seeds = parser.parse_args().seeds
    print(f"| Statistic, data, n | standard error | {' | '.join(METHODS)} |")
    print(f"| --- |{' --: |' * (1 + len(METHODS))}")
    for name, case in CASES.items():
        print(f"| {name} | {' | '.join(row(*case, seeds))} |", flush=True)
    for alternative in ("less", "two-sided"):
        print(f"\nPermutation p-value, {alternative}: {p_value_ratio(alternative, seeds)}")
    print(f"\nFor a figure that varies smoothly a ratio is good to {(2 * seeds) ** -0.5:.1%}.")


if __name__ == "__main__":
    main()
