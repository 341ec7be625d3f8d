"""Whole runs of `check` on correct implementations, each with its own seed. None may fail.

python3 -m tests.studies.false_alarms [RUNS [FIRST_SEED]]      200 runs take about 15 CPU-minutes
"""

import sys
from itertools import cycle

import refboot as rb
from tests.conformance.correct import ADAPTERS, FUNCTIONS


def run(name, seed):
    if name in ADAPTERS:
        adapter, declared = ADAPTERS[name](seed)
        return rb.check(adapter, seed=seed, **declared)
    function, declared = FUNCTIONS[name](seed)
    return rb.check_function(function, n_resamples=1000, level=0.95, seed=seed, **declared)


def main(runs=200, first=1):
    alarms = cases = 0
    for seed, name in zip(range(first, first + runs), cycle([*ADAPTERS, *FUNCTIONS])):
        result = run(name, seed)
        alarms += not result.passed
        cases += len(result.having("passed"))
        warnings = " ".join(each.id for each in result.warnings)
        print(f"{seed:4} {name:30}{result.verdict:8}{warnings}", flush=True)
        if not result.passed:
            print(result, flush=True)
    kinds = len(ADAPTERS) + len(FUNCTIONS)
    print(f"{alarms} false alarms in {runs} runs of {kinds} implementations; {cases} cases passed")
    return int(alarms > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
