"""The peak memory of a mean of a million rows, with 200 resamples and a BCa interval.

python3 -m tests.benchmark.memory
"""

import multiprocessing
import random
import resource
import sys

import refboot as rb


def peak(places):
    data = [round(random.gauss(50, 15), places) for _ in range(1_000_000)]
    rb.bootstrap(data, "mean", n_resamples=200).interval(method="bca")
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


if __name__ == "__main__":
    for name, places in (("one decimal", 1), ("full precision", 17)):
        with multiprocessing.Pool(1) as process:
            print(f"{name}: {process.apply(peak, [places]) / 1e6:.0f} MB")
