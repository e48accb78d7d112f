"""What `capture`, `context` and the hooks cost, as multiples of `python -c pass`.

    python -m bench.startup

The package is built as a wheel and installed, with bytecode, in an environment of its own that has no start-up
hooks. Commands take turns with the baseline. The figures are medians of CPU time and of wall time.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from nightclerk.brain.brief.ranking import store_ranking
from nightclerk.brain.index.note_metadata import NoteCard
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.captures.intake import make_capture
from nightclerk.interfaces import Brain
from tests.support.data import ROOT
from tests.support.servers import isolate

ROUNDS = 25
TRANSCRIPT_BYTES = 50_000_000
CALLS = 10
PACKAGES = ("schemas", "brain", "activities", "workflows", "workers", "interfaces")


def install(folder):
    """The new environment's `bin`. Its dependencies are this one's, added as a plain path."""
    source, environment = folder / "source", folder / "environment"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    uv = shutil.which("uv") or sys.exit("This needs uv on PATH.")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
    options = ["-q", "--no-deps", "--compile-bytecode", "--python", environment]
    subprocess.run([uv, "pip", "install", *options, source], check=True)
    [packages] = environment.glob("lib/*/site-packages")
    for hook in packages.glob("*.pth"):
        hook.unlink()
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin"


def lived_in_vault(folder, notes):
    """Full state pages, a month of stream, a day of unfiled captures, and `notes` ranked notes."""
    Brain(folder).init(timezone="Europe/Paris")
    vault, cards = Vault.open(str(folder)), []
    for number in range(notes):
        path, words = f"Notes/domain-{number % 300}/Note {number}.md", f"What is known of subject {number}."
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(f"{words}\n\n{'More about it. ' * 60}\n")
        cards.append(NoteCard(path, "", number, "note", path, [], [], {}, words, 0, [], [], None, {}, [], []))
    store_ranking(vault, cards)
    for day in (vault.now() - timedelta(days=days) for days in range(1, 31)):
        said = [
            make_capture({"text": f"Fact {number} of {day}, in a plain sentence."}, day)
            for number in range(100)
        ]
        vault.store.put(stream.page_of(vault.layout, said[0]), stream.with_entries(None, said).encode())
    for page in ("Profile", "Goals", "Rules", "Worklist", "Projects"):
        lines = (
            f"- Line {number} of {page}, as long as most are. {stream.citation(vault.layout, said[number])}\n"
            for number in range(20)
        )
        vault.store.put(vault.layout.state_page(page), "".join(lines).encode())
    Brain(vault).capture_many(
        {"text": f"Today's fact {number}, in a plain sentence."} for number in range(50)
    )
    return folder


def turn(number, calls=1):
    """A prompt with a pasted error, `calls` tool calls of 20 KB each, and a reply with some code."""
    said = f"Worker {number} hangs again:\nTimeoutError: no answer from shard {number}\nwhy?"
    code = "".join(f"limit_{line} = {line}\n" for line in range(30))
    reply = f"The root cause was a stale lock in shard {number}.\n```python\n{code}```\nIt passes now."
    result = ("user", [{"type": "tool_result", "content": "test_queue.py::test_order PASSED\n" * 600}])
    rows = (("user", said), *[result] * calls, ("assistant", [{"type": "text", "text": reply}]))
    return "".join(
        json.dumps({"type": kind, "uuid": f"{number}-{place}", "message": {"content": content}}) + "\n"
        for place, (kind, content) in enumerate(rows)
    )


def timed(command, payload=""):
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=payload, text=True, capture_output=True, check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert not done.stderr, done.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = install(folder)
        isolate(folder / "home")
        del os.environ["NIGHTCLERK_STATE"]  # Most people leave it to be worked out.
        os.chdir(folder)
        small, large = (lived_in_vault(folder / f"vault-{notes}", notes) for notes in (10_000, 100_000))
        written = lived_in_vault(folder / "vault-written", 10_000)
        subprocess.run(["git", "init", "-q", folder / "shop"], check=True)
        short, long = folder / "short.jsonl", folder / "long.jsonl"
        count = TRANSCRIPT_BYTES // len(turn(0, CALLS))
        long.write_text("".join(turn(-number, CALLS) for number in range(count)))

        def nightclerk(vault, *arguments, transcript=long):
            payload = {
                "session_id": transcript.stem,
                "transcript_path": str(transcript),
                "cwd": f"{name}/shop",
            }
            return timed([programs / "nightclerk", *arguments, "--vault", vault], json.dumps(payload))

        def stop(transcript, number):
            with open(transcript, "a") as file:
                file.write(turn(number))
            return nightclerk(written, "hook", "stop", transcript=transcript)

        first = nightclerk(written, "hook", "stop")[0]
        print(f"The first stop hook reads all 50 MB, and stores {count} exchanges, in {first:.2f} s of CPU.")
        cases = {
            "python -c pass": lambda _: timed([programs / "python", "-c", "pass"]),
            "capture": lambda number: nightclerk(written, "capture", f"Reading {number} is fine."),
            "context, 10,000 notes": lambda _: nightclerk(small, "context"),
            "context, 100,000 notes": lambda _: nightclerk(large, "context"),
            "hook start, 10,000 notes": lambda _: nightclerk(small, "hook", "start"),
            "hook stop, a short conversation": lambda number: stop(short, 1000 + number),
            "hook stop, 50 MB and one more turn": lambda number: stop(long, 2000 + number),
        }
        waiting = len(list(written.glob("Inbox/*")))
        rounds = [[case(number) for case in cases.values()] for number in range(ROUNDS)]
        assert len(list(written.glob("Inbox/*"))) == waiting + 3 * ROUNDS
        medians = [[median(times) for times in zip(*case, strict=True)] for case in zip(*rounds, strict=True)]
        for case, (cpu, wall) in zip(cases, medians, strict=True):
            ratios = f"{cpu / medians[0][0]:.1f}x CPU, {wall / medians[0][1]:.1f}x wall"
            print(f"{case}: {ratios} ({1000 * cpu:.0f} ms, {1000 * wall:.0f} ms)")


if __name__ == "__main__":
    main()
