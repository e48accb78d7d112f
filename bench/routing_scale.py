"""How an offline night grows with the captures in it."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from temporalio.client import Client

from nightclerk.brain.routing.records import nights
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.command import NIGHTCLERK
from tests.support.servers import Temporal, isolate

AREAS = "billing search login export backup deploy email report upload cache queue audit mobile admin".split()  # noqa: SIM905
PARTS = "service worker table endpoint job client gateway dashboard bucket index".split()  # noqa: SIM905
FORMS = (
    "The {0} {1} of {2} times out after {3} seconds.",
    "The {0} {1} of {2} holds {3} thousand rows.",
    "We decided to run the {0} {1} of {2} on {3} machines, because it fell behind.",
    "The {0} {1} of {2} fails with error E{3} when its token has expired.",
    "Looking at the {0} {1} of {2} for a bit, maybe {3} minutes.",
    "Thanks, that's great! I hope you like the {0} {1} of {2}, it took {3} tries.",
    "TODO: review the {0} {1} of {2} for ticket {3}",
)


def statement(chance):
    name = "".join(
        chance.choice(("ka", "lo", "mi", "ter", "van", "su", "dor", "pe")) for _ in range(4)
    ).title()
    return chance.choice(FORMS).format(
        chance.choice(AREAS), chance.choice(PARTS), name, chance.randint(2, 900)
    )


def night(folder, captures, chance):
    """CPU seconds, wall seconds and peak megabytes of one `route`."""
    lines = (
        {
            "text": statement(chance),
            "agent": f"agent{number % 5}",
            "run": str(number // 50),
            "project": chance.choice(AREAS),
        }
        for number in range(captures)
    )
    Brain(folder).capture_jsonl("\n".join(map(json.dumps, lines)))
    started = time.monotonic()
    process = subprocess.Popen([NIGHTCLERK, "route", "--json", "--vault", folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and not list((folder / "Inbox").iterdir())
    return usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024


async def events_in(server, folder):
    client = await Client.connect(server.address)
    handle = client.get_workflow_handle(next(nights(Vault.open(str(folder)))).workflow_id)
    return len((await handle.fetch_history()).events)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--keywords", action="store_true", help="Without an embedder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        server, first = Temporal(scratch), None
        os.environ["TEMPORAL_ADDRESS"] = server.address
        if options.keywords:
            os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        for size in options.sizes:
            Brain(folder := Path(scratch, str(size))).init()
            cpu, wall, memory = night(folder, size, random.Random(size))
            first = first or cpu
            print(
                f"{size:>7,} captures: {cpu:6.1f} CPU s ({cpu / first:.1f}x), {wall:6.1f} s, "
                f"{memory:5.0f} MB, {asyncio.run(events_in(server, folder))} events",
                flush=True,
            )
        server.stop()


if __name__ == "__main__":
    main()
