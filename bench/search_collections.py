"""The labelled collections that search is measured on, written out as vaults."""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from nightclerk.brain.base.ids import short_id
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.captures.exchange import Exchange, Turn, render_exchange
from nightclerk.brain.vault.layout import Layout
from nightclerk.interfaces import Brain
from nightclerk.schemas.capture import Capture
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


def long_chat(folder):
    """LoCoMo's five conversations as one history, twice: as exchanges in a vault's stream, and as plain notes.

    Gives the two folders, and each question with the words of its evidence.
    """
    spoken, written, questions, captures = Path(folder, "spoken"), Path(folder, "written"), [], []
    for vault, asked in conversations(folder):
        pages = {page.name: page.read_text("utf-8").splitlines() for page in sorted(vault.glob("*.md"))}
        questions += [(item.text, [pages[path][line - 1] for path, line in item.evidence]) for item in asked]
        for name, (title, _, *messages) in pages.items():
            _write(written / vault.name / name, "\n".join([title, "", *messages]))
            day = datetime.strptime(title, "# Conversation on %d %B %Y").replace(tzinfo=UTC)
            for number in range(0, len(messages), 2):
                turns = map(Turn, ("person", "agent"), messages[number : number + 2])
                text, at = render_exchange(Exchange(tuple(turns))), day + timedelta(minutes=number)
                conversation = short_id(vault.name, name)
                identity = short_id(conversation, str(number))
                captures.append(Capture(identity, text, "chat", at, at, conversation=conversation))
    Brain(spoken).init()
    for page, entries in groupby(sorted(captures, key=_place), lambda item: stream.page_of(Layout(), item)):
        _write(spoken / page, stream.with_entries(None, entries))
    return spoken, written, questions


def _place(capture):
    return capture.occurred.date(), capture.conversation, capture.occurred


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
