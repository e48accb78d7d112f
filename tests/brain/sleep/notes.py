"""Old notes, past reads, and a sleep that needs no server."""

import json
import os
import random
import time
from datetime import timedelta
from pathlib import Path

from nightclerk.activities.sleep import SleepActivities
from nightclerk.brain.base.ids import note_id, random_id
from nightclerk.brain.vault.home import machine_id
from nightclerk.schemas.sleep import NoteToSettle, SleepRequest

_WORDS = (
    "anchor basket cable dial engine funnel gasket hinge inlet joint kettle lever magnet nozzle outlet piston "
    "quartz rotor spring turbine valve washer yoke zinc boiler clamp drum filter gauge hose"
)
BURIED = "Somebody once saw a marmot there."


def prose(seed, sentences=90):
    chance, words = random.Random(seed), _WORDS.split()
    lines = [
        "The {} {} feeds the {} {} behind the {} at {} bar.".format(
            *chance.sample(words, 5), chance.randrange(900)
        )
        for _ in range(sentences)
    ]
    return "\n\n".join(" ".join(lines[at : at + 3]) for at in range(0, sentences, 3))


def put(vault, path, body=None, *, days=120, ours=True, **properties):
    """A note that was written `days` ago."""
    title = Path(path).stem
    body = (
        f"## Plant\n\n{prose(path)}\n\n## Yard\n\n{prose(title, 6)}\n\n```\n{BURIED}\n```"
        if body is None
        else body
    )
    head = {"id": note_id(path)} if ours else {}
    head |= {"created": vault.now().date() - timedelta(days), **properties}
    file = Path(vault.store.root, path)
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(f"{key}: {value}\n" for key, value in head.items())
    file.write_text(f"---\n{lines}---\n# {title}\n\n{body}\n", encoding="utf-8")
    os.utime(file, (time.time() - days * 86400,) * 2)
    return file


def count_reads(vault, reads=None, since=400):
    """`reads` has, for each path, how many days ago it was read."""
    today = vault.now().date()
    days = {path: [today - timedelta(ago) for ago in agos] for path, agos in (reads or {}).items()}
    table = json.dumps({"since": today - timedelta(since), "reads": days}, default=str)
    vault.store.put(f".nightclerk/reads/{machine_id(vault)}.json", table.encode())


def sleep(vault, *paths, tier=None):
    """The workflow's steps for notes, in its order."""
    steps, request, run = SleepActivities(vault), SleepRequest(paths=paths, tier=tier), random_id()
    for question in steps.begin_sleep(request).answered:
        steps.apply_sleep_answer(question)
    notes = []
    for note in steps.plan_sleep(request).notes:
        if note.action == "sleep":
            steps.summarise_note(note)
        notes.append(steps.settle_note(NoteToSettle(run=run, note=note)))
    return notes


def tick(vault, label):
    [file] = Path(vault.store.root, vault.layout.review).glob("*.md")
    text = file.read_text(encoding="utf-8")
    assert f"- [ ] {label}" in text
    file.write_text(text.replace(f"- [ ] {label}", f"- [x] {label}"), encoding="utf-8")


def travel(monkeypatch, vault, days):
    then = vault.now() + timedelta(days)
    monkeypatch.setattr(type(vault), "now", lambda _: then)
