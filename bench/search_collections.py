"""The labelled collections that search is measured on, written out as vaults."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tests.support.data import DATA


class Question(NamedTuple):
    text: str
    evidence: frozenset  # of (path, line)


def conversations(folder):
    """LoCoMo: a vault for each conversation, a note for each session, a line for each turn."""
    for sample in json.loads((DATA / "locomo" / "locomo-first5.json").read_text("utf-8")):
        vault, talk, turns = Path(folder, sample["sample_id"]), sample["conversation"], {}
        for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            day = datetime.strptime(talk[f"{session}_date_time"].partition(" on ")[2], "%d %B, %Y")
            path, lines = f"{session}.md", [f"# Conversation on {day.day} {day:%B %Y}", ""]
            for turn in talk[session]:
                picture = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                lines.append(" ".join(f"{turn['speaker']}: {turn['text']}{picture}".split()))
                turns[turn["dia_id"]] = (path, len(lines))
            _write(vault / path, "\n".join(lines))
        questions = []
        for item in sample["qa"]:
            cited = (f"D{a}:{b}" for a, b in re.findall(r"D:?(\d+):(\d+)", " ".join(item["evidence"])))
            if item["category"] <= 4 and (
                evidence := frozenset(turns[name] for name in cited if name in turns)
            ):
                questions.append(Question(item["question"], evidence))
        yield vault, questions


def programming_notes(folder):
    """One person's short technical notes, without their titles. Each fourth title is a query for its note."""
    vault, questions = Path(folder, "til"), []
    for number, line in enumerate((DATA / "updates" / "til-filed.jsonl").read_text("utf-8").splitlines()):
        item = json.loads(line)
        _write(vault / f"n{number}.md", item["text"])
        if number % 4 == 0:
            questions.append(Question(item["title"], frozenset([(f"n{number}.md", 1)])))
    return vault, questions


def changing_facts():
    """Facts, oldest first, and questions whose answers are in the latest fact on their subject."""
    data = json.loads((DATA / "updates" / "factconsolidation-sh-6k.json").read_text("utf-8"))
    return data["facts"], data["questions"]


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(text + "\n", "utf-8")


# Model-labelled: questions that the Foam documentation does answer, several in other words than its own.
FOAM_QUESTIONS = """\
how do I see which pages point at this one
can I put my site online for free
jot something down on my phone
start each morning with a fresh page
draw a flowchart
write an equation
what is a good way to label things
visualise connections between everything
stop certain folders from being picked up
spelling mistakes
paste a screenshot
keyboard shortcuts
pages that nothing refers to
save an article from the browser
boilerplate for new pages
back up my stuff automatically
show one document inside another
how can I help with the project
moving over from Roam or Notion
does renaming a file break anything
checklists and things to do
turn on debug output
colour scheme of the preview
metadata at the top of a file""".splitlines()
