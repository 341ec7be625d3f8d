"""Made-up data sets for the audit's studies."""

import random
from typing import NamedTuple

from refboot.auditing.audit import audit_all
from refboot.auditing.claims import read_claim

STATISTICS = {
    "mean": "mean(x)",
    "median": "median(x)",
    "correlation": "corr(x, y)",
    "two means": "mean(x) - mean(y)",
    "two medians": "median(x) - median(y)",
}
SHAPES = {
    "normal": lambda rng: round(rng.gauss(10, 2), 4),
    "skewed": lambda rng: round(rng.lognormvariate(0, 1), 4),
    "tenths": lambda rng: round(rng.expovariate(1), 1),  # float sums split these ties
    "ratings": lambda rng: rng.choices([1, 2, 3, 4, 5], [1, 2, 4, 8, 5])[0],
}
SIZES = (8, 9, 12, 20, 31, 50, 101, 200, 500)


class Case(NamedTuple):
    family: str
    shape: str
    data: dict

    @property
    def stated(self):
        paired = {"paired": False} if self.family.startswith("two") else {}
        return {"statistic": STATISTICS[self.family], **paired}


def make_case(family, shape, size, seed):
    rng, draw = random.Random(seed), SHAPES[shape]
    while True:
        data = {"x": [draw(rng) for _ in range(size)]}
        if family == "correlation":
            data["y"] = [round(value + draw(rng), 4) for value in data["x"]]
        elif family.startswith("two"):
            data["y"] = [draw(rng) for _ in range(rng.randint(max(8, size // 3), size))]
        if all(len(set(column)) > 1 for column in data.values()):
            return Case(family, shape, data)


def verdict_on(evidence, case, **fields):
    """As `rb.audit`, except that the audits of one data set share their reference."""
    return audit_all({"": read_claim({**case.stated, **fields})}, lambda claim: evidence)[0]
