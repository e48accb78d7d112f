"""The vector half of the index: which sections lack a vector, and filling those in."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..base.locks import file_lock, is_held
from ..base.machine import private_folder, usable_cores
from ..base.progress import beat
from ..models.embedders import note_failure, require_embedder
from ..vault.vault import Vault
from .corpus import Corpus
from .rows import FORMAT, NO_VECTOR, content_key, embedded_text
from .sync import Progress
from .tables import CacheTable, drop_others
from .vectors import ABSENT, VectorCache, keep_only

SEARCH_WAITS_FOR_WORDS = 40_000
"""A search embeds what is missing up to about this much, some ten seconds' work. Past it, only the newest."""

_NEWEST = 8
_SAVE_SECONDS = 3


class EmbeddingBacklog:
    def __init__(self, vault: Vault, folder: str) -> None:
        self.vault = vault
        self.folder = folder
        self.problem: str | None = None
        """Why there are no vectors just now."""
        self._cache: VectorCache | None = None
        self._slots: tuple[Corpus, VectorCache, int, np.ndarray] | None = None
        self._lock = threading.RLock()

    def cache(self, *, retry: bool = False, download: bool = True) -> VectorCache | None:
        """The vectors of the embedder that the settings name now."""
        with self._lock:
            try:
                embedder = require_embedder(self.vault.settings.search, retry=retry, download=download)
            except Unavailable as error:
                self._explain(error)
                return None
            if self._cache is None or self._cache.embedder is not embedder:
                self._cache = VectorCache(self.table(), embedder)
            self.problem = None
            return self._cache

    @contextmanager
    def tolerant(self) -> Iterator[None]:
        """An embedder that fails inside this block is set aside, and `problem` says why."""
        try:
            yield
        except Unavailable as error:
            note_failure(self.vault.settings.search, error)
            self._explain(error)

    def slots(self, corpus: Corpus, cache: VectorCache) -> np.ndarray:
        """Each row's slot. Only rows that are new, or were without a vector, are looked up again."""
        known = self._slots if self._slots and self._slots[0] is corpus and self._slots[1] is cache else None
        size, slots = known[2:] if known else (0, np.zeros(0, np.int32))
        if size != cache.size or len(slots) != len(corpus):
            size = cache.size
            slots = np.concatenate([slots, np.full(len(corpus) - len(slots), ABSENT, np.int32)])
            unknown = _lacking(corpus, slots)
            slots[unknown] = cache.slots(corpus.key[unknown])
            self._slots = (corpus, cache, size, slots)
        return slots

    def missing(self, corpus: Corpus, cache: VectorCache) -> np.ndarray:
        return _lacking(corpus, self.slots(corpus, cache))

    def fill_for_search(self, corpus: Corpus, cache: VectorCache, hurried: bool) -> None:
        rows = self.missing(corpus, cache)
        if len(rows) > _NEWEST:
            cache.catch_up()
            rows = self.missing(corpus, cache)
        if len(rows) > _NEWEST and (
            hurried or corpus.length[rows].sum() > SEARCH_WAITS_FOR_WORDS or is_held(self._busy)
        ):
            rows = rows[-_NEWEST:]
        if len(rows):
            cache.embed(_texts(corpus, rows))
            cache.save_if_easy()

    def fill(
        self, corpus: Corpus, cache: VectorCache, lock: threading.RLock, progress: Progress | None
    ) -> int:
        """Embed everything that is missing, saving as it goes. Searches go on meanwhile: `lock` guards the corpus."""
        with self._sole_embedder(progress):
            cache.catch_up()
            with lock:
                rows = self.missing(corpus, cache)
            embedded, saved_at, step = 0, time.monotonic(), min(32 * usable_cores(), 128)
            try:
                for at in range(0, len(rows), step):
                    beat()
                    if progress:
                        progress("vectors", at, len(rows))
                    with lock:
                        batch = rows[at : at + step]
                        texts = _texts(corpus, batch[corpus.alive[batch]])
                    with self.tolerant():
                        embedded += cache.embed(texts)
                    if self.problem:
                        return embedded
                    if time.monotonic() - saved_at > _SAVE_SECONDS:
                        cache.save()
                        saved_at = time.monotonic()
            finally:
                cache.save()
            if progress and len(rows):
                progress("vectors", len(rows), len(rows))
        return embedded

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        if cache := self.cache():
            keys = [content_key(text) for text in texts]
            with self.tolerant():
                if np.count_nonzero(cache.slots(np.array(keys, np.int64)) == ABSENT) > _NEWEST:
                    cache.catch_up()
                cache.embed(dict(zip(keys, texts, strict=True)))
                cache.save_if_easy()
                return cache.at(cache.slots(np.array(keys, np.int64)))
        return None

    def sweep(self, live_keys: np.ndarray) -> None:
        """Drop the vectors of every other text and every other embedder, from disk and from memory."""
        table = self.table()
        with self._lock, table.locked():
            drop_others(self.folder, [table], "vectors-")
            keep_only(table, live_keys)
            self.start_again()

    def start_again(self) -> None:
        self._cache = self._slots = None

    def table(self) -> CacheTable:
        return CacheTable(
            self.folder, f"vectors-{short_id(str(FORMAT), self.vault.settings.search.embedding_identity)}"
        )

    @property
    def _busy(self) -> str:
        return os.path.join(private_folder(self.folder), "embedding.lock")

    @contextmanager
    def _sole_embedder(self, progress: Progress | None) -> Iterator[None]:
        """Two processes would only do the same work at half the speed."""
        while is_held(self._busy):
            beat()
            if progress:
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


def _lacking(corpus: Corpus, slots: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(slots == ABSENT)
    return rows[corpus.alive[rows] & (corpus.key[rows] != NO_VECTOR)]


def _texts(corpus: Corpus, rows: np.ndarray) -> dict[int, str]:
    return {int(corpus.key[row]): embedded_text(corpus.passage(row)) for row in rows.tolist()}
