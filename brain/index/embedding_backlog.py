"""The vector half of the index: which sections lack a vector, and filling those in."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..base.locks import Busy, file_lock, is_held
from ..base.machine import private_folder, usable_cores
from ..models.embedders import Embedder, note_failure, require_embedder
from ..vault.vault import Vault
from .columns import has, number
from .corpus import Corpus
from .facets import facet
from .rows import FORMAT, NO_VECTOR, embedded_text
from .shared_vectors import SharedVectors
from .stored_rows import StoredRows
from .stored_vectors import StoredVectors
from .sync import Progress
from .tables import CacheTable, IndexUnreadable, drop_others
from .vectors import ABSENT, HeldVectors, VectorCache, keep_only

Rows = Corpus | StoredRows

SEARCH_WAITS_FOR_WORDS = 40_000
"""A search embeds what is missing up to about this much, some ten seconds' work. Past it, only the newest."""

_NEWEST = 8
_SAVE_SECONDS = 3
_SECTIONS_A_SEARCH_WAITS_FOR = 500
_PLACED_AT_ONCE = 2048
_ASK_BUCKET_SECONDS = 60
_NOT_SHARED = (facet("kind", "agent"), facet("kind", "inbox"))
"""Boards and private captures stay on the machine. So does the inbox, a part of which has not been sent yet."""


class EmbeddingBacklog:
    """A small vault's vectors are held in memory, and a large one's are stored with what filters need."""

    def __init__(self, vault: Vault, folder: str) -> None:
        self.vault = vault
        self.folder = folder
        self.problem: str | None = None
        """Why there are no vectors just now."""
        self._cache: VectorCache | None = None
        self._stored: StoredVectors | None = None
        self._slots: tuple[object, VectorCache, int, np.ndarray] | None = None
        self._unplaced: tuple[object, object, np.ndarray] | None = None
        self._asked_bucket_at = -math.inf
        self._lock = threading.RLock()

    def embedder(self, *, retry: bool = False, download: bool = True) -> Embedder | None:
        """The one that the settings name now."""
        try:
            embedder = require_embedder(self.vault.settings.search, retry=retry, download=download)
        except Unavailable as error:
            self._explain(error)
            return None
        self.problem = None
        return embedder

    def cache(self, embedder: Embedder) -> VectorCache:
        with self._lock:
            if self._cache is None or self._cache.embedder is not embedder:
                self._cache, self._stored = VectorCache(self.table(), embedder), None
            return self._cache

    def stored(self, embedder: Embedder) -> StoredVectors:
        with self._lock:
            if self._stored is None or self._stored.embedder is not embedder:
                self._stored, self._cache, self._slots = StoredVectors(self.table(), embedder), None, None
            return self._stored

    @contextmanager
    def tolerant(self) -> Iterator[None]:
        """An embedder that fails inside this block is set aside, and `problem` says why."""
        try:
            yield
        except (IndexUnreadable, Busy):
            raise
        except Unavailable as error:
            note_failure(self.vault.settings.search, error)
            self._explain(error)

    def held(self, corpus: Corpus, embedder: Embedder) -> HeldVectors:
        cache = self.cache(embedder)
        return HeldVectors(cache, self._slots_of(corpus, cache))

    def count_missing(self, rows: Rows, embedder: Embedder | None) -> int:
        if isinstance(rows, StoredRows):
            return len(self._unplaced_in(rows, embedder)) if embedder else count_embeddable(rows)
        return len(self._missing(rows, self.cache(embedder))) if embedder else count_embeddable(rows)

    def count_owed(self, rows: Rows, embedder: Embedder) -> int:
        """As `count_missing`, less what other processes have embedded."""
        if isinstance(rows, Corpus) and self.count_missing(rows, embedder):
            self.cache(embedder).catch_up()
        return self.count_missing(rows, embedder)

    def fill_for_search(self, rows: Rows, embedder: Embedder, hurried: bool) -> None:
        """Embed what is missing if that is little, and otherwise only the newest."""
        may_wait = not hurried and not is_held(self._busy)
        if isinstance(rows, StoredRows):
            if len(unplaced := self._unplaced_in(rows, embedder)) > _NEWEST and may_wait:
                self._place_shared(rows, self.stored(embedder), unplaced, patient=True)
                unplaced = self._unplaced_in(rows, embedder)
            if not may_wait or len(unplaced) > _SECTIONS_A_SEARCH_WAITS_FOR:
                unplaced = unplaced[-_NEWEST:]
            if len(unplaced):
                with suppress(Busy):
                    self.stored(embedder).place(
                        rows.table, unplaced, lambda texts: _embed(embedder, texts), 1
                    )
            return
        cache = self.cache(embedder)
        if len(self._missing(rows, cache)) > _NEWEST:
            cache.catch_up()
        if len(missing := self._missing(rows, cache)) > _NEWEST:
            self._take_shared(rows.key[missing], embedder, cache.keep, patient=True)
            missing = self._missing(rows, cache)
        if not may_wait or rows.length[missing].sum() > SEARCH_WAITS_FOR_WORDS:
            missing = missing[-_NEWEST:]
        cache.embed(_texts(rows, missing))
        cache.save_if_easy()

    def fill(
        self,
        current: Callable[[], Rows],
        embedder: Embedder,
        progress: Progress,
        *,
        thorough: bool = True,
        most: int | None = None,
    ) -> int:
        """Embed what is missing, or at `most` so many sections, saving as it goes. Searches go on meanwhile."""
        with self._sole_embedder(progress):
            if isinstance(rows := current(), StoredRows):
                return self._fill_stored(rows, self.stored(embedder), progress, thorough, most)
            cache = self.cache(embedder)
            cache.catch_up()
            self._take_shared(rows.key[self._missing(rows, cache)], embedder, cache.keep, patient=bool(most))
            missing, embedded, saved_at = self._missing(rows, cache)[:most], 0, time.monotonic()
            try:
                for at in range(0, len(missing), step := _step()):
                    progress("vectors", at, len(missing))
                    batch, now = missing[at : at + step], current()
                    if isinstance(now, Corpus):  # What was forgotten meanwhile must leave no vector.
                        batch = batch[np.isin(rows.key[batch], now.key[now.alive])]
                    with self.tolerant():
                        embedded += cache.embed(_texts(rows, batch))
                    if self.problem:
                        return embedded
                    if time.monotonic() - saved_at > _SAVE_SECONDS:
                        cache.save()
                        saved_at = time.monotonic()
            finally:
                cache.save()
            if len(missing):
                progress("vectors", len(missing), len(missing))
            return embedded

    def _fill_stored(
        self, rows: StoredRows, stored: StoredVectors, progress: Progress, thorough: bool, most: int | None
    ) -> int:
        unplaced, embedded, at = stored.unplaced(rows.table, thorough=thorough), 0, 0

        def embed(texts: Mapping[int, str]) -> dict[int, np.ndarray]:
            nonlocal embedded
            made, keys = dict[int, np.ndarray](), list(texts)
            with self.tolerant():
                for done in range(0, len(keys), step := _step()):
                    progress("vectors", at + done, len(unplaced))
                    made |= _embed(stored.embedder, {key: texts[key] for key in keys[done : done + step]})
            embedded += len(made)
            return made

        if self._place_shared(rows, stored, unplaced, patient=bool(most)):
            unplaced = stored.unplaced(rows.latest(), thorough=True)
        unplaced = unplaced[:most]
        for at in range(0, len(unplaced), _PLACED_AT_ONCE):
            progress("vectors", at, len(unplaced))
            stored.place(rows.latest(), unplaced[at : at + _PLACED_AT_ONCE], embed)
            if self.problem:
                return embedded
            stored.optimise(patience=max(40, at // 2000))
        if len(unplaced):
            progress("vectors", len(unplaced), len(unplaced))
        return embedded

    def embed(self, texts: Sequence[str], is_large: bool) -> np.ndarray | None:
        if embedder := self.embedder():
            keys = [number(text) for text in texts]
            with self.tolerant():
                if is_large:
                    return self.stored(embedder).embed(keys, texts)
                cache = self.cache(embedder)
                if np.count_nonzero(cache.slots(np.array(keys, np.int64)) == ABSENT) > _NEWEST:
                    cache.catch_up()
                cache.embed(dict(zip(keys, texts, strict=True)))
                cache.save_if_easy()
                return cache.at(cache.slots(np.array(keys, np.int64)))
        return None

    def tidy(self, rows: Rows, embedder: Embedder) -> None:
        """Drop the vectors of texts that are gone, once those are many. Call it when none is missing."""
        if isinstance(rows, StoredRows):
            self.stored(embedder).drop_unused(rows.latest())
            self.stored(embedder).optimise()
        elif self.cache(embedder).size > 1.5 * count_embeddable(rows) + 5000:
            self.sweep(rows)

    def sweep(self, rows: Rows) -> None:
        """Drop the vectors of every other text and every other embedder, from disk and from memory."""
        table = self.table()
        keys = (
            rows.key[rows.alive] if isinstance(rows, Corpus) else rows.table.select(["key"])["key"].to_numpy()
        )
        with self._lock, table.locked():
            drop_others(self.folder, [table], "vectors-")
            keep_only(table, keys)
            self.start_again()

    def share(self, rows: Rows, embedder: Embedder, changes: int) -> None:
        """Put in the bucket the vectors that other machines would have to make. None may be missing."""
        if isinstance(rows, StoredRows):
            keys = rows.table.select(["key"], f"NOT {has(*_NOT_SHARED)}")["key"].to_numpy()
        else:
            keys = rows.key[rows.alive & ~rows.mask_of(_NOT_SHARED)]

        def vectors_of(keys: np.ndarray) -> np.ndarray:
            if isinstance(rows, StoredRows):
                found = self.stored(embedder).of(keys.tolist())
                return np.stack([found[key] for key in keys.tolist()])
            return (cache := self.cache(embedder)).at(cache.slots(keys))

        SharedVectors(self.vault, self.table().name, embedder).publish(
            keys[keys != NO_VECTOR], vectors_of, changes
        )

    def start_again(self) -> None:
        self._cache = self._stored = self._slots = self._unplaced = None

    def _take_shared(
        self,
        keys: np.ndarray,
        embedder: Embedder,
        keep: Callable[[list[int], np.ndarray], None],
        patient: bool = False,
    ) -> bool:
        """Hand over the vectors that the bucket has. The `patient` do not ask again soon."""
        is_soon = patient and time.monotonic() - self._asked_bucket_at < _ASK_BUCKET_SECONDS
        if self.vault.store.root or len(keys) <= _NEWEST or is_soon:
            return False
        self._asked_bucket_at = time.monotonic()
        for found, vectors in SharedVectors(self.vault, self.table().name, embedder).fetch(keys):
            keep(found.tolist(), vectors)
        return True

    def _place_shared(
        self, rows: StoredRows, stored: StoredVectors, unplaced: np.ndarray, patient: bool = False
    ) -> bool:
        def keep(keys: list[int], vectors: np.ndarray) -> None:
            wanted = unplaced[np.isin(unplaced[:, 0], keys)]
            stored.place(rows.latest(), wanted, lambda _: dict(zip(keys, vectors, strict=True)))

        if asked := self._take_shared(unplaced[:, 0], stored.embedder, keep, patient):
            stored.optimise(patience=40)
        return asked

    def _unplaced_in(self, rows: StoredRows, embedder: Embedder) -> np.ndarray:
        stored, known = self.stored(embedder), self._unplaced
        if known is None or known[:2] != (rows.table, stored.now()):
            known = self._unplaced = (rows.table, stored.now(), stored.unplaced(rows.table, thorough=False))
        return known[2]

    def _slots_of(self, corpus: Corpus, cache: VectorCache) -> np.ndarray:
        """Each row's slot. Only rows that are new, or were without a vector, are looked up again."""
        known = self._slots
        size, slots = (
            known[2:] if known and known[:2] == (corpus.lineage, cache) else (0, np.zeros(0, np.int32))
        )
        if size != cache.size or len(slots) != len(corpus):
            size, slots = cache.size, slots[: len(corpus)]
            slots = np.concatenate([slots, np.full(len(corpus) - len(slots), ABSENT, np.int32)])
            unknown = np.flatnonzero((slots == ABSENT) & (corpus.key != NO_VECTOR))
            slots[unknown] = cache.slots(corpus.key[unknown])
            self._slots = (corpus.lineage, cache, size, slots)
        return slots

    def _missing(self, corpus: Corpus, cache: VectorCache) -> np.ndarray:
        return np.flatnonzero(
            (self._slots_of(corpus, cache) == ABSENT) & corpus.alive & (corpus.key != NO_VECTOR)
        )

    def table(self) -> CacheTable:
        return CacheTable(
            self.folder, f"vectors-{short_id(str(FORMAT), self.vault.settings.search.embedding_identity)}"
        )

    @property
    def _busy(self) -> str:
        return os.path.join(private_folder(self.folder), "embedding.lock")

    @contextmanager
    def _sole_embedder(self, progress: Progress) -> Iterator[None]:
        """Two processes would only do the same work at half the speed."""
        while is_held(self._busy):
            progress("waiting", 0, 0)
            time.sleep(0.2)
        with file_lock(self._busy, "embedding sections", wait=3600):
            yield

    def _explain(self, error: Unavailable) -> None:
        name = self.vault.settings.search.embedder
        advice = (
            "" if name.lower() in ("", "none") else " Check `search.embedder`, then run `nightclerk index`."
        )
        self.problem = (
            f"Searching by keyword only: the embedder ({name}) is not in use, because {error}.{advice}"
        )


def count_embeddable(rows: Rows) -> int:
    if isinstance(rows, StoredRows):
        return rows.table.count() - rows.table.count(f"key = {NO_VECTOR}")
    return int(np.count_nonzero(rows.alive & (rows.key != NO_VECTOR)))


def _step() -> int:
    return min(32 * usable_cores(), 128)


def _embed(embedder: Embedder, texts: Mapping[int, str]) -> dict[int, np.ndarray]:
    return dict(zip(texts, embedder.embed(list(texts.values())), strict=True))


def _texts(corpus: Corpus, rows: np.ndarray) -> dict[int, str]:
    return {int(corpus.key[row]): embedded_text(corpus.passage(row)) for row in rows.tolist()}
