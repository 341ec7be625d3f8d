"""The exported vectors: equal to golden/, and confirmed by code independent of refboot."""

import json
from pathlib import Path

import pytest

from refboot.cli.main import main
from tests.conformance.implementation import Bootstrap

GOLDEN = Path(__file__).parents[2] / "golden"
VECTORS = json.loads((GOLDEN / "vectors.json").read_text())["vectors"]


def rounded(text):
    """The normal distribution comes from the platform, so the last bits may differ."""
    return json.loads(text, parse_float=lambda digits: pytest.approx(float(digits), rel=1e-12))


@pytest.mark.parametrize(("name", "options"), [("vectors", []), ("vectors.schema", ["--schema"])])
def test_golden_holds_the_export(name, options, capsys):
    assert main(["vectors", *options]) == 0
    assert json.loads(capsys.readouterr().out) == rounded((GOLDEN / f"{name}.json").read_text())


@pytest.mark.parametrize("vector", VECTORS, ids=[vector["id"] for vector in VECTORS])
def test_an_independent_implementation_gives_the_values(vector):
    """Its conventions are not refboot's defaults, so this confirms the variants too."""
    implementation = Bootstrap("linear", lost=1, ties=0, corrected_centre=True)
    habits = {"quantile": "hf7", "divisor": "B-1", "ties": "strict", "normal_centre": "corrected"}
    habits |= {"acceleration": "jackknife", "two_sided": "doubled"}
    expected = dict(vector["expected"])
    for variant in vector["variants"]:
        if variant["conventions"].items() <= habits.items():
            expected |= variant["expected"]
    if expected == {"error": True}:
        with pytest.raises(ValueError, match="undefined"):
            implementation(vector["request"])
        return
    reply = implementation(vector["request"])
    shared = expected.keys() & reply.keys()
    assert shared
    for name in shared:
        assert reply[name] == pytest.approx(expected[name], rel=1e-9, abs=1e-12)


def test_every_variant_lies_within_its_range_and_the_range_is_narrow():
    ranged = [vector for vector in VECTORS if "low" in vector["ranges"]]
    assert len(ranged) > 10
    for vector in ranged:
        for name, (least, most) in vector["ranges"].items():
            assert all(least <= each["expected"][name] <= most for each in vector["variants"])
        width = vector["expected"]["high"] - vector["expected"]["low"]
        least, most = vector["ranges"]["low"]
        assert most - least < width / 2
