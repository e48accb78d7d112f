"""`nightclerk demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from textwrap import indent
from typing import Any

import typer

from ...brain.text.comments import without_comments
from ...brain.text.front_matter import split_front_matter
from ...brain.text.links import links_as_words
from .search import hits_as_text
from .session import Session, command

app = typer.Typer()


@command(app, example="nightclerk demo")
def demo(session: Session) -> None:
    """See a day, a night and the morning after, in a new vault. It needs no key."""
    from ..demo.tour import prepare, take_tour

    brain = prepare(session.vault)
    with session.progress("Starting") as say:
        tour = take_tour(brain, say)
    searches = {"search": tour.search.model_dump(mode="json"), "figure": tour.figure.model_dump(mode="json")}
    session.show({**tour._asdict(), **searches}, _as_text)


def _as_text(tour: dict[str, Any]) -> str:
    from ..demo.tour import IDLE_PROMPT, PROJECT, PROMPT

    report = without_comments(split_front_matter(tour["report"])[1])
    sections = {
        "The morning report": links_as_words(report),
        f"What the next run starts from: nightclerk context --project {PROJECT}": tour["brief"],
        f'What is added to the prompt "{PROMPT}"': tour["recall"] or "Nothing.",
        f'What is added to the prompt "{IDLE_PROMPT}"': tour["idle_recall"] or "Nothing.",
        f'A fact that changed: nightclerk search "{tour["search"]["query"]}"': hits_as_text(tour["search"]),
        f'Words inside a figure: nightclerk search --figures "{tour["figure"]["query"]}"': hits_as_text(
            tour["figure"]
        ),
        "Start on your own vault": _next_steps(tour["vault"]),
    }
    return "\n".join(
        f"\n{title}\n{'─' * len(title)}\n{indent(text.strip(), '  ')}" for title, text in sections.items()
    )


def _next_steps(vault: str) -> str:
    folder = shlex.quote(str(Path(sys.executable).parent))
    return "\n".join(
        [
            *([] if shutil.which("nightclerk") else [f'export PATH={folder}:"$PATH"']),
            "nightclerk init ~/brain          # a new folder, or your Obsidian vault: it only adds",
            "export NIGHTCLERK_VAULT=~/brain",
            "nightclerk connect claude-code   # or codex, gemini, cursor, claude-desktop",
            "nightclerk up                    # runs the nights, and serves the morning page",
            "",
            f"The demo's vault is {vault}. Open it in Obsidian, or delete it.",
        ]
    )
