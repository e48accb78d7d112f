"""What the web page reads beyond the public verbs, through `Brain.views`. None of it keeps a note awake."""

import posixpath
from collections.abc import Collection, Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

from ...brain.admin.metrics import review_count
from ...brain.conversations.conversation import Origin
from ...brain.conversations.recall import recall
from ...brain.documents import drops
from ...brain.documents.limits import MAX_BYTES
from ...brain.documents.sources import head_of, original_of
from ...brain.index.note_metadata import NoteCard
from ...brain.lint.records import latest_findings, token_history
from ...brain.markdown import LinkResolver, Note, parse_note
from ...brain.pages.cited import CitedLine, lines_of
from ...brain.pages.facts import block_citations
from ...brain.pages.reading import check_access
from ...brain.pages.source_note import FigureBlock, outline
from ...brain.search import open_index
from ...brain.store import check_path
from ...brain.store.names import on_disk
from ...brain.vault import Vault
from ...brain.vault.captures import inbox, ledger, stream
from ...brain.vault.captures.exchange import Exchange, Turn, parse_exchange
from ...brain.vault.captures.inbox import Waiting
from ...brain.vault.captures.intake import PERSON
from ...brain.vault.changes import log
from ...brain.vault.changes.draft import Draft
from ...brain.vault.changes.history import find_change, summarise
from ...brain.vault.changes.reverse_patch import MOST_DIFF_CHARACTERS
from ...brain.vault.changes.undo import is_undone
from ...brain.vault.layout import SETTINGS_FILE
from ...brain.vault.questions import parse_question
from ...brain.vault.scope import Scope
from ...schemas.capture import Capture
from ...schemas.change import ChangeSummary
from ...schemas.errors import Conflict, NotFound
from ...schemas.lint import LintReport, TokenCount
from ...schemas.recall import Recall
from ...workers.client.relay import commit_anywhere
from ..hooks.start import brief_for
from .browse import BrowseViews
from .nights import NightViews

_NOT_EDITED = ("inbox", "stream", "drop", "archive", "review")
_RECENT_ENTRIES = 300
_UNDER_WAY = 8


class ChangeDetail(NamedTuple):
    summary: ChangeSummary
    cut: bool
    """Whether the diff is too long to be whole."""
    undone: bool
    final: bool


class Dropped(NamedTuple):
    """A file in the drop folder."""

    path: str
    refusal: str | None
    pages_read: int = 0
    note: str | None = None
    """Its source note, which is there before the file leaves."""


class Views:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.name, self.folder = posixpath.basename(vault.location), vault.store.root
        self.layout, self.zone = vault.layout, vault.zone
        self.largest_document = MAX_BYTES
        self.nights, self.browse = NightViews(vault), BrowseViews(vault)

    def today(self) -> date:
        return self._vault.now().date()

    def night_at(self) -> str:
        return self._vault.settings.schedule.night

    def question_count(self) -> int:
        return review_count(self._vault)

    def review_files(self) -> list[str]:
        return sorted(entry.path for entry in self._vault.store.walk(self.layout.review))

    def latest_findings(self) -> LintReport | None:
        return latest_findings(self._vault)

    def token_history(self) -> list[TokenCount]:
        return token_history(self._vault)

    def inbox(self, newest: int) -> tuple[int, list[Waiting]]:
        """How many captures wait, and the newest of them."""
        unfiled = inbox.entries(self._vault)
        return len(unfiled), inbox.waiting(self._vault, unfiled[-newest:])[::-1]

    def drops(self, most: int) -> list[Dropped]:
        """The files in the drop folder. Only the first few that were not refused can be under way."""
        found, asked = list[Dropped](), 0
        for entry in drops.dropped(self._vault)[:most]:
            refusal = drops.refusal_of(self._vault, entry)
            is_next = refusal is None and entry.size <= MAX_BYTES and (asked := asked + 1) <= _UNDER_WAY
            found.append(
                Dropped(
                    entry.path, refusal, *(drops.progress_of(self._vault, entry) if is_next else (0, None))
                )
            )
        return found

    def retry_drop(self, path: str) -> None:
        drops.clear_refusal(self._vault, self._in_drop_folder(path))

    def remove_drop(self, path: str) -> str:
        """Take a file out of the drop folder, as a change that can be undone. Gives the change's id."""
        (draft := Draft(self._vault)).remove(self._in_drop_folder(path))
        outcome = draft.commit(author=PERSON, reason=f"Remove {path}", through=commit_anywhere)
        if outcome.status != "done":
            raise Conflict(f"{path} changed just now, so it was left. Look at it again.")
        drops.clear_refusal(self._vault, path)
        return outcome.id

    def _in_drop_folder(self, path: str) -> str:
        if all(entry.path != path for entry in drops.dropped(self._vault)):
            raise NotFound(f"{path} is no longer in the drop folder: it has been read, or taken out.")
        return path

    def drop(self, name: str, data: bytes) -> bool:
        """Put a document in the drop folder. False if it is empty, hidden or unfinished."""
        return drops.add_drop(self._vault, name, data)

    def sources(self) -> list[NoteCard]:
        """The source notes, newest first."""
        cards = open_index(self._vault).notes(Scope(kinds=("source",)))
        return sorted(cards, key=lambda card: card.modified, reverse=True)

    def figures(self) -> Iterator[tuple[NoteCard, FigureBlock]]:
        """From the newest source to the oldest, reading only as far as the caller does."""
        moved = open_index(self._vault).notes(Scope(kinds=("note",)), having={"type": "source"})
        for card in sorted([*self.sources(), *moved], key=lambda card: -card.modified):
            found = outline(card.path, self._vault.text(card.path) or "").figures
            yield from ((card, figure) for figure in found if figure.image)

    def pdf_of(self, path: str) -> str | None:
        """The original of a source note, if a browser can open it at a page."""
        head = head_of(path, self._vault.text(path) or "")
        original = original_of(self._vault, path, head) if head.value("type") == "source" else None
        return original if original and original.lower().endswith(".pdf") else None

    def file(self, path: str) -> str | bytes:
        """Where a picture, original or attachment is on this machine; from a bucket, its bytes."""
        store, path = self._vault.store, check_path(path)
        check_access(self._vault, path, None)
        # Some file systems ignore letter case.
        if path.casefold() == SETTINGS_FILE or store.stat(path) is None:
            raise NotFound(f"There is no file {path} in the vault.")
        return on_disk(store.root, path) if store.root else store.read(path) or b""

    def resolver(self) -> LinkResolver:
        return open_index(self._vault).resolver()

    def note(self, path: str) -> Note:
        check_access(self._vault, path, None)
        return parse_note(path, self._vault.store.read(path) or b"")

    def exists(self, path: str) -> bool:
        return self._vault.store.stat(path) is not None

    def is_editable(self, path: str) -> bool:
        return not self.layout.is_generated(path) and self.layout.kind_of(path) not in _NOT_EDITED

    def filed_lines(self, note: Note) -> dict[int, CitedLine]:
        """A note's cited lines, by their numbers. A generated page, or a question, only repeats them."""
        repeats = self.layout.is_generated(note.path) or self.layout.kind_of(note.path) == "review"
        return {} if repeats else {line.number: line for line in lines_of(note.path, note.text)}

    def cited(self, line: CitedLine) -> list[tuple[str, str]]:
        """The page and the id of each block that a line cites."""
        return [(found.path, found.id) for found in block_citations(" ".join(line.fact.citations))]

    def stream_page(self, path: str) -> list[stream.StreamEntry]:
        check_access(self._vault, path, None)
        return stream.read_page(self._vault, path)

    def captures(self, ids: Collection[str]) -> dict[str, Capture]:
        """Captures by id, from the stream or the inbox. One that was forgotten is left out."""
        pages, filed = stream.Pages(self._vault), ledger.look_up(self._vault.store, ids)
        found = {name: pages.capture(page, name) for name, page in filed.items() if page}
        found |= {
            name: self.waiting_at(f"{self.layout.inbox}/{name}.md") for name in ids if name not in filed
        }
        return {name: said for name, said in found.items() if said}

    def waiting_at(self, path: str) -> Capture | None:
        return inbox.capture_at(self._vault, path)

    def exchange(self, capture: Capture) -> Exchange:
        """Who said what. A capture made on purpose is one turn."""
        return (
            parse_exchange(capture.text)
            if capture.conversation
            else Exchange((Turn("person", capture.text),))
        )

    def asked_about(self, path: str) -> tuple[str, ...]:
        """The captures of a question."""
        return question.captures if (question := parse_question(self._vault.text(path) or "")) else ()

    def brief(self, agent: str, project: str | None) -> str:
        """The brief, as the start hook gives it."""
        return brief_for(self._vault, Origin(agent, "", agent, project))

    def recall(self, prompt: str, agent: str, project: str | None) -> Recall:
        """The recall, as the prompt hook gives it to a new conversation."""
        return recall(self._vault, prompt, Scope(agent, project))

    def recent_changes(self, path: str, most: int) -> list[ChangeSummary]:
        """A file's changes, among the vault's latest few hundred."""
        entries = islice(log.newest_first(self._vault), _RECENT_ENTRIES)
        own = (entry for entry in entries if any(step.path == path for step in entry.change.steps))
        return [summarise(self._vault, entry) for entry in islice(own, most)]

    def change(self, id: str) -> ChangeDetail:
        entry = find_change(self._vault, id)
        summary = summarise(self._vault, entry, diffs=True)
        cut = len(summary.diff or "") >= MOST_DIFF_CHARACTERS
        return ChangeDetail(summary, cut, is_undone(self._vault, summary.id), entry.change.final)
