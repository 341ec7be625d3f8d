"""How many faulty implementations `check` catches in whole runs, and how many it names first.

python3 -m tests.studies.faults_caught [BATCH [NAME ...]]

listed          the 45 known faults, behind every operation (about 10 CPU-minutes)
listed-ends     the same behind the one-operation adapter, which returns only two ends
unlisted        faults that the diagnosis has no model of: two ends, or the standard error alone
unlisted-fixed  the same as functions of the data, with 1000 resamples and 95% fixed inside
"""

import sys
import time

import refboot as rb
from tests.conformance.implementation import METHODS, fixed, one_operation
from tests.conformance.listed_faults import LISTED
from tests.conformance.unlisted_faults import OF_THE_ERROR, UNLISTED


def listed(name):
    return rb.check(LISTED[name][0]())


def listed_ends(name):
    implementation, cases = LISTED[name]
    methods = {"percentile", *(part for case in cases for part in case.split("."))} & {*METHODS}
    return rb.check(one_operation(implementation(), methods=methods))


def unlisted(name):
    implementation, method = {**UNLISTED, **OF_THE_ERROR}[name]
    fields = ["standard_error"] if name in OF_THE_ERROR else ["low", "high"]
    return rb.check(one_operation(implementation(), fields, [method]))


def unlisted_fixed(name):
    implementation, method = UNLISTED[name]
    return rb.check_function(fixed(implementation(), method), n_resamples=1000, method=method)


BATCHES = {
    "listed": (listed, LISTED),
    "listed-ends": (listed_ends, LISTED),
    "unlisted": (unlisted, [*UNLISTED, *OF_THE_ERROR]),
    "unlisted-fixed": (unlisted_fixed, UNLISTED),
}


def outcome(result):
    """Whether it failed, warned or was missed, and the first fault that is named."""
    if result.failures:
        return "failed", next(iter(result.faults), None)
    # The implementation that all are built on overflows near 1e308 even with no fault put in.
    warnings = [each for each in result.warnings if each.fault != "overflow"]
    return ("warned", warnings[0].fault) if warnings else ("MISSED", None)


def main(batches, chosen):
    for batch in batches:
        run, names = BATCHES[batch]
        outcomes = {}
        for name in chosen or names:
            start = time.process_time()
            result = run(name)
            status, fault = outcomes[name] = outcome(result)
            seconds = time.process_time() - start
            line = f"{name:28}{status:8}{len(result.failures):4} cases {seconds:5.1f} s  {fault}"
            print(line, *result.faults[1:], flush=True)
        statuses = [status for status, _ in outcomes.values()]
        named = sum(fault == name for name, (_, fault) in outcomes.items())
        counts = ", ".join(
            f"{statuses.count(each)} {each}" for each in ("failed", "warned", "MISSED")
        )
        print(f"{batch}: of {len(outcomes)}, {counts}; {named} named first\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:2] or BATCHES, sys.argv[2:])
