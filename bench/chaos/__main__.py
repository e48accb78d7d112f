"""python -m bench.chaos: exits 1 if a promise was broken. Linux only."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from .days import run_days
from .guards import GUARDS

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--seed", type=int, default=1, help="Fixes the words, and the order of faults.")
parser.add_argument("--life", action="store_true", help="Faults of ordinary life, not kills and outages.")
parser.add_argument("--store", choices=("folder", "s3"), default="s3", help="Where the vault is.")
parser.add_argument("--faults", type=int, default=130, help="Stop once this many have taken effect.")
parser.add_argument("--gap", type=float, default=0.4, help="Mean seconds between attempts at a fault.")
parser.add_argument("--calm", type=int, default=4, help="Steps of a night between two outages.")
parser.add_argument("--per-step", type=int, default=2, help="Most faults for each step of a night.")
parser.add_argument("--seconds", type=float, default=600, help="Stop the faults after this long.")
parser.add_argument("--only", default="", metavar="WORD", help="Only the faults with this in their name.")
parser.add_argument("--homes", type=int, default=2, help="Workers on the home's queue.")
parser.add_argument("--pause", type=float, default=100, help="Seconds of the long pause.")
parser.add_argument("--patience", type=float, default=150, help="Seconds to recover in without an operator.")
parser.add_argument("--without", choices=GUARDS, help="Run a copy of the source that lacks this guard.")
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="chaos"))
if options.life:
    result = run_days(options, folder)
else:
    from .run import run

    result = asyncio.run(run(options, folder))
print(json.dumps(result, indent=2))
if result["problems"] or result["needed_a_restart"]:
    print(f"The vault and the logs are in {folder}", file=sys.stderr)
else:
    shutil.rmtree(folder, ignore_errors=True)
sys.exit(bool(result["problems"]))
