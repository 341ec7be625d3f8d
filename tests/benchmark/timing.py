"""One row of the benchmark: two ways to do a job, taken in turn on the same fresh data."""

import gc
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np

HEADER = "| Work | Against | refboot | Peer | Ratio | Goal |\n|---|---|--:|--:|--:|--:|"
SECONDS_FOR_A_ROW = 1.0
LEAST_ROUNDS = 3

GENERATOR = np.random.default_rng()
KINDS = {
    "decimals": lambda size: GENERATOR.normal(50, 15, size).round(1),
    "floats": lambda size: GENERATOR.normal(50, 15, size),
    "ties": lambda size: GENERATOR.integers(1, 8, size),
}


def columns(size, names="x", kind="decimals"):
    """A maker of fresh data: one array for each letter of `names`."""
    return lambda: {name: KINDS[kind](size) for name in names}


def lists(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Seconds(float):
    """What a job returns if it has timed itself."""


@dataclass
class Row:
    work: str
    peer: str
    data: Callable
    ours: Callable  # of a dict of lists
    theirs: Callable  # of a dict of arrays, unless `for_peer` says otherwise
    goal: float = 0
    for_us: Callable = lists
    for_peer: Callable = dict
    clock: Callable = cpu_time


def seconds(job, data, clock):
    began = clock()
    outcome = job(data)
    return outcome if isinstance(outcome, Seconds) else clock() - began


def measure(row):
    """The median time of each side."""
    rounds, began = [], time.perf_counter()
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() - began < SECONDS_FOR_A_ROW:
        data = row.data()
        sides = ((row.ours, row.for_us(data)), (row.theirs, row.for_peer(data)))
        rounds.append([seconds(job, given, row.clock) for job, given in sides])
    return map(median, zip(*rounds))


def line(row):
    ours, theirs = measure(row)
    ratio = theirs / ours
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.1f}"
    goal = f"{row.goal:.2g}{' (short)' if ratio < row.goal else ''}" if row.goal else ""
    return f"| {row.work} | {row.peer} | {_time(ours)} | {_time(theirs)} | {shown} | {goal} |"


def report(row):
    """Print a row from a process of its own, and say whether that went well. NumPy's speed depends
    on what the allocator has seen before, so rows would otherwise affect each other."""
    sys.stdout.flush()
    gc.freeze()  # or a collection would copy all the peers' pages, on one side's time
    process = multiprocessing.get_context("fork").Process(target=lambda: print(line(row)))
    process.start()
    process.join()
    return not process.exitcode


def _time(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.02 else 1 if seconds >= 0.001 else 2}f} ms"
