"""Everything in the vault that is due: worklists, filed appointments, a person's own boxes and today's captures."""

from collections.abc import Iterator
from contextlib import suppress

from ...schemas.agenda import Agenda, AgendaItem
from ...schemas.errors import BadInput, Unavailable
from ..base.ids import short_id
from ..base.progress import beat
from ..brief.agenda import SOON_DAYS, in_scope, unfiled_items
from ..markdown import MAX_NOTE_BYTES, stem, wikilink
from ..pages.agenda_items import Item, current, items_on
from ..pages.cited import as_text
from ..store import FolderStore
from ..text.tokens import clip
from ..vault import Vault
from ..vault.captures import inbox, private
from ..vault.excluded import excluded
from ..vault.ignored import ignored_by_git
from ..vault.layout import is_markdown
from ..vault.scope import Scope

MOST_DAYS = 36_500
_UNDATED = "undated-notes"
"""In this machine's folder: a hash for each note that has nothing due, and is not read again until it changes."""


def agenda(vault: Vault, scope: Scope, days: int) -> Agenda:
    if not 0 <= days <= MOST_DAYS:
        raise BadInput(f"An agenda cannot look {days} days ahead. Give a number from 0 to {MOST_DAYS:,}.")
    today = vault.now().date()
    unfiled = [*inbox.in_outbox(vault), *inbox.waiting(vault), *private.captures_of(vault, scope.agent)]
    items = in_scope(vault, scope, [*filed_items(vault), *unfiled_items(unfiled)], unfiled)
    return Agenda(
        items=[
            AgendaItem(
                text=item.text,
                due=item.due and str(item.due),
                overdue=item.is_overdue(today),
                path=item.path,
                project=item.project,
                task=item.is_task,
                every=item.due and item.due.every,
            )
            for item in current(items, today, days)
        ]
    )


def filed_items(vault: Vault) -> list[Item]:
    machine, today = FolderStore(vault.state), vault.now().date()
    known = set((machine.read(_UNDATED) or b"").decode("ascii", "replace").split())
    items, undated = list[Item](), set[str]()
    for path, version in _pages(vault):
        if (name := short_id(path, version)) in known:
            undated.add(name)
            continue
        with suppress(BadInput, Unavailable):
            found = current(items_on(vault, path, vault.text(path) or ""), today, MOST_DAYS)
            items += found
            undated.update([] if found else [name])
        beat()
    if undated != known:
        machine.put(_UNDATED, "\n".join(undated).encode())
    return items


def report_lines(vault: Vault) -> list[str]:
    """What leads the morning report. Of much that is overdue, the latest."""
    today, ignored = vault.now().date(), ignored_by_git(vault, f"{vault.layout.reports}/{vault.now():%F}.md")
    shared = (item for item in filed_items(vault) if item.due and not ignored.covers(item.path))
    items = current(shared, today, SOON_DAYS)
    return [
        f"{item.when(today)}: {as_text(clip(item.text, 40))} {item.citation or wikilink(item.path, stem(item.path))}"
        for item in items[max(0, sum(item.is_overdue(today) for item in items) - 8) :]
    ]


def _pages(vault: Vault) -> Iterator[tuple[str, str]]:
    hidden = excluded(vault)
    for entry in vault.store.walk():
        if is_markdown(entry.path) and entry.size <= MAX_NOTE_BYTES and not hidden.covers(entry.path):
            if vault.layout.kind_of(entry.path) in ("note", "memory", "state"):
                yield entry.path, entry.version
