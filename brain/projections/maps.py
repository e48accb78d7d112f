"""Maps and the catalog, from what the index knows of each note. Nothing here reads a file."""

import heapq
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from ..base.ids import is_our_note
from ..index.note_metadata import NoteCard
from ..markdown import link_key, safe_name, stem, wikilink
from ..pages.cited import as_text
from ..pages.generated import page
from ..pages.notes import domain_of
from ..text.tokens import clip, estimate_tokens
from ..vault.layout import Layout

MAP_CAP = 4000
CATALOG_PAGES = 10
_MOST_PERSONAL = 200
"""A map lists every note of ours, and this many of a person's: the ones changed last."""
_MOST_BY_TYPE = 1000
_MOST_TYPES = 30
_FRAME_TOKENS = 250
_LINE_TOKENS = 40
_LISTED = ("note", "memory", "source")

Row = tuple[str, str]
"""A line, and the heading that it stands under."""


def render_maps(layout: Layout, cards: Iterable[NoteCard]) -> dict[str, str]:
    """Every page below the maps, by path."""
    listed = [card for card in cards if card.kind in _LISTED]
    pages = _catalog(layout, listed)
    for name, members in by_domain(layout, listed).items():
        pages |= _map(domain_map(layout, name), name, members, _under_type)
    types = _grouped(
        listed, lambda card: (card.type or "").strip("[]").lower() if card.kind != "source" else ""
    )
    for name in heapq.nsmallest(_MOST_TYPES, types, key=lambda name: (-len(types[name]), name)):
        latest = newest(types[name], _MOST_BY_TYPE)
        base = f"{layout.maps}/Types/{name.capitalize()}"
        pages |= _map(
            base, name.capitalize(), latest, lambda card: domain_of(layout, card.path) or "", len(types[name])
        )
    if decisions := types.get("decision"):
        pages |= _map(
            f"{layout.maps}/Decisions", "Decisions by project", decisions, lambda card: _project(layout, card)
        )
    if sources := [card for card in listed if card.kind == "source"]:
        pages |= _map(f"{layout.maps}/Sources", "Sources", sources, lambda _: "")
    return pages


def domain_map(layout: Layout, domain: str) -> str:
    """The path of a domain's map. Without `.md`."""
    return f"{layout.maps}/Domains/{domain}"


def by_domain(layout: Layout, cards: Iterable[NoteCard]) -> dict[str, list[NoteCard]]:
    """Memories go by their project. A note of ours that has no domain is still listed somewhere."""

    def domain(card: NoteCard) -> str:
        if card.kind == "source":
            return ""
        if found := domain_of(layout, card.path):
            return found
        ours = is_our_note(card.value("id"))
        return next(iter(card.domain), None) or (ours and (card.value("project") or "General")) or ""

    return _grouped(cards, domain)


def agents_in(layout: Layout, cards: Iterable[NoteCard]) -> list[str]:
    below = (card.path.removeprefix(f"{layout.agents}/").split("/") for card in cards if card.kind == "agent")
    names = {parts[0] for parts in below if len(parts) > 1}
    return sorted(name for name in names if layout.agent_folder(name) == f"{layout.agents}/{name}")


def catalog_line(layout: Layout, card: NoteCard) -> str:
    domain = domain_of(layout, card.path) or next(iter(card.domain), "-")
    facts = (card.type or card.kind, domain, card.open_when or card.summary or "-", _updated(card))
    return " · ".join([f"- {_link(card, labelled=False)}", *map(_short, facts)])


def newest(cards: Iterable[NoteCard], count: int) -> list[NoteCard]:
    return heapq.nlargest(count, cards, key=_recency)


def _grouped(cards: Iterable[NoteCard], name_of: Callable[[NoteCard], str]) -> dict[str, list[NoteCard]]:
    """By a name that is safe for a file, and the same in any letter case."""
    raw: dict[str, list[NoteCard]] = {}
    for card in cards:
        raw.setdefault(name_of(card), []).append(card)
    groups: dict[str, list[NoteCard]] = {}
    spelled: dict[str, str] = {}
    for name in sorted(filter(None, raw)):
        groups.setdefault(spelled.setdefault(link_key(safe_name(name)), safe_name(name)), []).extend(
            raw[name]
        )
    return groups


def _map(
    base: str, title: str, cards: Sequence[NoteCard], heading: Callable[[NoteCard], str], total: int = 0
) -> dict[str, str]:
    ours, theirs = list[NoteCard](), list[NoteCard]()
    for card in cards:
        (ours if is_our_note(card.value("id")) else theirs).append(card)
    # In the order of their making, so that a new note changes the last page and not every one.
    shown = sorted(
        [*ours, *newest(theirs, _MOST_PERSONAL)], key=lambda card: (card.value("created") or "", card.path)
    )
    rows = [(note_line(card), _short(heading(card))) for card in shown]
    return _paged(base, title, rows, (total or len(cards)) - len(rows), "map", sort=True)


def _catalog(layout: Layout, cards: Sequence[NoteCard]) -> dict[str, str]:
    rows, room = list[Row](), CATALOG_PAGES * (MAP_CAP - 2 * _FRAME_TOKENS)
    for card in newest(cards, room // 15):
        if (room := room - estimate_tokens(line := catalog_line(layout, card)) - 1) < 0:
            break
        rows.append((line, ""))
    return _paged(f"{layout.maps}/Catalog", "Catalog", rows, len(cards) - len(rows), "catalog", sort=False)


def _paged(base: str, title: str, rows: list[Row], left_out: int, kind: str, *, sort: bool) -> dict[str, str]:
    sheets: list[list[Row]] = [[]]
    room, headings = MAP_CAP - _FRAME_TOKENS, set[str]()
    for line, heading in rows:
        size = estimate_tokens(line) + 1 + (0 if heading in headings else estimate_tokens(heading) + 3)
        if size > room:
            sheets.append([])
            room, headings = MAP_CAP - _FRAME_TOKENS - estimate_tokens(heading) - 3, set()
        sheets[-1].append((line, heading))
        headings.add(heading)
        room -= size
    paths = [f"{base}.md", *(f"{base} ({number}).md" for number in range(2, len(sheets) + 1))]
    pages = {}
    for number, sheet in enumerate(sheets):
        lines = (
            ["Path · type · domain · summary · updated. The latest come first.", ""]
            if kind == "catalog"
            else []
        )
        under = ""
        for line, heading in (
            sorted(sheet, key=lambda row: (row[1].casefold(), row[0].casefold())) if sort else sheet
        ):
            lines += [*([""] if lines else []), f"## {heading}", "", line] if heading != under else [line]
            under = heading
        if number + 1 < len(paths):
            lines += ["", f"Continued in {wikilink(paths[number + 1], f'page {number + 2}')}."]
        elif left_out:
            lines += ["", f"{left_out:,} older notes are not listed. `nightclerk search` finds them."]
        pages[paths[number]] = page(as_text(title), lines, type=kind, cap=MAP_CAP)
    return pages


def _project(layout: Layout, card: NoteCard) -> str:
    return card.value("project") or domain_of(layout, card.path) or "No project"


def _under_type(card: NoteCard) -> str:
    plural = {"memory": "Memories", "decision": "Decisions", "recipe": "Recipes", "knowledge": "Knowledge"}
    return plural.get(card.type or "", "Notes")


def note_line(card: NoteCard) -> str:
    hint = _short(card.open_when or card.summary)
    return f"- {_link(card)}: {hint}" if hint else f"- {_link(card)}"


def _link(card: NoteCard, *, labelled: bool = True) -> str:
    if re.search(r"[#|^\[\]\n]", card.path):  # No link can lead to such a name.
        return f"`{' '.join(card.path.replace('`', ' ').split())}`"
    return wikilink(card.path, stem(card.path) if labelled else None)


def _short(text: str) -> str:
    """A summary is shown as text: its links may be relative to its own note, and its code cut in two."""
    plain = re.sub(r"`|\[\[|\]\]|\\(?=\W)", "", clip(text, _LINE_TOKENS)).replace("](", "] (")
    return as_text(re.sub(r"(?<!\S)#(?=\w)", "", plain))


def _updated(card: NoteCard) -> str:
    stated = card.dates.get("updated")
    return str(stated or datetime.fromtimestamp(max(0, card.modified), UTC).date())


def _recency(card: NoteCard) -> tuple[int, str]:
    """By day, so that the order does not turn on which file happened to be written first."""
    stated = card.dates.get("updated")
    return stated.toordinal() if stated else int(card.modified // 86400) + 719163, card.path
