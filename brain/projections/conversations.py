"""Keep a page for each conversation in the stream, and a record of where the latest ones ended.

The catalog only saves time: it says which days of the stream have been read, and on which of them each
conversation lies. Without it, every page is made again.
"""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from functools import lru_cache
from itertools import count

from pydantic import BaseModel

from ...schemas.capture import Capture
from ..base.progress import beat
from ..brief.endings import KEPT, store_endings, stored_endings
from ..markdown import link_key, safe_name
from ..pages import generated
from ..pages.conversation import Ending, WholeExchange, ending_of, whole_exchanges
from ..pages.conversation_page import render_conversation
from ..pages.conversation_title import title_of
from ..routing.filing.commit import commit_edit
from ..vault import Vault
from ..vault.captures import stream
from ..vault.layout import NO_PROJECT, internal, project_folder
from ..vault.records import load_record

_CATALOG = internal("conversations.json")
_CHARACTERS_A_CHANGE = 4_000_000


class Listed(BaseModel):
    """One conversation, as far as it took place in one project."""

    conversation: str
    project: str | None = None
    days: list[str] = []
    """The pages of the stream that hold its exchanges."""
    path: str = ""
    ended: datetime | None = None
    written: date | None = None


class Catalog(BaseModel):
    read: dict[str, tuple[int, float]] = {}
    """Each page of the stream, with its size and time when it was read."""
    conversations: dict[str, Listed] = {}
    projects: dict[str, str] = {}
    """The name of each project that any capture is of, by its folder."""

    def by_project(self) -> dict[str, list[Listed]]:
        """By the project's folder. The latest come first, among the projects too."""
        groups: dict[str, list[Listed]] = {}
        for item in sorted(
            self.conversations.values(), key=lambda item: (item.ended, item.path), reverse=True
        ):
            groups.setdefault(project_folder(item.project or NO_PROJECT), []).append(item)
        return groups


def load_catalog(vault: Vault) -> Catalog:
    return load_record(vault, _CATALOG, Catalog) or Catalog()


def refresh_conversations(vault: Vault) -> Catalog:
    """Write the pages of the conversations that have changed in the stream, and remove those that have gone."""
    catalog = load_catalog(vault)
    before = catalog.model_dump_json(exclude_defaults=True)
    # With no catalog, a page that no conversation claims is found by looking.
    found = () if catalog.read else vault.store.walk(vault.layout.conversations)
    unclaimed = [entry.path for entry in found if vault.layout.kind_of(entry.path) == "conversation"]

    @lru_cache(maxsize=16)
    def captures_on(day: str) -> list[Capture]:
        return [entry.capture for entry in stream.read_page(vault, day)]

    def exchanges_of(item: Listed) -> list[WholeExchange]:
        own = (each for day in item.days for each in captures_on(day) if _key(each) == _key(item))
        return whole_exchanges({capture.id: capture for capture in own}.values())

    changed = _read_new_days(vault, catalog, captures_on)
    if not _write_pages(vault, catalog, changed, exchanges_of, unclaimed):
        return load_catalog(vault)
    known = {_key(ending): ending for _, endings in stored_endings(vault) for ending in endings}
    current = {key: ending for key, ending in known.items() if key not in changed}
    store_endings(
        vault,
        {
            folder: [
                current.get(_key(item)) or ending_of(exchanges_of(item), item.path) for item in items[:KEPT]
            ]
            for folder, items in catalog.by_project().items()
        },
    )
    if (after := catalog.model_dump_json(exclude_defaults=True)) != before:
        vault.store.put(_CATALOG, after.encode())
    return catalog


def _read_new_days(vault: Vault, catalog: Catalog, captures_on: Callable[[str], list[Capture]]) -> set[str]:
    """Bring the catalog's days up to date, and return the conversations that lie or lay on a changed one."""
    entries = (entry for entry in vault.store.walk(vault.layout.stream) if entry.path.endswith(".md"))
    now = {entry.path: (entry.size, entry.modified) for entry in entries}
    days = {day for day in (*now, *catalog.read) if now.get(day) != catalog.read.get(day)}
    changed = set[str]()
    for key, item in catalog.conversations.items():
        if not days.isdisjoint(item.days):
            changed.add(key)
            item.days = [day for day in item.days if day not in days]
    for day in sorted(days & now.keys()):
        beat()
        for capture in captures_on(day):
            if capture.project:
                catalog.projects.setdefault(project_folder(capture.project), capture.project)
            if capture.conversation:
                changed.add(key := _key(capture))
                new = Listed(conversation=capture.conversation, project=capture.project)
                item = catalog.conversations.setdefault(key, new)
                item.days = sorted({*item.days, day})
    catalog.read = now
    return changed


def _write_pages(
    vault: Vault,
    catalog: Catalog,
    changed: set[str],
    exchanges_of: Callable[[Listed], list[WholeExchange]],
    unclaimed: Iterable[str],
) -> bool:
    """False if the pages kept changing meanwhile."""
    listed = catalog.conversations
    holders = {link_key(item.path): key for key, item in listed.items() if item.path}
    former, pages, size = [*unclaimed], dict[str, str | None](), 0

    def commit() -> bool:
        reason = "Write the pages of conversations"
        return not pages or commit_edit(vault, reason, lambda draft: generated.write_pages(draft, pages))

    for key in sorted(changed, key=lambda key: (listed[key].days, key)):
        beat()
        item = listed[key]
        former.append(item.path)
        if not (exchanges := exchanges_of(item)):
            del listed[key]
            continue
        title = title_of([exchange.said for exchange in exchanges])
        folder = vault.layout.conversation_folder(item.project)
        base = f"{folder}/{exchanges[0].parts[0].occurred:%Y-%m-%d} {safe_name(title)}"
        paths = (f"{base}.md" if number == 1 else f"{base} ({number}).md" for number in count(1))
        item.path = next(path for path in paths if holders.setdefault(link_key(path), key) == key)
        item.ended = max(part.occurred for exchange in exchanges for part in exchange.parts)
        item.written = vault.now().date()
        pages[item.path] = text = render_conversation(vault.layout, title, exchanges)
        if (size := size + len(text)) > _CHARACTERS_A_CHANGE:
            if not commit():
                return False
            pages, size = {}, 0
    kept = {link_key(item.path) for item in listed.values()}
    pages |= {path: None for path in former if path and link_key(path) not in kept}
    return commit()


def _key(item: Capture | Listed | Ending) -> str:
    return f"{item.conversation} {item.project or ''}"
