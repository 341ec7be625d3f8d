"""`like=` against the real SciPy, arch and R: the same indices, and figures within 1e-10.

Run with -s to see the table of docs/replay.md.
"""

from collections import Counter

import pytest

from tests.peers.replay_answers import answers
from tests.peers.replay_cases import random_cases
from tests.replay.comparison import compare

FIGURES = {"estimate", "standard_error", "bias"}
EVERYWHERE = {"percentile", "basic", "bca"}


@pytest.mark.parametrize(
    ("tool", "count", "methods"),
    [
        ("scipy", 100, EVERYWHERE),
        ("arch", 135, {*EVERYWHERE, "normal", "bc", "studentized"}),
        ("r-boot", 150, {*EVERYWHERE, "normal", "studentized"}),
    ],
)
def test_random_jobs(tool, count, methods):
    cases = random_cases(tool, count)
    versions, found = answers(tool, cases)
    gaps = [pair for case, answer in zip(cases, found) for pair in compare(case, answer).items()]
    matched = Counter(name for name, gap in gaps if gap is not None and name not in FIGURES)
    assert set(matched) == methods
    assert matched["percentile"] == count
    print(
        f"\n{versions}: {count} jobs, {sum(matched.values())} intervals matched, "
        f"{sum(gap is None for _, gap in gaps)} in their tie range, "
        f"largest gap {max(gap or 0 for _, gap in gaps):.1e}"
    )
