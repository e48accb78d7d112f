"""Backfill: whether a commit's reason is recalled, how soon history is searchable, and what memory that takes.

python -m bench.backfill [recall] [speed] [export] [--conversations N] [--megabytes N] [--show FILE]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.recall_prompts import IDLE, UNRELATED, prompts
from nightclerk.brain.vault.captures import stream
from nightclerk.interfaces import Brain
from tests.support.command import Command
from tests.support.conversations import PROJECTS, decision_conversations, real_conversations, repository
from tests.support.data import DATA
from tests.support.history import as_chatgpt, backfill, committed, git, held
from tests.support.servers import isolate

KEYWORDS_ONLY = {"NIGHTCLERK_SEARCH__EMBEDDER": "none"}
START = datetime(2024, 1, 1, 9, tzinfo=UTC)
MEGABYTES_A_CHAT = 4


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def rows(name):
    return list(map(json.loads, (DATA / "decisions" / name).read_text("utf-8").splitlines()))


def new_vault(folder):
    (brain := Brain(folder)).init()
    return brain


def measured(vault, *arguments):
    """The installed command, with its private Temporal. The memory is that of the command, which is the worker."""
    peak, started = 0, time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Process(Command(vault, vault.parent).start(*arguments, env=KEYWORDS_ONLY, **quiet).pid)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert ended[1] == 0, f"{arguments[0]} failed"
    return Cost(time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime, peak / 1e6)


def recall(folder, options):
    """Each decision is committed at an even step through the real history, and is later broken by a bare commit."""
    history, cases = rows("history.jsonl"), rows("commits.jsonl")
    for number, case in enumerate(cases):
        place = (number + 1) * len(history) // (len(cases) + 2)
        for offset, message in ((0, f"{case['subject']}\n\n{case['body']}"), (60, case["later_subject"])):
            commit = {"at": history[place + offset]["at"], "message": message, "files": [case["file"]]}
            history.insert(place + offset, commit)
    brain = new_vault(folder / "vault")
    [read] = backfill(brain._vault, committed(folder, "boltons", history))
    print(f"Of {len(history):,} commits, {read.commits:,} were kept.")
    with open(options.show, "w", encoding="utf-8") as shown:

        def recalled(prompt):
            text = brain.recall(prompt, project="boltons").text
            print(f"\n===== {prompt}\n{text}", file=shown)
            return re.sub(r"\s+", " ", text.replace("\n> ", " "))

        for mode in ("Before embedding", "With vectors"):
            if mode == "With vectors":
                brain.index()
            found = sum(" ".join(case["body"].split()) in recalled(case["prompt"]) for case in cases)
            print(f"{mode}: the whole reason was recalled for {found} of {len(cases)} bug reports", end="")
            for name, needless in (("idle", IDLE), ("unrelated", UNRELATED)):
                asked = prompts(needless, "English")
                print(
                    f"; {sum(bool(recalled(p)) for p in asked)} of {len(asked)} {name} prompts got one",
                    end="",
                )
            print()


def conversations(count):
    """The real ones and the model-written ones in turn, five a day."""
    pool = [
        *(talk for project in PROJECTS for talk in real_conversations(project)),
        *decision_conversations(),
    ]
    pool = [pool[number * 37 % len(pool)] for number in range(len(pool))]
    for number, talk in enumerate(islice(cycle(pool), count)):
        yield {**talk, "name": f"{number}", "at": (START + timedelta(hours=4.8 * number)).isoformat()}


def history_of(folder, count):
    """`count` conversations, and ten times as many commits at ten a day."""
    for talk in conversations(count):
        held(talk, repository(folder, "shop"), folder / "talks")
    real = enumerate(islice(cycle(rows("history.jsonl")), 10 * count))
    dated = [{**commit, "at": (START + timedelta(hours=2.4 * n)).isoformat()} for n, commit in real]
    return folder / "talks", committed(folder, "shop", dated)


def as_plain_notes(vault, folder):
    """The text that the backfill stored: a note for each conversation, and one for each commit."""
    new_vault(folder)
    for page in stream.pages(vault):
        for capture in (entry.capture for entry in stream.read_page(vault, page)):
            with open(folder / "Notes" / f"{capture.conversation or capture.id}.md", "a") as note:
                note.write(f"{capture.text}\n\n")


def speed(folder, options):
    costs = []
    for count in (options.conversations // 10, options.conversations):
        talks, shop = history_of(own := folder / f"{count}", count)
        brain = new_vault(own / "vault")
        costs.append(measured(own / "vault", "backfill", talks, shop))
        print(f"{count:,} conversations and {10 * count:,} commits: {_cost(costs[-1])}")
    started = time.monotonic()
    for path in talks.rglob("*.jsonl"):
        list(map(json.loads, path.read_bytes().splitlines()))
    git(shop, "log", "--name-only")
    parsing = time.monotonic() - started
    as_plain_notes(brain._vault, own / "plain")
    plain = measured(own / "plain", "index")
    print(f"Parsing them: {parsing:.1f} s. Indexing the same text as plain notes: {_cost(plain)}")
    ours = costs[-1]
    print(
        f"Time: {ours.seconds / (parsing + plain.seconds):.2f} times; CPU {ours.cpu / (parsing + plain.cpu):.2f}"
    )
    print(f"Memory at ten times the input: {ours.megabytes / costs[0].megabytes:.2f} times")


def export(folder, options):
    """Each chat is filled up to its share of the file with a tool's output, which is parsed and not stored."""
    costs = []
    for size in (options.megabytes // 10, options.megabytes):
        with open(path := folder / "conversations.json", "w") as file:
            for number, talk in enumerate(conversations(size // MEGABYTES_A_CHAT)):
                lacking = 1_000_000 * MEGABYTES_A_CHAT - len(json.dumps(as_chatgpt(talk)))
                output = [{"role": "tool", "text": "A line of a page. " * 1000}] * (lacking // 18_200)
                file.write("," if number else "[")
                file.write(json.dumps(as_chatgpt({**talk, "turns": [*talk["turns"], *output]})))
            file.write("]")
        new_vault(vault := folder / f"vault-{size}")
        costs.append(measured(vault, "backfill", path))
        text = sum(page.stat().st_size for page in vault.glob("Stream/*/*.md"))
        print(
            f"An export of {path.stat().st_size / 1e6:,.0f} MB, {text / 1e6:.1f} MB stored: {_cost(costs[-1])}"
        )
    print(f"Memory at ten times the export: {costs[1].megabytes / costs[0].megabytes:.2f} times")


def _cost(cost):
    return f"{cost.seconds:.1f} s, {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB"


def main():
    parts = {"recall": recall, "speed": speed, "export": export}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--conversations", type=int, default=1000)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--show", default="/dev/null", help="Write every prompt and its recall to this file.")
    options = parser.parse_args()
    if not (DATA / "decisions").exists():
        sys.exit("Skipped: ../shared/data/decisions is not beside this checkout.")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            isolate(Path(scratch, "home"))
            parts[name](Path(scratch), options)


if __name__ == "__main__":
    main()
