"""refboot check -- python3 docs/adapters/arch_adapter.py"""

import json
import sys
import warnings

import numpy as np
from arch.bootstrap import IIDBootstrap, IndependentSamplesBootstrap, MovingBlockBootstrap

UNSUPPORTED = {"unsupported": True}
METHODS = {name: name for name in ("percentile", "basic", "bc", "bca", "studentized")}
METHODS["normal"] = "norm"


def centring_mean(values):
    centre = values.mean()
    values -= centre
    return centre


def error_of_mean(_, values):
    return values.std(ddof=1) / np.sqrt(len(values))


OF_ONE = {
    "mean": np.ndarray.mean,
    "median": np.median,
    "pvar": np.var,
    "sum": np.sum,
    "min": np.min,
    "centring_mean": centring_mean,
}
OF_TWO = {"mean": lambda a, b: a.mean() - b.mean(), "corr": lambda a, b: np.corrcoef(a, b)[0, 1]}


def interval(request, make, samples, statistic):
    if statistic is None or request["method"] not in METHODS:
        return UNSUPPORTED
    kind = None if request["statistic"] == "sum" else float  # a sum of integers stays whole
    resampler = make(*(np.array(each, dtype=kind) for each in samples), seed=request["seed"])
    (low,), (high,) = resampler.conf_int(
        statistic,
        reps=request["n_resamples"],
        method=METHODS[request["method"]],
        size=request["level"],
        std_err_func=error_of_mean if request["method"] == "studentized" else None,
    )
    return {"low": float(low), "high": float(high)}


def answer(request):
    if request["op"] == "bootstrap":
        return interval(request, IIDBootstrap, [request["data"]], OF_ONE.get(request["statistic"]))
    if request["op"] == "two_sample":
        make = IIDBootstrap if request["paired"] else IndependentSamplesBootstrap
        samples = [request["a"], request["b"]]
        return interval(request, make, samples, OF_TWO.get(request["statistic"]))
    if request["op"] == "blocks":

        def blocks(series, seed):
            return MovingBlockBootstrap(request["block_length"], series, seed=seed)

        return interval(request, blocks, [request["series"]], np.mean)
    return UNSUPPORTED


warnings.simplefilter("ignore")
for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except Exception as error:
        reply = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(reply), flush=True)
