"""What SciPy, arch and R's boot answer for the jobs of replay_cases.py."""

import math
import warnings

import arch
import numpy as np
import scipy
from arch import bootstrap as arch_bootstrap
from scipy import stats

from tests.peers.r_session import ask_r
from tests.replay.comparison import SEPARATE, digest

STATISTICS = {
    "mean(x)": np.mean,
    "median(x)": np.median,
    "sd(x)": lambda x: np.std(x, ddof=1),
    "var(x)": lambda x: np.var(x, ddof=1),
    "quantile(x, 0.75)": lambda x: np.quantile(x, 0.75),
    "log(mean(x))": lambda x: np.log(np.mean(x)),
    "corr(x, y)": lambda x, y: np.corrcoef(x, y)[0, 1],
    "mean(x) / mean(y)": lambda x, y: np.mean(x) / np.mean(y),
    "median(x - y)": lambda x, y: np.median(x - y),
    "mean(x) - mean(y)": lambda x, y: np.mean(x) - np.mean(y),
    "median(x) - median(y)": lambda x, y: np.median(x) - np.median(y),
    "sd(x) / mean(y)": lambda x, y: np.std(x, ddof=1) / np.mean(y),
    "mean(x) - (mean(y) + mean(z)) / 2": lambda x, y, z: x.mean() - (y.mean() + z.mean()) / 2,
}
ARCH_BLOCKS = {
    "moving": arch_bootstrap.MovingBlockBootstrap,
    "circular": arch_bootstrap.CircularBlockBootstrap,
    "stationary": arch_bootstrap.StationaryBootstrap,
}
ARCH_TAILS = {"two-sided": "two", "less": "upper", "greater": "lower"}


def answers(tool, cases):
    """(versions, one answer for each case)."""
    if tool == "r-boot":
        reply = ask_r("boot.R", cases)
        found = [{**answer, "indices": digest(answer["indices"])} for answer in reply["answers"]]
        return reply["versions"], found
    package, answer = (scipy, scipy_answer) if tool == "scipy" else (arch, arch_answer)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {tool: package.__version__, "numpy": np.__version__}, list(map(answer, cases))


def columns(case):
    return [np.array(column) for column in case["data"].values()]


def row_numbers(case):
    """Stand-ins for the data that say which rows were drawn, counting on through the samples."""
    lengths = [len(column) for column in case["data"].values()]
    lengths = lengths if case["design"] in SEPARATE else lengths[:1]
    return np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])


def figures(estimate, replicates, standard_error, intervals, drawn):
    return {
        "indices": digest(drawn),
        "estimate": float(estimate),
        "standard_error": float(standard_error),
        "bias": float(replicates.mean() - estimate),
        "defined": len(replicates),
        "below": int((replicates < estimate).sum()),
        "tied": int((replicates == estimate).sum()),
        # JSON has no infinity, so the open end of a one-sided interval is null.
        "intervals": {
            method: [float(end) if math.isfinite(end) else None for end in ends]
            for method, ends in intervals.items()
            if not np.isnan(ends).any()
        },
    }


def scipy_answer(case):
    def run(data, statistic, method):
        return stats.bootstrap(
            data,
            statistic,
            n_resamples=case["n_resamples"],
            batch=case.get("batch"),
            vectorized=False,
            paired=case["design"] == "paired",
            confidence_level=case["level"],
            alternative=case["alternative"],
            method=method,
            **{"random_state" if case["stream"] else "rng": case["seed"]},
        )

    def record(*samples):
        drawn.append(np.concatenate(samples).tolist())
        return 0.0

    drawn = []
    run(row_numbers(case), record, "percentile")
    statistic = STATISTICS[case["statistic"]]
    runs = {name: run(columns(case), statistic, name) for name in ("percentile", "basic", "bca")}
    intervals = {method: tuple(result.confidence_interval) for method, result in runs.items()}
    replicates, error = runs["basic"].bootstrap_distribution, runs["basic"].standard_error
    return figures(statistic(*columns(case)), replicates, error, intervals, drawn)


def arch_answer(case):
    design, total = case["design"], case["n_resamples"]

    def start(data):
        seed = np.random.RandomState(case["seed"]) if case["stream"] else case["seed"]
        if design in ARCH_BLOCKS:
            return ARCH_BLOCKS[design](case["length"], *data, seed=seed)
        if design in SEPARATE:
            return arch_bootstrap.IndependentSamplesBootstrap(*data, seed=seed)
        return arch_bootstrap.IIDBootstrap(*data, seed=seed)

    def interval(method, **options):
        tail = ARCH_TAILS[case["alternative"]]
        settings = {"size": case["level"], "tail": tail, **options}
        try:
            return start(columns(case)).conf_int(statistic, total, method, **settings)[:, 0]
        except RuntimeError:  # a flat jackknife, or no replicate below the estimate
            return [math.nan]

    statistic = STATISTICS[case["statistic"]]
    methods = {"percentile": "percentile", "basic": "basic", "normal": "norm", "bc": "bc"}
    if design not in (*SEPARATE, *ARCH_BLOCKS):  # there arch's jackknife is the wrong one
        methods["bca"] = "bca"
    intervals = {ours: interval(theirs) for ours, theirs in methods.items()}
    if design == "studentized":
        intervals["studentized"] = interval("studentized", std_err_func=lambda _, x: stats.sem(x))
    if design == "nested":
        intervals["studentized"] = interval("studentized", studentize_reps=25)
    drawn = [np.concatenate(rows).tolist() for rows, _ in start(row_numbers(case)).bootstrap(total)]
    replicates = start(columns(case)).apply(statistic, total)[:, 0]
    error = np.sqrt(start(columns(case)).var(statistic, total)).item()
    return figures(statistic(*columns(case)), replicates, error, intervals, drawn)
