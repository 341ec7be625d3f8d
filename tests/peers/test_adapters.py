"""The adapters of docs/adapters, and the table in docs/check.md of what `check` finds in each."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import refboot as rb

ROOT = Path(__file__).parents[2]
ADAPTERS = ROOT / "docs" / "adapters"
COMMANDS = {
    "SciPy": [sys.executable, ADAPTERS / "scipy_adapter.py"],
    "arch": [sys.executable, ADAPTERS / "arch_adapter.py"],
    "R boot": ["Rscript", ADAPTERS / "boot_adapter.R"],
    "plain.js": ["node", ADAPTERS / "plain.js"],
}
CONVENTIONS = {
    "SciPy": {"divisor": "B-1", "quantile": "hf7", "ties": "half", "two_sided": "doubled"},
    "arch": {"ties": "strict", "normal_centre": "estimate"},
    "R boot": {
        "divisor": "B-1",
        "quantile": "normal-scale",
        "ties": "strict",
        "normal_centre": "corrected",
    },
    "plain.js": {"divisor": "B", "quantile": "inverse-cdf"},
}


def documented(peer):
    """(fault, status) for each cell of the peer's column that reports trouble."""
    page = (ROOT / "docs" / "check.md").read_text(encoding="utf-8")
    table = page[page.index("| Fault | Input |") :].partition("\n\n")[0]
    header, _, *rows = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
    cells = ((row[1].strip("`"), row[header.index(peer)]) for row in rows)
    return {
        (fault, "failed" if "fails" in cell else "warning")
        for fault, cell in cells
        if re.match(r"\*\*", cell)
    }


@pytest.mark.parametrize("peer", COMMANDS)
def test_check_finds_what_the_docs_say(peer):
    result = rb.check(COMMANDS[peer], timeout=120)
    assert not result.stopped
    found = {(each.fault, each.status) for each in (*result.failures, *result.warnings)}
    assert found == documented(peer)
    assert result.conventions == CONVENTIONS[peer]
    assert len(result.having("passed")) > 70


def test_the_golden_run_can_be_ported_from_the_specification():
    record = list(map(float, (ROOT / "golden" / "record.csv").read_text().split()[1:]))
    request = {"op": "bootstrap", "data": record, "statistic": "mean", "n_resamples": 2000}
    request |= {"level": 0.95, "method": "percentile", "seed": 2468}
    line = json.dumps(request) + "\n"
    reply = json.loads(subprocess.check_output(COMMANDS["plain.js"], input=line, text=True))
    assert (reply["low"], reply["high"], round(reply["standard_error"], 4)) == (-0.9, 1.8, 0.7015)
    golden = rb.bootstrap(record, "mean", n_resamples=2000, rng="lehmer:2468")
    assert reply["replicates"] == list(golden.replicates)
