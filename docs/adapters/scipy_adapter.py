"""refboot check -- python3 docs/adapters/scipy_adapter.py"""

import json
import sys
import warnings

import numpy as np
from scipy import stats

UNSUPPORTED = {"unsupported": True}
METHODS = ("percentile", "basic", "bca")


def centring_mean(values, axis):
    centre = values.mean(axis=axis, keepdims=True)
    values -= centre
    return centre.squeeze(axis)


def difference(a, b, axis):
    return a.mean(axis=axis) - b.mean(axis=axis)


def correlation(a, b, axis):
    return stats.pearsonr(a, b, axis=axis).statistic


def student(a, b, axis):
    return stats.ttest_ind(a, b, axis=axis).statistic


OF_ONE = {
    "mean": np.mean,
    "median": np.median,
    "pvar": np.var,
    "sum": np.sum,
    "min": np.min,
    "centring_mean": centring_mean,
}
OF_TWO = {"mean": difference, "corr": correlation, "t": student}


def bootstrap(request, samples, statistic):
    if statistic is None or request["method"] not in METHODS:
        return UNSUPPORTED
    kind = None if request["statistic"] == "sum" else float  # a sum of integers stays whole
    result = stats.bootstrap(
        [np.array(sample, dtype=kind) for sample in samples],
        statistic,
        n_resamples=request["n_resamples"],
        confidence_level=request["level"],
        method=request["method"],
        paired=request.get("paired", False),
        rng=request["seed"],
    )
    return {
        "low": float(result.confidence_interval.low),
        "high": float(result.confidence_interval.high),
        "standard_error": float(result.standard_error),
        "replicates": result.bootstrap_distribution.tolist(),
    }


def permutation(request):
    result = stats.permutation_test(
        [np.array(request[name], dtype=float) for name in "ab"],
        OF_TWO[request["statistic"]],
        permutation_type="samples" if request["paired"] else "independent",
        n_resamples=request.get("n_resamples", np.inf),
        alternative=request["alternative"],
        rng=request.get("seed"),
    )
    return {"p_value": float(result.pvalue)}


def answer(request):
    if request["op"] == "bootstrap":
        return bootstrap(request, [request["data"]], OF_ONE.get(request["statistic"]))
    if request["op"] == "two_sample":
        return bootstrap(request, [request["a"], request["b"]], OF_TWO.get(request["statistic"]))
    if request["op"] in ("permutation", "exact_permutation"):
        return permutation(request)
    if request["op"] == "shared_random":
        return {"value": np.random.random()}
    return UNSUPPORTED


warnings.simplefilter("ignore")
for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except Exception as error:
        reply = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(reply), flush=True)
