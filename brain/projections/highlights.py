"""What a morning report names one by one: the lines that will steer agents, and the conversations."""

from collections.abc import Sequence
from datetime import timedelta

from ..backfill.summary import report_lines
from ..markdown import stem, wikilink
from ..pages import state
from ..pages.cited import lines_of
from ..routing.records import Done
from ..vault import Vault
from .conversations import load_catalog

_LATELY = timedelta(hours=36)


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
    return sections | {"Conversations": pages, "Backfill": backfilled}
