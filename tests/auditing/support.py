"""Data that the audit's tests share."""

import random
from pathlib import Path

from refboot.cli.main import main

STORED = Path(__file__).with_name("stored")
RECORD_FILE = Path(__file__).parents[2] / "golden" / "record.csv"
RECORD = [int(line.split(",")[-1]) for line in RECORD_FILE.read_text().split()[1:]]

# From the CRAN packages bootstrap and boot.
MICE = {
    "treated": [94, 197, 16, 38, 99, 141, 23],
    "control": [52, 104, 146, 10, 50, 31, 40, 27, 46],
}
SPATIAL = [48, 36, 20, 29, 42, 42, 20, 42, 22, 41, 45, 14, 6, 0, 33, 28, 34, 4, 32, 24, 47, 41]
SPATIAL += [24, 26, 30, 41]
AIRCONDIT = [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]
LAW = {
    "lsat": [576, 635, 558, 578, 666, 580, 555, 661, 651, 605, 653, 575, 545, 572, 594],
    "gpa": [3.39, 3.3, 2.81, 3.03, 3.44, 3.07, 3, 3.43, 3.36, 3.13, 3.12, 2.74, 2.76, 2.88, 2.96],
}

# Made up: `after` is `before` and a little more.
_RNG = random.Random(1)
BEFORE = [_RNG.randint(20, 80) for _ in range(24)]
PAIRS = {"after": [value + _RNG.randint(-2, 6) for value in BEFORE], "before": BEFORE}
GAIN = "mean(after) - mean(before)"


def explanation(audit, name):
    return " ".join(audit[name].explanations)


def notes(audit):
    return " ".join(audit.notes)


def command(capsys, *words):
    status = main(["audit", *map(str, words)])
    captured = capsys.readouterr()
    return status, " ".join((captured.out + captured.err).split())
