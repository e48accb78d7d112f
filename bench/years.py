"""The size of the bookkeeping after a year of nights, and whether the first of them can still be read and undone."""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from bench.routing_scale import AREAS, statement
from nightclerk.brain.admin.verification import verify
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.captures.exchange import Exchange, Turn, render_exchange
from nightclerk.interfaces import Brain
from nightclerk.schemas.capture import Capture
from tests.support.data import shared
from tests.support.nights import run_night
from tests.support.servers import isolate

EXCHANGES_IN_A_CONVERSATION = 5


def real_exchanges():
    """Each prompt of three people's conversations, with the prose that answered it."""
    exchanges = []
    for path in sorted(shared("conversations").glob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            for turn in json.loads(line)["turns"]:
                if turn["role"] == "user":
                    exchanges.append([Turn("person", turn["text"][:4000])])
                elif turn["role"] == "assistant" and exchanges:
                    exchanges[-1].append(Turn("agent", turn["text"]))
    return [render_exchange(Exchange(tuple(turns))) for turns in exchanges]


def live_a_day(vault, chance, captures, exchanges):
    now = vault.now()
    said = [
        {"text": statement(chance), "agent": f"agent{number % 3}", "project": chance.choice(AREAS[:4])}
        for number in range(captures)
    ]
    inbox.capture_many(vault, enumerate(said), {"run": f"{now:%F}"}, received=now)
    for number, text in enumerate(exchanges):
        name, at = f"{now:%Y%m%d}-{number // EXCHANGES_IN_A_CONVERSATION}", now + timedelta(seconds=number)
        labels = {"type": "exchange", "source": "claude-code", "conversation": name, "run": now.isoformat()}
        exchange = Capture(
            id=f"{name}-{number}", text=text, agent="claude", occurred=at, captured=at, **labels
        )
        inbox.store_captures(vault, [exchange._replace(project=AREAS[0])])
    for _ in range(3):
        Brain(vault).write(f"Notes/Log of {chance.choice(AREAS)}.md", f"- {statement(chance)}", append=True)


def measure(folder):
    """Files, and megabytes of disk blocks with the folders' own, for each part of the bookkeeping."""
    files, blocks = Counter(), Counter()
    for path in (top := folder / ".nightclerk").rglob("*"):
        part = path.relative_to(top).parts[0]
        files[part] += path.is_file()
        blocks[part] += path.stat().st_blocks * 512 / 1e6
    parts = ", ".join(f"{part} {files[part]:,} / {size:.1f}" for part, size in blocks.most_common(5))
    return f"{files.total():,} files, {blocks.total():.1f} MB ({parts})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--captures", type=int, default=15, help="A day.")
    parser.add_argument("--exchanges", type=int, default=10, help="A day, from ../shared/data/conversations.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        os.fsync = lambda descriptor: None  # Only sizes are measured.
        clock = [datetime.now(UTC).replace(microsecond=0) - timedelta(options.nights)]
        Vault.now = lambda vault: clock[0]
        (brain := Brain(folder := Path(scratch, "vault"))).init()
        vault, chance = Vault.open(str(folder)), random.Random(1)
        brain.write("Notes/First.md", "As it was.")
        first = brain.write("Notes/First.md", "As it became.", append=True)
        talk = cycle(real_exchanges() if options.exchanges else ())
        for night in range(1, options.nights + 1):
            live_a_day(vault, chance, options.captures, list(islice(talk, options.exchanges)))
            clock[0] += timedelta(1)
            run_night(vault)
            if night % 60 == 0 or night == options.nights:
                print(f"night {night}: {measure(folder)}; {time.process_time():.0f} CPU s", flush=True)
        notes = sum(entry.size for entry in vault.store.walk())
        print(
            f"The vault itself holds {notes / 1e6:.1f} MB, and its history {len(brain.history().changes):,} changes."
        )
        brain.undo(first.change)
        print(f"The first change, undone: {vault.text('Notes/First.md')!r}")
        for check in verify(vault):
            print(f"{check.name}: {check.status}, {check.detail}")


if __name__ == "__main__":
    main()
