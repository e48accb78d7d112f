"""What the web page reads beyond the public verbs. Nothing here counts as reading a note, so it keeps none awake."""

import posixpath
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from ...brain.admin.metrics import review_count
from ...brain.documents import drops
from ...brain.documents.limits import MAX_BYTES
from ...brain.documents.sources import head_of, original_of
from ...brain.index.note_metadata import NoteCard
from ...brain.lint import latest_findings, token_history
from ...brain.markdown import LinkResolver, Note, parse_note
from ...brain.pages.reading import check_access
from ...brain.pages.source_note import FigureBlock, outline
from ...brain.projections import reports
from ...brain.routing import records
from ...brain.search import open_index
from ...brain.store import check_path
from ...brain.store.names import on_disk
from ...brain.vault import Vault
from ...brain.vault.captures import inbox, stream
from ...brain.vault.captures.inbox import Waiting
from ...brain.vault.changes import log
from ...brain.vault.changes.history import find_change, summarise
from ...brain.vault.changes.reverse_patch import MOST_DIFF_CHARACTERS
from ...brain.vault.changes.undo import is_undone
from ...brain.vault.layout import SETTINGS_FILE
from ...brain.vault.scope import Scope
from ...schemas.capture import Capture
from ...schemas.change import ChangeSummary, LogEntry
from ...schemas.errors import NotFound
from ...schemas.lint import LintReport, TokenCount


class ChangeDetail(NamedTuple):
    summary: ChangeSummary
    cut: bool
    """Whether the diff is too long to be whole."""
    undone: bool
    final: bool


class Morning(NamedTuple):
    """What the passes of the latest day did."""

    nights: list[records.Night]
    """Newest first."""
    outcomes: dict[str, int]
    tokens: int
    notices: list[str]
    reading: list[str]
    report: str | None
    home: str | None
    filings: list[LogEntry]
    """The changes that did more than copy captures and restate other pages, the largest first."""
    routine: int


class Views:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.name, self.folder = posixpath.basename(vault.location), vault.store.root
        self.layout, self.zone = vault.layout, vault.zone
        self.largest_document = MAX_BYTES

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

    def drops(self, most: int) -> list[tuple[str, bool]]:
        """The name of each file in the drop folder, and whether it was refused."""
        found = drops.dropped(self._vault)[:most]
        return [(posixpath.basename(entry.path), drops.is_refused(self._vault, entry)) for entry in found]

    def drop(self, name: str, data: bytes) -> bool:
        """Put a document in the drop folder. False if it is empty, hidden or unfinished."""
        return drops.add_drop(self._vault, name, data)

    def sources(self) -> list[NoteCard]:
        """The newest first."""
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

    def captures_on(self, path: str) -> list[Capture]:
        """Those on a page of the stream."""
        check_access(self._vault, path, None)
        return [said for said, _, _ in stream.read_page(self._vault, path)]

    def change(self, which: LogEntry | str) -> ChangeDetail:
        entry = find_change(self._vault, which) if isinstance(which, str) else which
        summary = summarise(self._vault, entry, diffs=True)
        cut = len(summary.diff or "") >= MOST_DIFF_CHARACTERS
        return ChangeDetail(summary, cut, is_undone(self._vault, summary.id), entry.change.final)

    def morning(self) -> Morning:
        vault, nights = self._vault, self._latest_passes()
        steps = [done for night in reversed(nights) for done in records.steps_done(vault, night.id)]
        entries = self._changes_of(nights)
        filings = sorted(filter(self._is_filing, entries), key=lambda entry: -len(entry.change.filed))
        return Morning(
            nights=nights,
            outcomes=reports.outcomes(steps),
            tokens=sum(done.tokens for done in steps),
            notices=list(dict.fromkeys(done.notice for done in steps if done.notice)),
            reading=list(dict.fromkeys(path for done in steps for path in done.reading)),
            report=reports.latest_report(vault),
            home=self.layout.home if vault.store.stat(self.layout.home) else None,
            filings=filings,
            routine=len(entries) - len(filings),
        )

    def _latest_passes(self) -> list[records.Night]:
        """All passes of the latest day, because a later one with nothing to do must not hide the night's work."""
        nights = records.nights(self._vault)
        if (latest := next(nights, None)) is None:
            return []
        return [latest, *takewhile(lambda night: night.started.date() == latest.started.date(), nights)]

    def _changes_of(self, nights: Sequence[records.Night]) -> list[LogEntry]:
        end = log.length(self._vault)
        spans = (
            range(night.log_from + 1, (end if night.log_to is None else night.log_to) + 1) for night in nights
        )
        found = (
            log.entry(self._vault, number) for number in dict.fromkeys(n for span in spans for n in span)
        )
        return [entry for entry in found if entry and entry.change.author == records.AUTHOR]

    def _is_filing(self, entry: LogEntry) -> bool:
        kinds = {step.path: self.layout.kind_of(step.path) for step in entry.change.steps}
        return any(
            kind not in ("inbox", "stream")
            and not self.layout.is_generated(path)
            and not (kind == "agent" and "/Journal/" in path)
            for path, kind in kinds.items()
        )
