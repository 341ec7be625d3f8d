"""CPU time of audits of 200 made-up rows, from the usual to the least that can be stated.

python3 -m tests.studies.audit_timing
"""

import time

import refboot as rb
from tests.studies.audit_cases import make_case

FAMILIES = ("mean", "median", "correlation", "two means")


def situations(run):
    def figures(level):
        ends = [f"{end:.5f}" for end in run.interval(level, "bca")]
        return {"standard_error": f"{run.standard_error:.7f}", "interval": ends}

    return {
        "Method and B stated": {**figures(0.95), "method": "bca", "n_resamples": 2000},
        "Neither stated": figures(0.95),
        "A wrong interval, explained": {**figures(0.6), "n_resamples": 2000},
        "A seed that fits no tool, B unknown": {**figures(0.95), "rng": 2},
    }


def main():
    rows = {}
    for family in FAMILIES:
        case = make_case(family, "skewed", 200, 1)
        run = rb.bootstrap(case.data, **case.stated, n_resamples=2000, rng=1)
        for name, claim in situations(run).items():
            start = time.process_time()
            rb.audit(case.data, **case.stated, **claim)
            rows.setdefault(name, []).append(f"{time.process_time() - start:.1f}")
    print(f"| CPU-seconds | {' | '.join(FAMILIES)} |\n|---|{'--:|' * len(FAMILIES)}")
    for name, seconds in rows.items():
        print(f"| {name} | {' | '.join(seconds)} |")


if __name__ == "__main__":
    main()
