"""Write golden/peers.json from the installed peers: python -m tests.peers.record_replays"""

import json
import random
from pathlib import Path

from tests.peers.replay_answers import answers
from tests.peers.replay_cases import DESIGNS, random_case

GOLDEN = Path(__file__).resolve().parents[2] / "golden" / "peers.json"
ABOUT = (
    "Answers of SciPy, arch and R's boot on made-up data, one job a line. `indices` is the SHA-256 "
    "of all the 0-based rows drawn, numbered on through the samples: a line for each resample, "
    "spaces between rows. `below` and `tied` count the replicates against the estimate."
)


def main():
    lines = []
    for tool, designs in DESIGNS.items():
        chance = random.Random(f"golden {tool}")
        cases = [random_case(tool, design, chance, sizes=(8, 11, 16)) for design in designs * 2]
        versions, found = answers(tool, cases)
        jobs = zip(cases, found)
        lines += [json.dumps({**case, "versions": versions, "answer": one}) for case, one in jobs]
    head = f'"format": "refboot.peers", "format_version": 1,\n"about": {json.dumps(ABOUT)}'
    GOLDEN.write_text("{" + head + ',\n"jobs": [\n' + ",\n".join(lines) + "\n]}\n")


if __name__ == "__main__":
    main()
