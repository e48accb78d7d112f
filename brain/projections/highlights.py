"""What a morning report names one by one: the lines that will steer agents, and the conversations."""

from collections.abc import Sequence
from datetime import timedelta

from ...schemas.routing import Filed
from ..backfill.summary import report_lines
from ..markdown import stem, wikilink
from ..pages import state
from ..pages.cited import as_text, lines_of
from ..routing.checks.evidence import is_talk
from ..routing.records import Done
from ..text.tokens import clip
from ..vault import Vault
from ..vault.captures import ledger, stream
from .conversations import load_catalog

_LATELY = timedelta(hours=36)

_MOST_LOOKED_UP = 300


def highlights(vault: Vault, steps: Sequence[Done]) -> dict[str, list[str]]:
    """The report's sections by title. `steps` are those of the day's passes."""
    layout, results = vault.layout, [result for done in steps for result in done.captures]
    filed = {result.id for result in results}
    sections: dict[str, list[str]] = {"Now in the brief": [], "Tasks opened": [], "Tasks closed": []}
    for path in sorted({path for result in results for path in result.notes}):
        if state.is_standing(layout, path) or state.is_worklist(layout, path):
            title = "Tasks opened" if state.is_worklist(layout, path) else "Now in the brief"
        elif layout.kind_of(path) == "archive" and stem(path).startswith("Done "):
            title = "Tasks closed"
        else:
            continue
        folder = path.removesuffix(f"/{stem(path)}.md").removesuffix("/More").rpartition("/")[2]
        where = wikilink(path, stem(path) if folder in (layout.state, "State") else folder)
        new = (line.fact for line in lines_of(path, vault.text(path)) if filed.intersection(line.cited[-1:]))
        sections[title] += [f"{where}: {fact.words} {fact.citations[-1]}" for fact in new]
    listed = (item for items in load_catalog(vault).by_project().values() for item in items)
    written = [item for item in listed if item.written == vault.now().date()]
    if backfilled := report_lines(vault):  # These lines stand for the old conversations.
        written = [item for item in written if item.ended and vault.now() - item.ended < _LATELY]
    pages = [wikilink(item.path, stem(item.path)) for item in written]
    return sections | {
        "Left unfiled": _unfiled(vault, results),
        "Conversations": pages,
        "Backfill": backfilled,
    }


def _unfiled(vault: Vault, results: Sequence[Filed]) -> list[str]:
    """The captures that were made on purpose and are in no note, so that a person can see what was missed."""
    outcomes = {result.id: result.outcome for result in results}
    left = [name for name, outcome in outcomes.items() if outcome == "stream"][-_MOST_LOOKED_UP:]
    pages = stream.Pages(vault)
    captures = (pages.capture(page, name) for name, page in ledger.look_up(vault.store, left).items())
    own = (c for c in captures if c and not is_talk(c) and not c.commit and c.source != state.TICKED)
    in_order = sorted(own, key=lambda capture: capture.occurred)
    return [f"{as_text(clip(c.text, 25))} {stream.citation(vault.layout, c)}" for c in in_order]
