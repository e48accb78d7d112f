"""The index of one vault. Whatever is asked of it, it first catches up with the files."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial

import numpy as np

from ...schemas.errors import BadInput, NightclerkError, NotFound, Unavailable
from ...schemas.search import Filters, Hit, IndexReport, NoteLinks, Related, SearchResult
from ..base import telemetry
from ..index.corpus import Corpus, Section
from ..index.embedding_backlog import Semantics
from ..index.note_metadata import NoteCard
from ..index.rows import NO_VECTOR, embedded_text
from ..index.sync import Mirror, Progress
from ..index.tables import drop_others
from ..index.vectors import ABSENT, VectorCache
from ..markdown import LinkResolver
from ..models.embedders import Embedder
from ..models.transformer import Reranker
from ..vault.vault import Vault
from . import graph
from .filters import check_filters, select
from .outbox import search_outbox
from .query import Request, answer
from .ranking import Meaning, gather

DEFAULT_LIMIT = 10
MAX_LIMIT = 1000
MAX_QUERY_CHARACTERS = 20_000

_WATCH_SECONDS = 2
_SLOW_WATCH_SECONDS = 30
_OPEN_AT_ONCE = 8
_SUBJECTS = Filters(kind=["note", "source", "memory"])
_open: dict[tuple[object, ...], "Index"] = {}
_opening = threading.Lock()
_reranker = lru_cache(maxsize=1)(Reranker)


def open_index(vault: Vault) -> "Index":
    """The vault's index, shared by every thread of this process."""
    key = (vault.state, vault.layout, vault.config.timezone, vault.reachable)
    with _opening:
        _open[key] = _open.pop(key, None) or Index(vault)
        if len(_open) > _OPEN_AT_ONCE:
            del _open[next(iter(_open))]
        return _open[key]


class Index:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._mirror = Mirror(vault)
        self._semantics = Semantics(vault, self._mirror.folder)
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
        mirror, semantics = self._mirror, self._semantics
        with self._lock:
            with mirror.table.locked():
                drop_others(mirror.folder, [] if rebuild else [mirror.table], "" if rebuild else "sections-")
            if rebuild:
                mirror.start_again()
                semantics.start_again()
            changes, corpus = mirror.catch_up(progress, thorough=True), mirror.corpus
        cache = semantics.cache(retry=True) if vectors else None
        embedded = semantics.fill(corpus, cache, self._lock, progress) if cache else 0
        with self._lock:
            corpus = mirror.corpus
            keys = corpus.key[corpus.alive & (corpus.key != NO_VECTOR)]
            missing = len(semantics.missing(corpus, cache)) if cache else len(keys)
            if cache and cache.size > 1.5 * len(keys) + 5000:
                semantics.sweep(keys)
            warnings = [warning for card in corpus.cards.values() for warning in card.warnings]
            return IndexReport(
                mode="hybrid" if cache and not semantics.problem else "keyword",
                notes=len(corpus.cards),
                sections=int(np.count_nonzero(corpus.alive)),
                changed=changes.changed,
                removed=changes.removed,
                embedded=embedded,
                without_vectors=missing,
                warnings=sorted([*warnings, *mirror.unreadable.values()]),
                notice=" ".join(filter(None, [self._damage(), semantics.problem if vectors else None]))
                or None,
            )

    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        budget: int | None = None,
        rerank: bool = False,
        figures: bool = False,
        agent: str | None = None,
        filters: Filters | None = None,
    ) -> SearchResult:
        """The best passages: `limit` of them (10 unless there is a budget), within `budget` tokens."""
        filters = filters or Filters()
        query = query.encode("utf-8", "replace").decode()
        _check(query, limit, budget)
        check_filters(filters)
        request = Request(
            query, limit or (MAX_LIMIT if budget else DEFAULT_LIMIT), budget, figures, agent, filters
        )
        with telemetry.span("index search", timed="nightclerk.search.duration") as measured:
            try:
                result = self._search(request, rerank)
            except Unavailable as fault:
                result = search_outbox(self.vault, request, fault)
            measured["nightclerk.hits"] = len(result.hits)
        return result

    def _search(self, request: Request, rerank: bool) -> SearchResult:
        if self.vault.fault:
            raise Unavailable(str(self.vault.fault))
        reranker, notices = self._load_reranker() if rerank else (None, [])

        def attempt() -> tuple[list[Hit], Meaning | None, str | None]:
            meaning, notice = self._meaning(self._mirror.corpus, request.query)
            return answer(self._mirror.corpus, self.vault, request, meaning, reranker), meaning, notice

        with self._lock:
            self._mirror.catch_up()
            hits, meaning, notice = attempt()
            if not self._mirror.confirm(hit.path for hit in hits):  # An edit that nothing reported.
                self._mirror.catch_up(relist=True)
                hits, meaning, notice = attempt()
            notices += [self._damage(), notice]
        if not hits:
            narrowed = request.figures or request.filters != Filters()
            notices.insert(
                0, f"Nothing in the vault answers this{' within these filters' if narrowed else ''}."
            )
        told = " ".join(filter(None, notices)) or None
        return SearchResult(
            query=request.query, mode="hybrid" if meaning else "keyword", hits=hits, notice=told
        )

    def notes(self) -> list[NoteCard]:
        with self._lock:
            return sorted(self._current().cards.values(), key=lambda card: card.path)

    def files(self) -> list[str]:
        """Every file in the vault, attachments too, but none in a dot folder."""
        with self._lock:
            self._mirror.catch_up(relist=not self._mirror.listing.is_complete)
            return sorted(self._mirror.listing.entries)

    def resolver(self) -> LinkResolver:
        return LinkResolver(self.files())

    def links_of(self, path: str, agent: str | None = None) -> NoteLinks:
        with self._lock:
            resolver = self.resolver()
            return graph.links_of(
                self._mirror.corpus, resolver, path, partial(self.vault.layout.readable_by, agent)
            )

    def sections(
        self, kinds: Collection[str] | None = None, paths: Collection[str] | None = None
    ) -> list[Section]:
        with self._lock:
            corpus = self._current()
            cards = [
                corpus.cards[path]
                for path in sorted(corpus.cards.keys() & (corpus.cards if paths is None else paths))
            ]
            return [
                Section(
                    card.path,
                    item.heading,
                    (item.first_line, item.last_line),
                    item.text,
                    key,
                    embedded_text(item),
                )
                for card in cards
                if kinds is None or card.kind in kinds
                for rows in [corpus.rows_of[card.path]]
                for item, key in zip(
                    corpus.passages(rows), corpus.key[rows.start : rows.stop].tolist(), strict=True
                )
            ]

    @property
    def embedder(self) -> Embedder | None:
        return cache.embedder if (cache := self._semantics.cache()) else None

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """A unit vector for each text, from the cache where it can be. None without an embedder."""
        return self._semantics.embed(texts)

    def vectors(self, sections: Sequence[Section]) -> np.ndarray | None:
        return self.embed([section.embedded for section in sections])

    def related(self, text: str | None = None, path: str | None = None, limit: int = 5) -> list[Related]:
        """Notes, sources and memories on the subject of `text`, or of the note at `path`, but not that note."""
        with self._lock:
            corpus = self._current()
            if text is None:
                if path not in corpus.cards:
                    raise NotFound(f"There is no note at {path}. Check the path.")
                text = "\n".join(map(embedded_text, corpus.passages(corpus.rows_of[path][:3])))
            allowed = select(corpus, self.vault, _SUBJECTS, None, False).copy()
            if own := corpus.rows_of.get(path or ""):
                allowed[own.start : own.stop] = False
            meaning, _ = self._meaning(corpus, text[:2000])
            evidence = gather(corpus, text[:2000], self.vault.now().date(), allowed, meaning, limit * 10)
            return graph.related_notes(corpus, evidence, limit)

    @contextmanager
    def reading(self) -> Iterator[tuple[Corpus, VectorCache | None, np.ndarray | None]]:
        """The corpus, its vectors and each row's slot among them, for bulk work. Searches wait meanwhile."""
        with self._lock:
            corpus, cache = self._current(), self._semantics.cache()
            yield corpus, cache, self._semantics.slots(corpus, cache) if cache else None

    def purge(self) -> None:
        """Leave on disk no text, term or vector of anything that is no longer in the vault."""
        mirror = self._mirror
        with self._lock:
            mirror.catch_up(thorough=True)
            with mirror.table.locked():
                drop_others(mirror.folder, [mirror.table], "sections-")
                mirror.table.rewrite(lambda rows: rows)
            mirror.start_again()
            corpus = self._current()
            self._semantics.sweep(corpus.key[corpus.alive])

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
                    self._mirror.catch_up(give_up_if_stopped, relist=self._mirror.listing.is_due())
                    corpus = self._mirror.corpus
                cache = self._semantics.cache()
                with self._lock:
                    behind = len(self._semantics.missing(corpus, cache)) if cache else 0
                telemetry.measure("nightclerk.index.lag", behind, {"nightclerk.vault": self.vault.id})
                if cache and behind:
                    self._semantics.fill(corpus, cache, self._lock, give_up_if_stopped)
                pause = _WATCH_SECONDS if self.vault.store.root else pause

    def _current(self) -> Corpus:
        self._mirror.catch_up()
        return self._mirror.corpus

    def _meaning(self, corpus: Corpus, query: str) -> tuple[Meaning | None, str | None]:
        """The query's vector, if enough of the corpus has vectors to compare it with, and what to tell the user."""
        semantics = self._semantics
        if (cache := semantics.cache()) is not None:
            with semantics.tolerant():
                semantics.fill_for_search(corpus, cache)
                slots, notice = semantics.slots(corpus, cache), None
                if missing := len(semantics.missing(corpus, cache)):
                    notice = f"{missing:,} sections are found by keyword only until `nightclerk index` has finished."
                    if missing > np.count_nonzero(corpus.alive & (slots != ABSENT)):
                        return None, notice
                return Meaning(cache.embedder.embed_query(query), cache, slots), notice
        return None, semantics.problem

    def _load_reranker(self) -> tuple[Reranker | None, list[str | None]]:
        name = self.vault.settings.search.reranker
        try:
            return _reranker(name), []
        except Unavailable as error:
            return None, [f"Not reranked: {name} is not in use, because {error}. Check `search.reranker`."]

    def _damage(self) -> str | None:
        damaged, self._mirror.table.was_damaged = self._mirror.table.was_damaged, False
        return "The index was damaged, and has been rebuilt." if damaged else None


def _check(query: str, limit: int | None, budget: int | None) -> None:
    if not query.strip():
        raise BadInput("The query is empty. Give some words to search for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise BadInput(
            f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters. Search for a part of it."
        )
    if limit is not None and not 1 <= limit <= MAX_LIMIT:
        raise BadInput(f"The limit must be from 1 to {MAX_LIMIT:,}, not {limit}.")
    if budget is not None and budget < 1:
        raise BadInput(f"The budget must be at least 1 token, not {budget}.")
