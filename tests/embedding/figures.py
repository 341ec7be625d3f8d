"""Computes the golden figures with whichever copy of refboot is at hand, and prints them as JSON.

python figures.py PACKAGE RECORD.csv

It needs only the standard library, so it runs under `python -I -S` and in Pyodide.
"""

import importlib
import json
import sys

# As published, to four places.
GOLDEN = {
    "standard error": 0.7015,
    "exact standard error": 0.6964,
    "formula": 0.7035,
    "interval": [-0.9, 1.8],
    "exact interval": [-0.9, 1.9],
    "exact share up to 1.8": 0.974,
    "share falling": 0.2818,
    "simulated share falling": 0.2597,
}


def figures(rb, record):
    settings = {"n_resamples": 2000, "rng": "lehmer:2468"}
    sampled, exact = rb.bootstrap(record, "mean", **settings), rb.exact_bootstrap(record, "mean")
    source = rb.Discrete({-9: 0.08, -4: 0.18, 1: 0.48, 6: 0.18, 11: 0.08})
    simulated = rb.simulate("x < 0", {"x": source}, n_draws=100_000, rng="lehmer:12345")
    halves = {"a": record[:25], "b": record[25:]}
    permuted = rb.permutation_test(halves, "mean(a) - mean(b)", paired=False, **settings)
    return {
        "standard error": sampled.standard_error,
        "exact standard error": exact.standard_error,
        "formula": rb.jackknife(record, "mean").standard_error,
        "interval": list(sampled.interval()),
        "exact interval": list(exact.interval()),
        "exact share up to 1.8": float(exact.distribution.cdf(1.8)),
        "share falling": float(rb.bootstrap(record, "mean(x < 0)", **settings).distribution.mean),
        "simulated share falling": simulated.mean,
        # These have no published value, but must be the same to the bit everywhere.
        "BCa interval": list(sampled.interval(method="bca")),
        "default stream": rb.bootstrap(record, "sd", n_resamples=999, rng=7).standard_error,
        "SciPy's stream": rb.bootstrap(record, "median", like="scipy", rng=7).standard_error,
        "permutation test": float(permuted.p_value),
        "slope": list(rb.fit(halves, "a ~ b").coefficients.values()),
        "audit": rb.audit(record, "mean", standard_error="0.7015", n_resamples=2000).verdict,
    }


def differences(found):
    """The golden figures that are not within half a unit of their last place."""

    def agree(one, other):
        pairs = zip(one, other) if isinstance(other, list) else [(one, other)]
        return all(abs(first - second) <= 0.50001e-4 for first, second in pairs)

    return {name: found[name] for name in GOLDEN if not agree(found[name], GOLDEN[name])}


def read_record(path):
    with open(path, encoding="utf-8") as file:
        return [int(line) for line in file.readlines()[1:]]


if __name__ == "__main__":
    print(json.dumps(figures(importlib.import_module(sys.argv[1]), read_record(sys.argv[2]))))
