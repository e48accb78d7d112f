"""The demo's steps. Each is the same call that the command of that name makes."""

import json
import tempfile
from collections.abc import Callable
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from ...brain.conversations.conversation import Origin, open_conversation
from ...brain.conversations.transcripts.reader import Said, exchange_id
from ...brain.store import open_store
from ...brain.vault.layout import internal
from ...schemas.errors import Conflict
from ...schemas.search import SearchResult
from ...workers.local.programs import ensure_program
from ..brain import Brain
from . import paper

READER = "builder"
PROJECT = "billing"
PROMPT = "a customer got two copies of a credit note. should we check for an existing one before posting?"
IDLE_PROMPT = "run the tests"
QUERY = "how many requests a minute does billing allow?"
_MARKER = internal("demo")


class Tour(NamedTuple):
    vault: str
    captures: int
    report: str
    brief: str
    recall: str
    idle_recall: str
    search: SearchResult
    figure: SearchResult


def prepare(location: str | None) -> Brain:
    """A vault of the demo's own, with everything downloaded. It never adds its made-up facts to a real one."""
    store = open_store(location or tempfile.mkdtemp(prefix="nightclerk-demo-"))
    store.prepare()
    if store.children() and store.read(_MARKER) is None:
        raise Conflict(
            f"{store.location} is not empty. The demo makes its own vault: name a new folder, or none."
        )
    store.put(_MARKER, b"")
    brain = Brain(store.location)
    brain.agent = None
    brain.init()
    ensure_program("temporal", brain._vault.settings.temporal.program)
    brain.index()
    return brain


def take_tour(brain: Brain, say: Callable[[str], None]) -> Tour:
    vault = brain._vault
    say("Three agents capture a working day")
    yesterday = vault.now().date() - timedelta(days=1)
    captured = brain.capture_many(
        ({**line, "at": f"{yesterday}T{line['at']}"} for line in _lines("day.jsonl")), project=""
    )

    say("The stop hook keeps a conversation")
    with open_conversation(vault, Origin("claude-code", "demo", "claude-code", PROJECT)) as conversation:
        for line in _lines("conversation.jsonl"):
            opens = exchange_id("claude-code", "demo", line["text"]) if line["speaker"] == "person" else ""
            conversation.hear([Said(line["speaker"], line["text"], f"{yesterday}T{line['at']}", opens)])

    say("The Ingest workflow reads a paper")
    with tempfile.TemporaryDirectory() as folder:
        paper.make_paper(path := Path(folder, "retries.pdf"))
        if error := brain.ingest(path).documents[0].error:
            say(error)

    say("The Nightly workflow files the day")
    night = brain.route(planner="offline")
    return Tour(
        vault=vault.location,
        captures=len(captured.captures),
        report=vault.text(night.report or "") or "",
        brief=brain.context(agent=READER, project=PROJECT).text,
        recall=brain.recall(PROMPT, project=PROJECT).text,
        idle_recall=brain.recall(IDLE_PROMPT, project=PROJECT).text,
        search=brain.search(QUERY, limit=2),
        figure=brain.search(paper.QUERY, figures=True, limit=1),
    )


def _lines(name: str) -> list[dict[str, Any]]:
    text = (files(__name__.rpartition(".")[0]) / name).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]
