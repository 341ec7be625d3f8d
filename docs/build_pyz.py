"""Packs refboot into one file that any Python 3.9 or later can run or import.

python3 docs/build_pyz.py [TARGET]
"""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The entry point that `python3 -m zipapp` writes would lose the exit status.
ENTRY = "import sys\nfrom refboot.cli.main import main\nsys.exit(main())\n"


def build(target):
    sources = {"__main__.py": ENTRY.encode()}
    for path in sorted(ROOT.glob("refboot/**/*.py")):
        sources[path.relative_to(ROOT).as_posix()] = path.read_bytes()
    with target.open("wb") as file:
        file.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(file, "w") as archive:
            for name, source in sources.items():
                # A ZipInfo has a fixed date, so the same source gives the same file.
                archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)
    target.chmod(0o755)


if __name__ == "__main__":
    build(Path(sys.argv[1] if len(sys.argv) > 1 else "refboot.pyz"))
