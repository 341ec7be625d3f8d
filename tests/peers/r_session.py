"""Hand JSON to one of the R scripts beside this file, and read its JSON answer."""

import json
import subprocess
from pathlib import Path


def ask_r(script, question):
    command = ["Rscript", "--vanilla", str(Path(__file__).with_name(script))]
    finished = subprocess.run(command, input=json.dumps(question), capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout.splitlines()[-1])  # boot prints remarks of its own
