"""The sections of one vault. Whatever is asked of it, it first catches up with the files."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, TypeVar

import numpy as np

from ...schemas.errors import NightclerkError, Unavailable
from ...schemas.indexing import EmbeddedSlice
from ...schemas.search import IndexReport
from ..base import telemetry
from ..base.locks import Busy, file_lock
from ..base.machine import private_folder
from ..base.progress import beat, while_beating
from ..markdown import LinkResolver
from ..models.embedders import Embedder
from ..vault.captures import inbox
from ..vault.changes import log
from ..vault.scope import Scope
from ..vault.vault import Vault
from .canvas import is_canvas
from .columns import Wanted, has
from .embedding_backlog import EmbeddingBacklog
from .facets import WARNED
from .note_metadata import NoteCard
from .passages import read_file
from .reader import Reader, Section
from .rows import to_table
from .shared_vectors import discard_shared
from .snapshot import IndexUnreadable
from .stored_rows import StoredRows, as_unsaved
from .sync import Changes, IndexSync, Progress
from .tables import BUILDING_PATIENCE, NO_PATIENCE, drop_others

Result = TypeVar("Result")

MANY_FILES = 500
MANY_SECTIONS = 2000
"""With more files than that to read, or sections to embed, `watch` leaves the work to its caller."""

_WATCH_SECONDS = 2
_SLOW_WATCH_SECONDS = 30
_EVERYTHING = Scope()


class Outcome(NamedTuple):
    """How a question was answered."""

    by_meaning: bool
    notices: list[str]


class SectionIndex:
    """The lock is held only to catch up. Questions are answered side by side, each from its own moment."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._sync = IndexSync(vault)
        self._backlog = EmbeddingBacklog(vault, self._sync.table)
        self._lock = threading.RLock()
        self._resolver: tuple[set[str], LinkResolver] | None = None
        self._handed_over: set[str] = set()

    def refresh(
        self, *, vectors: bool = True, rebuild: bool = False, progress: Progress | None = None
    ) -> IndexReport:
        """Make the stored index match the vault. Without `vectors`, new sections are found by keyword for now."""
        with telemetry.span("index refresh") as measured:
            report = self._refresh(vectors, rebuild, _beating(progress))
            measured.update({"nightclerk.changed": report.changed, "nightclerk.embedded": report.embedded})
            return report

    def _refresh(self, vectors: bool, rebuild: bool, progress: Progress) -> IndexReport:
        sync, backlog = self._sync, self._backlog
        with self._lock:
            with sync.table.locked():
                # Another release's sections were here, so its vectors are of no more use either.
                if rebuild or drop_others(sync.folder, [sync.table], "sections-"):
                    drop_others(sync.folder, [] if rebuild else [sync.table, backlog.table()])
            if rebuild:
                sync.start_again()
                backlog.start_again()
        logged = 0 if self.vault.store.root or not vectors else log.length(self.vault)
        changes = self._read_files(progress, thorough=True)
        with self._lock:
            notes, sections = len(sync.versions), sync.rows.count()
            warnings = [warning for card in sync.rows.cards(has(WARNED)) for warning in card.warnings]
            warnings += [f"{path}: {why}" for path, why in sync.listing.skipped.items()]
            warnings += sync.unreadable.values()
        embedder = backlog.embedder(retry=True) if vectors else None
        embedded = backlog.fill(embedder, progress) if embedder else 0
        if embedder and not backlog.count_missing(embedder):
            if self.vault.store.root is None:
                with suppress(Unavailable):  # A machine may be allowed only to read.
                    backlog.share(embedder, logged)
            backlog.stored(embedder).drop_unused()
            backlog.stored(embedder).table.optimise(patience=NO_PATIENCE)
        return IndexReport(
            mode="hybrid" if embedder and not backlog.problem else "keyword",
            notes=notes,
            sections=sections,
            changed=changes.changed,
            removed=changes.removed,
            embedded=embedded,
            without_vectors=backlog.count_missing(embedder),
            warnings=sorted(warnings),
            notice=" ".join(filter(None, [self._damage(), backlog.problem if vectors else None])) or None,
        )

    def embed_slice(self, most: int) -> EmbeddedSlice:
        """Catch up with the files, then give a vector to at most so many sections."""
        backlog, progress = self._backlog, _beating(None)
        self._read_files(progress, thorough=False)
        if (embedder := while_beating(lambda: backlog.embedder(retry=True))) is None:
            return EmbeddedSlice(without_vectors=backlog.count_embeddable())
        before = backlog.count_missing(embedder)
        embedded = backlog.fill(embedder, progress, thorough=False, most=most)
        left = backlog.count_missing(embedder)
        has_more = left > 0 and not backlog.problem and (embedded > 0 or left < before)
        return EmbeddedSlice(embedded=embedded, without_vectors=left, has_more=has_more)

    def _survey(self, *, thorough: bool) -> list[str]:
        with self._lock:
            return self._sync.survey(thorough=thorough, relist=self._sync.listing.is_due())

    def _read_files(self, progress: Progress, *, thorough: bool, stale: list[str] | None = None) -> Changes:
        """Catch up a batch at a time, letting searches in between."""
        sync, changed, removed, done = self._sync, 0, 0, 0
        stale = self._survey(thorough=thorough) if stale is None else stale
        with self._lock:
            batches = list(sync.batches(stale))
        with ExitStack() as stack:
            if len(batches) > 1:
                with suppress(Busy):
                    private_folder(sync.folder)
                    stack.enter_context(file_lock(sync.building, "reading notes", wait=0.2))
            for number, batch in enumerate(batches):
                with self._lock:
                    changes = sync.apply(batch, must_save=thorough)
                changed, removed, done = (
                    changed + changes.changed,
                    removed + changes.removed,
                    done + len(batch),
                )
                progress("notes", done, len(stale))
                if number + 1 < len(batches):
                    time.sleep(0.06)  # Whoever waits for the lock looks about this often.
                    sync.table.optimise(patience=BUILDING_PATIENCE)
        with self._lock:
            sync.leave_bookmark()
        if thorough or not stale:
            sync.table.optimise(patience=NO_PATIENCE if thorough else 1)
        return Changes(changed, removed)

    @contextmanager
    def query(self, scope: Scope, wanted: Wanted | None = None) -> Iterator[Reader]:
        """For many questions of one moment, with the vectors that there are."""
        yield self._reader(self._current(), self._backlog.embedder(), scope, wanted)

    @contextmanager
    def catalogue(self, scope: Scope = _EVERYTHING) -> Iterator[Reader]:
        """As `query`, without loading the embedder."""
        yield self._reader(self._current(), None, scope, None)

    def answer(
        self,
        scope: Scope,
        wanted: Wanted,
        ask: Callable[[Reader], Result],
        sources: Callable[[Result], Iterable[str]],
        *,
        hurried: bool = False,
    ) -> tuple[Result, Outcome]:
        """Put one question, after embedding what is new, and again if one of its `sources` proves to be edited.

        When `hurried`, no model is downloaded and only the newest few sections are embedded.
        """

        def attempt(relist: bool) -> tuple[Result, bool, str | None]:
            rows = self._current(relist=relist, partly=True)
            with self._backlog.tolerant():
                embedder, notice = self._embedder_for_search(hurried)
                return ask(self._reader(rows, embedder, scope, wanted)), bool(embedder), notice
            return ask(self._reader(rows, None, scope, wanted)), False, self._backlog.problem

        try:
            result, by_meaning, notice = attempt(relist=False)
        except IndexUnreadable:  # Another process may have replaced a table, or it is damaged.
            with self._lock:
                self._sync.start_again()
            result, by_meaning, notice = attempt(relist=False)
        with self._lock:
            is_current = self._sync.confirm(sources(result))
        if not is_current:  # An edit that nothing reported.
            result, by_meaning, notice = attempt(relist=True)
        unread = len(self._sync.pending)
        building = f"The index is being built, and {unread:,} files are not in it yet." if unread else None
        return result, Outcome(by_meaning, [*filter(None, (self._damage(), building, notice))])

    def outbox(self, scope: Scope, wanted: Wanted) -> Reader:
        """Only the captures that wait on this machine to be sent to a bucket."""
        vault, box = self.vault, inbox.outbox(self.vault)
        files = [
            read_file(
                vault.layout, vault.zone, entry._replace(path=f"{vault.layout.inbox}/{entry.path}"), data
            )
            for entry in box.walk()
            if (data := box.read(entry.path))
        ]
        return Reader(StoredRows(None, as_unsaved(to_table(files)), {}), None, vault, scope, wanted)

    def notes(
        self,
        scope: Scope = _EVERYTHING,
        *,
        paths: Iterable[str] | None = None,
        having: Mapping[str, str | None] | None = None,
    ) -> list[NoteCard]:
        """See `Reader.notes`. Name the kinds that are needed: the inbox and the stream are most of a vault."""
        with self.catalogue(scope) as reader:
            return reader.notes(paths=paths, having=having)

    def sections(self, paths: Iterable[str], scope: Scope = _EVERYTHING) -> list[Section]:
        with self.catalogue(scope) as reader:
            return reader.sections(paths)

    def totals(self) -> tuple[Counter[str], int]:
        """How many notes there are of each type, or else kind, and the tokens in them all."""
        cards = self._current().cards("")
        return Counter(card.type or card.kind for card in cards), sum(card.tokens for card in cards)

    def versions(self) -> dict[str, str]:
        """The version of each note as it was read."""
        with self._lock:
            self._sync.catch_up()
            return {path: version for path, version in self._sync.versions.items() if not is_canvas(path)}

    def files(self) -> list[str]:
        """Every file in the vault, attachments too, but none in a dot folder."""
        with self._lock:
            self._sync.catch_up(relist=not self._sync.listing.is_complete)
            return sorted(self._sync.listing.entries)

    def resolver(self) -> LinkResolver:
        with self._lock:
            self._sync.catch_up(relist=not self._sync.listing.is_complete)
            paths = self._sync.listing.entries.keys()
            if self._resolver is None or self._resolver[0] != paths:
                self._resolver = (set(paths), LinkResolver(sorted(paths)))
            return self._resolver[1]

    @property
    def embedder(self) -> Embedder | None:
        return self._backlog.embedder()

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, from the cache where it can be. None without an embedder."""
        return self._backlog.embed(texts)

    def vectors(self, sections: Sequence[Section]) -> np.ndarray | None:
        return self.embed([section.embedded for section in sections])

    def purge(self) -> None:
        """Leave on disk no text, term or vector of anything that is no longer in the vault."""
        sync = self._sync
        with self._lock:
            self._read_files(_beating(None), thorough=True)
            with sync.table.locked():
                drop_others(sync.folder, [sync.table], "sections-")
                sync.table.rewrite(lambda rows: rows)
            sync.start_again()
            self._backlog.sweep()
        discard_shared(self.vault)
        sync.table.optimise()

    def watch(self, stop: threading.Event) -> bool:
        """Keep the index warm and whole until `stop` is set, so that no search has to do it.

        Returns True as soon as much is owed, for the caller to have that built. The next call does what is left.
        """

        def give_up_if_stopped(*_: object) -> None:
            if stop.is_set():
                raise Unavailable("Stopping.")

        pause = 0.0
        while not stop.wait(pause):
            pause = _SLOW_WATCH_SECONDS  # After a failure, or for a bucket.
            with suppress(NightclerkError):
                stale = self._survey(thorough=False)
                if self._hands_over("files", len(stale) > MANY_FILES):
                    return True
                self._read_files(give_up_if_stopped, thorough=False, stale=stale)
                embedder = self._backlog.embedder()
                behind = self._backlog.count_missing(embedder) if embedder else 0
                telemetry.measure("nightclerk.index.lag", behind, {"nightclerk.vault": self.vault.id})
                if embedder and self._hands_over("vectors", behind > MANY_SECTIONS):
                    return True
                if embedder and behind:
                    self._backlog.fill(embedder, give_up_if_stopped, thorough=False)
                elif embedder:
                    self._backlog.stored(embedder).table.optimise()
                pause = _WATCH_SECONDS if self.vault.store.root else pause
        return False

    def _hands_over(self, work: str, is_much: bool) -> bool:
        """Only once for each backlog, so that one which cannot be cleared does not start run after run."""
        is_new = is_much and work not in self._handed_over
        self._handed_over = self._handed_over | {work} if is_much else self._handed_over - {work}
        return is_new

    def _current(self, *, relist: bool = False, partly: bool = False) -> StoredRows:
        with self._lock:
            self._sync.catch_up(relist=relist, partly=partly)
            return self._sync.rows

    def _reader(
        self, rows: StoredRows, embedder: Embedder | None, scope: Scope, wanted: Wanted | None
    ) -> Reader:
        return Reader(rows, embedder and self._backlog.stored(embedder), self.vault, scope, wanted)

    def _embedder_for_search(self, hurried: bool) -> tuple[Embedder | None, str | None]:
        """The embedder, if enough of the sections have vectors, and what to tell the user."""
        backlog = self._backlog
        if (embedder := backlog.embedder(download=not hurried)) is None:
            return None, backlog.problem
        backlog.fill_for_search(embedder, hurried)
        if not (missing := backlog.count_missing(embedder)):
            return embedder, None
        notice = f"{missing:,} sections are found by keyword only until `nightclerk index` has finished."
        return None if 2 * missing > backlog.count_embeddable() else embedder, notice

    def _damage(self) -> str | None:
        damaged, self._sync.table.was_damaged = self._sync.table.was_damaged, False
        return "The index was damaged, and has been rebuilt." if damaged else None


def _beating(progress: Progress | None) -> Progress:
    def report(stage: str, done: int, total: int) -> None:
        beat()
        if progress:
            progress(stage, done, total)

    return report
