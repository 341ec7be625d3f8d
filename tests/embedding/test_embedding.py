"""refboot works as a copied folder and as one file, with no site-packages and no processes.

Installing needs a package index, so tests/matrix.py tries the wheel and the git URL.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import refboot
from tests.embedding.figures import differences, figures, read_record

ROOT = Path(__file__).resolve().parents[2]
RECORD = ROOT / "golden" / "record.csv"
GOLDEN_RUN = ["bootstrap", RECORD, "--stat", "mean", "--resamples", "2000", "--rng", "lehmer:2468"]

RUN_FIGURES = """
import runpy, sys
_, place, *sys.argv = sys.argv
sys.path.insert(0, place)
runpy.run_path(sys.argv[0], run_name="__main__")
assert not {"subprocess", "multiprocessing"} & set(sys.modules)
"""


def bare_python(*words, folder):
    command = [sys.executable, "-I", "-S", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def figures_from(place, package, folder):

    script = Path(__file__).with_name("figures.py")
    done = bare_python("-c", RUN_FIGURES, place, script, package, RECORD, folder=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def expected():
    found = figures(refboot, read_record(RECORD))
    assert differences(found) == {}
    return found


def test_a_copy_inside_another_package_under_another_name(expected, tmp_path):
    shutil.copytree(ROOT / "refboot", tmp_path / "host" / "vendored" / "resampler")
    assert figures_from(tmp_path, "host.vendored.resampler", tmp_path) == expected
    code = "import runpy, sys; sys.path.insert(0, ''); "
    code += "runpy.run_module('host.vendored.resampler', run_name='__main__')"
    assert "0.7015" in bare_python("-c", code, *GOLDEN_RUN, folder=tmp_path).stdout


def test_the_single_file_runs_imports_and_keeps_the_exit_status(expected, tmp_path):
    assert bare_python(ROOT / "docs" / "build_pyz.py", folder=tmp_path).returncode == 0
    assert "0.7015" in bare_python("refboot.pyz", *GOLDEN_RUN, folder=tmp_path).stdout
    assert bare_python("refboot.pyz", "bootstrap", "absent.csv", folder=tmp_path).returncode == 2
    assert figures_from(tmp_path / "refboot.pyz", "refboot", tmp_path) == expected


def test_importing_loads_next_to_nothing(tmp_path):
    code = f"import sys, importlib, __future__; sys.path.insert(0, {str(ROOT)!r}); "
    code += "before = set(sys.modules); import refboot; print(*sorted(set(sys.modules) - before))"
    assert bare_python("-c", code, folder=tmp_path).stdout.split() == ["refboot", "refboot.version"]
