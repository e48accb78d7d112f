"""Hubs: one page for each agent with the notes that it owns, and one for each project with all that it has."""

from collections.abc import Collection, Iterable, Sequence

from ..index.note_metadata import NoteCard
from ..markdown import stem, wikilink
from ..pages.brief_lines import PROJECT_HEADING
from ..pages.cited import as_text
from ..pages.generated import page
from ..text.tokens import estimate_tokens
from ..vault.layout import NO_PROJECT, PROJECT_PAGES, Layout, project_folder
from .conversations import Catalog
from .maps import MAP_CAP, agents_in, newest, note_line

HUB_CAP = 600
_FRAME_TOKENS = 100


def render_hubs(layout: Layout, cards: Sequence[NoteCard], catalog: Catalog) -> dict[str, str]:
    """Every agent's hub and every project's, by path."""
    return _agent_hubs(layout, cards) | _project_hubs(layout, cards, catalog)


def _agent_hubs(layout: Layout, cards: Sequence[NoteCard]) -> dict[str, str]:
    """Each project's notes stand under its name, so that a brief can leave out the others'."""
    owned: dict[str, list[NoteCard]] = {layout.agent_folder(name): [] for name in agents_in(layout, cards)}
    for card in cards:
        if card.kind == "note" and card.properties and (owner := card.owner):
            owned.get(layout.agent_folder(owner), []).append(card)
    pages = {}
    for folder, notes in owned.items():
        sections, room = {"": list[str]()}, HUB_CAP - _FRAME_TOKENS
        for card in newest(notes, HUB_CAP // 10):
            heading = f"## {PROJECT_HEADING}{as_text(project)}" if (project := card.project) else ""
            line = note_line(card)
            if (
                room := room - estimate_tokens(line if heading in sections else f"{heading}  {line}") - 1
            ) >= 0:
                sections.setdefault(heading, []).append(line)
        lines = sections.pop("")
        if left_out := len(notes) - len(lines) - sum(map(len, sections.values())):
            lines += ["", f"{left_out:,} more are in {wikilink(f'{layout.maps}/Catalog', 'the maps')}."]
        lines += [line for heading, own in sorted(sections.items()) for line in ("", heading, "", *own)]
        pages[f"{folder}/Hub.md"] = page("Hub", lines[not any(lines[:1]) :], type="hub", cap=HUB_CAP)
    return pages


def _project_hubs(layout: Layout, cards: Sequence[NoteCard], catalog: Catalog) -> dict[str, str]:
    notes: dict[str, list[NoteCard]] = {}
    for card in cards:
        if card.kind in ("note", "memory") and (project := card.project):
            notes.setdefault(project_folder(project), []).append(card)
    conversations, present = catalog.by_project(), {card.path for card in cards if card.kind == "state"}
    names = catalog.projects | ({NO_PROJECT: NO_PROJECT} if NO_PROJECT in conversations else {})
    return {
        layout.project_hub(name): _project_hub(
            layout,
            name,
            present,
            notes.get(folder, []),
            [item.path for item in conversations.get(folder, [])],
        )
        for folder, name in names.items()
    }


def _project_hub(
    layout: Layout, name: str, present: Collection[str], notes: list[NoteCard], conversations: list[str]
) -> str:
    states = [
        wikilink(path, stem(path))
        for each in PROJECT_PAGES
        if (path := layout.state_page(each, name)) in present
    ]
    lines = [" · ".join(states)] if states else []
    lines += _section("Notes", map(note_line, newest(notes, 200)), len(notes), f"{layout.maps}/")
    links = (f"- {wikilink(path, stem(path))}" for path in conversations)
    lines += _section("Conversations", links, len(conversations), f"{layout.conversation_folder(name)}/")
    return page(as_text(name), lines[not states :], type="hub", cap=MAP_CAP)


def _section(title: str, lines: Iterable[str], total: int, rest: str) -> list[str]:
    shown, room = [], MAP_CAP // 2 - _FRAME_TOKENS
    for line in lines:
        if (room := room - estimate_tokens(line) - 1) < 0:
            break
        shown.append(line)
    more = ["", f"{total - len(shown):,} earlier ones are in `{rest}`."] if len(shown) < total else []
    return ["", f"## {title}", "", *shown, *more] if total else []
