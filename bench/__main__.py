"""Runs every benchmark, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

sources = sorted(Path(__file__).parent.glob("*.py"))
names = [
    path.stem for path in sources if '__name__ == "__main__"' in path.read_text() and path.stem != "__main__"
]
names += [path.parent.name for path in Path(__file__).parent.glob("*/__main__.py")]
names += ["chaos --store folder"]
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", *f"bench.{name}".split()]).returncode:
        failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
