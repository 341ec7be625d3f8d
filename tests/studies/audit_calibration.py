"""How often the audit calls honest results of SciPy and of R's boot inconsistent.

    python3 -m tests.studies.audit_calibration [DATA_SETS [FIRST]]

Needs SciPy, and R with boot and jsonlite. Each run is audited once for each interval that it
gives, with its standard error and bias, to ten digits, and with B and the method stated, which
leaves the audit the least room. A run counts as accused if any of those audits is inconsistent.
"""

import itertools
import sys
import time
import warnings
from collections import Counter, defaultdict

import numpy as np
from scipy import stats

from refboot.auditing.evidence import Evidence
from tests.peers.r_session import ask_r
from tests.studies.audit_cases import SHAPES, SIZES, STATISTICS, make_case, verdict_on

DATA_SETS = 360  # each statistic, shape and size twice
COUNTS = (200, 200, 200, 200, 500, 500, 500, 1000, 1000, 2000)  # and 10,000 for every seventh


def correlation(x, y, axis):
    x, y = (values - values.mean(axis, keepdims=True) for values in (x, y))
    return (x * y).sum(axis) / np.sqrt((x * x).sum(axis) * (y * y).sum(axis))


FUNCTIONS = {
    "mean": np.mean,
    "median": np.median,
    "correlation": correlation,
    "two means": lambda x, y, axis: x.mean(axis) - y.mean(axis),
    "two medians": lambda x, y, axis: np.median(x, axis) - np.median(y, axis),
}


def scipy_run(case, count, seed):
    samples = [np.array(column, float) for column in case.data.values()]
    function, paired = FUNCTIONS[case.family], case.family == "correlation"
    intervals, found = {}, None
    for method in ("percentile", "basic", "bca"):
        found = stats.bootstrap(
            *(samples, function),
            n_resamples=0 if found else count,
            bootstrap_result=found,
            paired=paired,
            method=method,
            rng=seed,
        )
        if np.isfinite(found.confidence_interval).all():
            intervals[method] = found.confidence_interval
    bias = found.bootstrap_distribution.mean() - function(*samples, axis=-1)
    figures = {"standard_error": found.standard_error, "bias": bias}
    return {"n_resamples": count, **figures, "intervals": intervals}


def honest_runs(case, number):
    counts = [*COUNTS, *[10_000] * (number % 7 == 0)]
    seeds = [100 * number + place for place in range(len(counts))]
    question = {"family": case.family, "data": case.data, "counts": counts, "seeds": seeds}
    methods = ["percentile", "basic", "normal", "bca"]
    yield from (("R", run) for run in ask_r("audit_boot.R", {**question, "methods": methods}))
    yield from (("SciPy", scipy_run(case, *pair)) for pair in zip(counts, seeds))


def audits_of(run, case, evidence):
    figures = {name: f"{run[name]:.9e}" for name in ("standard_error", "bias")}
    for method, ends in dict(run["intervals"] or {None: None}).items():
        interval = ends and [f"{end:.9e}" for end in ends]
        stated = {"n_resamples": run["n_resamples"], "method": method}
        yield verdict_on(evidence, case, interval=interval, **figures, **stated)


def main(data_sets=DATA_SETS, first=0):
    warnings.simplefilter("ignore")
    kinds = list(itertools.product(SIZES, SHAPES, STATISTICS))
    table = defaultdict(Counter)
    for number in range(first, first + data_sets):
        size, shape, family = kinds[number * 41 % len(kinds)]  # any stretch mixes the sizes
        case = make_case(family, shape, size, number)
        evidence = Evidence(case.data)
        for tool, run in honest_runs(case, number):
            if not np.isfinite(run["standard_error"]):
                continue  # SciPy has no answer when a replicate is undefined
            audits = list(audits_of(run, case, evidence))
            accused = [audit for audit in audits if audit.verdict == "inconsistent"]
            for row in (family, tool, f"B = {run['n_resamples']:>5}", "all"):
                table[row].update(audit.verdict for audit in audits)
                table[row].update(runs=1, audits=len(audits), accused=bool(accused))
            for audit in accused:
                print(
                    f"data set {number} ({shape}, n = {size}), {tool}, {run}\n{audit}", flush=True
                )
    print(
        "| Results | Runs | Accused | Audits | Consistent | Undecided |\n|---|--:|--:|--:|--:|--:|"
    )
    for name in [*STATISTICS, "SciPy", "R", *sorted(row for row in table if "=" in row), "all"]:
        row = table[name]
        shares = (f"{row[key] / max(1, row['audits']):.1%}" for key in ("consistent", "undecided"))
        counts = (f"{row[key]:,}" for key in ("runs", "accused", "audits"))
        print(f"| {' '.join(name.split())} | {' | '.join([*counts, *shares])} |")
    runs, accused = table["all"]["runs"], table["all"]["accused"]
    limit = stats.beta.ppf(0.95, accused + 1, runs - accused)
    print(f"With 95% confidence the rate is below {1000 * limit:.2f} in 1000.")
    print(f"{time.process_time():.0f} CPU-seconds in Python")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
