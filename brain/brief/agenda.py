"""What is overdue or due soon. The night stores which notes have dates, so no brief has to list the vault.

The file holds paths and days only. The pages are read as they are now, so a ticked box counts at once.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from ...schemas.errors import BadInput, Unavailable
from ..pages.agenda_items import Item, current, item_of, items_on
from ..pages.brief_lines import BriefLine, label, quoted
from ..vault import Vault
from ..vault.captures.inbox import Waiting
from ..vault.layout import internal, project_folder
from ..vault.scope import Scope

SOON_DAYS = 7
_FILE = internal("brief", "agenda.json")
_MOST_PAGES = 15
_MOST_OVERDUE = 10
_LOOK_AHEAD = 90
"""For a vault whose nights have stopped."""


def store_agenda(vault: Vault, items: Iterable[Item]) -> None:
    pages: dict[str, tuple[str | None, list[str]]] = {}
    for item in current(items, vault.now().date(), _LOOK_AHEAD):
        day = item.due.day if item.due else vault.now().date()
        pages.setdefault(item.path, (item.project, []))[1].append(str(day))
    data = json.dumps(
        {path: (owner, sorted(set(days))[-30:]) for path, (owner, days) in pages.items()}
    ).encode()
    if data != (vault.store.read(_FILE) or b"{}"):
        vault.store.put(_FILE, data)


def soon(vault: Vault, scope: Scope, unfiled: Sequence[Waiting]) -> list[Item]:
    today = vault.now().date()
    worklists = [vault.layout.state_page("Worklist", owner) for owner in (None, scope.project)]
    items = list(unfiled_items(unfiled))
    for path in dict.fromkeys([*worklists, *_nearest_pages(vault, scope, today)]) if vault.reachable else ():
        with suppress(BadInput, Unavailable):
            items += items_on(vault, path, vault.text(path) or "")
    return current(in_scope(vault, scope, items, unfiled), today, SOON_DAYS)


def unfiled_items(unfiled: Sequence[Waiting]) -> Iterator[Item]:
    replaced = {item.capture.replaces for item in unfiled}
    return filter(
        None, (item_of(item.capture, item.path) for item in unfiled if item.capture.id not in replaced)
    )


def in_scope(vault: Vault, scope: Scope, items: Iterable[Item], unfiled: Sequence[Waiting]) -> Iterator[Item]:
    """The items that the scope may see, less those whose capture an unfiled one `replaces`."""
    replaced = [f"#^{item.capture.replaces}|" for item in unfiled if item.capture.replaces]
    for item in items:
        if _admits(scope, item.project) and vault.layout.readable_by(scope.agent, item.path):
            if not any(name in item.citation for name in replaced):
                yield item


def agenda_lines(items: Sequence[Item], scope: Scope, today: date) -> list[BriefLine]:
    """The brief's agenda. Of much that is overdue only the latest is shown, so as not to hide today's."""
    overdue = [item for item in items if item.is_overdue(today)]
    shown = [*overdue[-_MOST_OVERDUE:], *(item for item in items if item.due and not item.is_overdue(today))]
    lines = [item_line(item, scope, f"- {item.when(today)}: ") for item in shown]
    more = len(overdue) - _MOST_OVERDUE
    return lines + [BriefLine(f"{more} more have been overdue for longer.", "- ")] * (more > 0)


def item_line(item: Item, scope: Scope, before: str) -> BriefLine:
    where = f"({label(item.project)}) " if item.project and not scope.project else ""
    return quoted(item.text[:400], before + where, f" {item.citation or f'({item.path})'}")


def _admits(scope: Scope, owner: str | None) -> bool:
    return scope.admits(owner) or owner == project_folder(scope.project or "")


def _nearest_pages(vault: Vault, scope: Scope, today: date) -> list[str]:
    last, distances = str(today + timedelta(SOON_DAYS)), dict[str, int]()
    with suppress(ValueError, TypeError, AttributeError):  # A damaged file is written anew by the night.
        for path, (owner, days) in json.loads(vault.store.read(_FILE) or b"{}").items():
            if _admits(scope, owner) and (near := [day for day in days if day <= last]):
                distances[path] = abs((date.fromisoformat(near[-1]) - today).days)
    return sorted(distances, key=distances.__getitem__)[:_MOST_PAGES]
