"""New sources, whose key claims a model files as lines derived from their sections."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ...schemas.capture import Capture
from ..base.ids import short_id
from ..markdown import stem, wikilink
from ..pages.editor import Desk, Refusal
from ..pages.source_note import unescaped
from ..search import open_index
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.layout import internal
from ..vault.records import load_table, save_table
from .filing import commit_edit, make_clerk
from .records import AUTHOR, Done, Settled

_READ = internal("routing", "sources.json")
_SOURCE_TOKENS = 4000
_TELLING = re.compile(r"(?i)abstract|summary|conclusion|result|finding|discussion|key |takeaway")


def unread_sources(vault: Vault, limit: int) -> list[str]:
    """The latest first."""
    read = load_table(vault, _READ)
    cards = (
        card
        for card in open_index(vault).notes()
        if card.kind == "source" and card.value("extraction") == "complete"
    )
    unread = sorted(
        (card for card in cards if short_id(card.path) not in read), key=lambda card: -card.modified
    )
    return [card.path for card in unread[:limit]]


def sections_of(vault: Vault, paths: Iterable[str]) -> tuple[list[Capture], dict[str, str]]:
    """The parts of each source that most often state its claims, and the link that cites each part."""
    items, links = [], {}
    for path in paths:
        sections = [
            section
            for section in open_index(vault).sections(paths=[path])
            if section.heading and "Described by a model" not in section.text
        ]
        chosen, room = [], _SOURCE_TOKENS
        for section in sorted(
            sections, key=lambda section: not _TELLING.search(section.heading.partition("#")[2])
        ):
            if (room := room - estimate_tokens(section.text)) >= 0:
                chosen.append(section)
        for section in sorted(chosen, key=lambda section: section.lines):
            name = "s" + short_id(path, section.heading, section.text)[:9]
            if name not in links and section.text.strip():
                links[name] = wikilink(path, stem(path)[:40], section.heading.rpartition("#")[2])
                items.append(
                    Capture(
                        name, unescaped(section.text), AUTHOR, vault.now(), vault.now(), source=stem(path)
                    )
                )
    return items, links


def file_claims(vault: Vault, paths: Sequence[str], settled: Settled) -> Done:
    """Repeating it adds nothing, because a line that is there is not added again."""
    items, links = sections_of(vault, paths)
    by_id = {item.id: item for item in items}
    filings = [filing for filing in settled.filings if filing.result.id in by_id]

    def edit(draft: Draft) -> Desk:
        clerk = make_clerk(draft, filings, settled.notes, links)
        for filing in filings:
            with suppress(Refusal):
                clerk.file(by_id[filing.result.id], filing.changes)
        return clerk.desk

    if filings and not commit_edit(vault, "File the key claims of new sources", edit):
        return Done()
    if not (settled.failure or settled.notice):
        save_table(vault, _READ, load_table(vault, _READ) | {short_id(path): 1 for path in paths})
    pages = {path for filing in filings for path in filing.result.notes}
    claims = [
        "claim"
        for filing in filings
        if filing.result.notes
        for change in filing.changes
        if change.do == "add"
    ]
    return Done(created=[note.path for note in settled.notes if note.path in pages], events=claims)
