"""The sections of one vault. Whatever is asked of it, it first catches up with the files."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

import numpy as np

from ...schemas.errors import NightclerkError, Unavailable
from ...schemas.search import IndexReport
from ..base import telemetry
from ..markdown import LinkResolver
from ..models.embedders import Embedder
from ..vault.captures import inbox
from ..vault.scope import Scope
from ..vault.vault import Vault
from .corpus import Corpus
from .embedding_backlog import EmbeddingBacklog
from .note_metadata import NoteCard
from .passages import read_file
from .reader import Reader, Section
from .rows import NO_VECTOR, to_table
from .selection import Wanted
from .sync import IndexSync, Progress
from .tables import drop_others
from .vectors import ABSENT, RowVectors

Result = TypeVar("Result")

_WATCH_SECONDS = 2
_SLOW_WATCH_SECONDS = 30
_EVERYTHING = Scope()


class Outcome(NamedTuple):
    """How a question was answered."""

    by_meaning: bool
    notices: list[str]


class SectionIndex:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._sync = IndexSync(vault)
        self._backlog = EmbeddingBacklog(vault, self._sync.folder)
        self._lock = threading.RLock()

    def refresh(
        self, *, vectors: bool = True, rebuild: bool = False, progress: Progress | None = None
    ) -> IndexReport:
        """Make the stored index match the vault. Without `vectors`, new sections are found by keyword for now."""
        with telemetry.span("index refresh") as measured:
            report = self._refresh(vectors, rebuild, progress)
            measured.update({"nightclerk.changed": report.changed, "nightclerk.embedded": report.embedded})
            return report

    def _refresh(self, vectors: bool, rebuild: bool, progress: Progress | None) -> IndexReport:
        sync, backlog = self._sync, self._backlog
        with self._lock:
            with sync.table.locked():
                # Another release's sections were here, so its vectors are of no more use either.
                if rebuild or drop_others(sync.folder, [sync.table], "sections-"):
                    drop_others(sync.folder, [] if rebuild else [sync.table, backlog.table()])
            if rebuild:
                sync.start_again()
                backlog.start_again()
            changes, corpus = sync.catch_up(progress, thorough=True), sync.corpus
        cache = backlog.cache(retry=True) if vectors else None
        embedded = backlog.fill(corpus, cache, self._lock, progress) if cache else 0
        with self._lock:
            corpus = sync.corpus
            keys = corpus.key[corpus.alive & (corpus.key != NO_VECTOR)]
            missing = len(backlog.missing(corpus, cache)) if cache else len(keys)
            if cache and cache.size > 1.5 * len(keys) + 5000:
                backlog.sweep(keys)
            warnings = [warning for card in corpus.cards.values() for warning in card.warnings]
            warnings += [f"{path}: {why}" for path, why in sync.listing.skipped.items()]
            return IndexReport(
                mode="hybrid" if cache and not backlog.problem else "keyword",
                notes=len(corpus.cards),
                sections=int(np.count_nonzero(corpus.alive)),
                changed=changes.changed,
                removed=changes.removed,
                embedded=embedded,
                without_vectors=missing,
                warnings=sorted([*warnings, *sync.unreadable.values()]),
                notice=" ".join(filter(None, [self._damage(), backlog.problem if vectors else None])) or None,
            )

    @contextmanager
    def query(self, scope: Scope, wanted: Wanted | None = None) -> Iterator[Reader]:
        """For many questions of one moment, with the vectors that there are. Searches wait meanwhile."""
        with self._lock:
            corpus, cache = self._current(), self._backlog.cache()
            vectors = cache and RowVectors(cache, self._backlog.slots(corpus, cache))
            yield Reader(corpus, vectors, self.vault, scope, wanted)

    @contextmanager
    def catalogue(self, scope: Scope = _EVERYTHING) -> Iterator[Reader]:
        """As `query`, without loading the embedder."""
        with self._lock:
            yield Reader(self._current(), None, self.vault, scope)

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

        def attempt() -> tuple[Result, bool, str | None]:
            corpus = self._sync.corpus
            with self._backlog.tolerant():
                vectors, notice = self._vectors_for_search(corpus, hurried)
                return ask(Reader(corpus, vectors, self.vault, scope, wanted)), bool(vectors), notice
            return ask(Reader(corpus, None, self.vault, scope, wanted)), False, self._backlog.problem

        with self._lock:
            self._sync.catch_up()
            result, by_meaning, notice = attempt()
            if not self._sync.confirm(sources(result)):  # An edit that nothing reported.
                self._sync.catch_up(relist=True)
                result, by_meaning, notice = attempt()
            return result, Outcome(by_meaning, [*filter(None, (self._damage(), notice))])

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
        return Reader(Corpus(to_table(files)), None, vault, scope, wanted)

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
        with self._lock:
            cards = self._current().cards.values()
            return Counter(card.type or card.kind for card in cards), sum(card.tokens for card in cards)

    def versions(self) -> dict[str, str]:
        """The version of each note as it was read."""
        with self._lock:
            return {
                path: card.version for path, card in self._current().cards.items() if card.kind != "canvas"
            }

    def files(self) -> list[str]:
        """Every file in the vault, attachments too, but none in a dot folder."""
        with self._lock:
            self._sync.catch_up(relist=not self._sync.listing.is_complete)
            return sorted(self._sync.listing.entries)

    def resolver(self) -> LinkResolver:
        return LinkResolver(self.files())

    @property
    def embedder(self) -> Embedder | None:
        return cache.embedder if (cache := self._backlog.cache()) else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, from the cache where it can be. None without an embedder."""
        return self._backlog.embed(texts)

    def vectors(self, sections: Sequence[Section]) -> np.ndarray | None:
        return self.embed([section.embedded for section in sections])

    def purge(self) -> None:
        """Leave on disk no text, term or vector of anything that is no longer in the vault."""
        sync = self._sync
        with self._lock:
            sync.catch_up(thorough=True)
            with sync.table.locked():
                drop_others(sync.folder, [sync.table], "sections-")
                sync.table.rewrite(lambda rows: rows)
            sync.start_again()
            corpus = self._current()
            self._backlog.sweep(corpus.key[corpus.alive])

    def watch(self, stop: threading.Event) -> None:
        """Keep the index warm and whole until `stop` is set, so that no search has to do it."""

        def give_up_if_stopped(*_: object) -> None:
            if stop.is_set():
                raise Unavailable("Stopping.")

        pause = 0.0
        while not stop.wait(pause):
            pause = _SLOW_WATCH_SECONDS  # After a failure, or for a bucket.
            with suppress(NightclerkError):
                with self._lock:
                    self._sync.catch_up(give_up_if_stopped, relist=self._sync.listing.is_due())
                    corpus = self._sync.corpus
                cache = self._backlog.cache()
                with self._lock:
                    behind = len(self._backlog.missing(corpus, cache)) if cache else 0
                telemetry.measure("nightclerk.index.lag", behind, {"nightclerk.vault": self.vault.id})
                if cache and behind:
                    self._backlog.fill(corpus, cache, self._lock, give_up_if_stopped)
                pause = _WATCH_SECONDS if self.vault.store.root else pause

    def _current(self) -> Corpus:
        self._sync.catch_up()
        return self._sync.corpus

    def _vectors_for_search(self, corpus: Corpus, hurried: bool) -> tuple[RowVectors | None, str | None]:
        """The vectors, if enough of the corpus has them, and what to tell the user."""
        backlog = self._backlog
        if (cache := backlog.cache(download=not hurried)) is None:
            return None, backlog.problem
        backlog.fill_for_search(corpus, cache, hurried)
        slots, notice = backlog.slots(corpus, cache), None
        if missing := len(backlog.missing(corpus, cache)):
            notice = f"{missing:,} sections are found by keyword only until `nightclerk index` has finished."
            if missing > np.count_nonzero(corpus.alive & (slots != ABSENT)):
                return None, notice
        return RowVectors(cache, slots), notice

    def _damage(self) -> str | None:
        damaged, self._sync.table.was_damaged = self._sync.table.was_damaged, False
        return "The index was damaged, and has been rebuilt." if damaged else None
