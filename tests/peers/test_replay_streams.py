"""The replay streams draw what NumPy and R draw, whatever is asked for and in whatever order."""

import random
from dataclasses import asdict

import numpy as np
import pytest

from refboot.streams.draws import Indices, Shuffle, Uniforms
from refboot.streams.replays import Replay
from tests.peers.r_session import ask_r

# Either side of each size at which a peer, or refboot, changes its method.
SIZES = [1, 2, 3, 10, 200, 255, 256, 257, 32_768, 32_769, 65_536, 65_537, 2**21, 2**21 + 1]
SIZES += [1_500_000_000, 2**31 - 1]
TOTAL = 4


def random_plan(chance):
    def draw():
        size = chance.choice([1, 2, 9, 64, 300, 40_000])
        return chance.choice(
            [
                Indices(chance.choice(SIZES), chance.randrange(1, 200)),
                Indices(chance.randrange(1, 1000), chance.randrange(1, 200)),
                Uniforms(chance.randrange(1, 6)),
                Shuffle(size, size if size < 1000 else 5),
                Shuffle(size, chance.randint(1, min(size, 50))),
            ]
        )

    return [draw() for _ in range(chance.randint(1, 4))]


def replayed(name, seed, plan):
    return [list(map(list, row)) for row in Replay(name, seed).rows(plan, 0, TOTAL, TOTAL)]


def numpy_draw(generator, draw):
    if isinstance(draw, Indices):
        return generator.choice(draw.size, draw.count).tolist()
    if isinstance(draw, Shuffle):
        return generator.permutation(draw.size)[: draw.count].tolist()
    return generator.random(draw.count).tolist()


@pytest.mark.parametrize(
    ("name", "start", "seed_bits"),
    [
        ("numpy", np.random.default_rng, [0, 8, 32, 33, 128, 129, 256]),
        ("numpy-legacy", np.random.RandomState, [0, 8, 32]),
    ],
)
def test_numpy(name, start, seed_bits):
    chance = random.Random(name)
    for _ in range(100):
        seed, plan = chance.getrandbits(chance.choice(seed_bits)), random_plan(chance)
        peer = start(seed)
        expected = [[numpy_draw(peer, draw) for draw in plan] for _ in range(TOTAL)]
        assert replayed(name, seed, plan) == expected, (seed, plan)


def test_numpy_matrices_are_filled_row_by_row():
    plan = [Indices(77, 77)]
    for name, matrix in [
        ("numpy", np.random.default_rng(5).integers(0, 77, (3001, 77))),
        ("numpy-legacy", np.random.RandomState(5).randint(0, 77, (3001, 77))),
    ]:
        assert [
            list(row) for (row,) in Replay(name, 5).rows(plan, 0, 3001, 3001)
        ] == matrix.tolist()


@pytest.mark.parametrize(("name", "kind"), [("r", "Rejection"), ("r-rounding", "Rounding")])
def test_r(name, kind):
    chance = random.Random(name)
    seeds = [
        0,
        1,
        -1,
        2**31 - 1,
        1 - 2**31,
        *(chance.randrange(-(10**9), 10**9) for _ in range(95)),
    ]
    plans = [random_plan(chance) for _ in seeds]
    requests = [
        {
            "seed": seed,
            "kind": kind,
            "total": TOTAL,
            "plan": [{"kind": type(draw).__name__, **asdict(draw)} for draw in plan],
        }
        for seed, plan in zip(seeds, plans)
    ]
    for seed, plan, expected in zip(seeds, plans, ask_r("draws.R", requests)):
        units = [2**-32 if isinstance(draw, Uniforms) else 1 for draw in plan]
        rows = [[[v * unit for v in drawn] for drawn, unit in zip(row, units)] for row in expected]
        assert replayed(name, seed, plan) == rows, (seed, plan)
