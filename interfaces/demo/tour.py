"""The demo's steps. Each is the same call that the command of that name makes."""

import json
import tempfile
from collections.abc import Callable
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ...brain.store import open_store
from ...brain.vault.layout import internal
from ...schemas.errors import Conflict
from ...schemas.search import SearchResult
from ...workers.local.programs import ensure_program
from ..brain import Brain
from . import paper

READER = "builder"
QUERY = "how many requests a minute does billing allow?"
_MARKER = internal("demo")


class Tour(NamedTuple):
    vault: str
    captures: int
    report: str
    brief: str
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
    day = map(
        json.loads,
        (files(__name__.rpartition(".")[0]) / "day.jsonl").read_text(encoding="utf-8").splitlines(),
    )
    captured = brain.capture_many({**line, "at": f"{yesterday}T{line['at']}"} for line in day)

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
        brief=brain.context(agent=READER, project="billing").text,
        search=brain.search(QUERY, limit=2),
        figure=brain.search(paper.QUERY, figures=True, limit=1),
    )
