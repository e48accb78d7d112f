"""The vector half of the index: which sections lack a vector, and filling those in."""

import math
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..base.locks import Busy, file_lock, is_held
from ..base.machine import private_folder, usable_cores
from ..models.embedders import Embedder, note_failure, require_embedder
from ..vault.vault import Vault
from .columns import has, number
from .facets import facet
from .rows import FORMAT, NO_VECTOR
from .shared_vectors import SharedVectors
from .snapshot import IndexUnreadable
from .sync import Progress
from .tables import BUILDING_PATIENCE, SEARCH_PATIENCE, CacheTable, IndexUnwritable, drop_others
from .vectors import INDEXES, StoredVectors, column_of, keep_only

SEARCH_WAITS_FOR_SECTIONS = 1000
"""A search embeds up to so many, some ten seconds' work. Past that, only the newest."""

_NEWEST = 8
_SAVED_AT_ONCE = 512
_ASK_BUCKET_SECONDS = 60
_NOT_SHARED = (facet("kind", "agent"), facet("kind", "inbox"))
"""Boards and private captures stay on the machine. So does the inbox, a part of which has not been sent yet."""


class EmbeddingBacklog:
    def __init__(self, vault: Vault, sections: CacheTable) -> None:
        self.vault, self.folder, self._sections = vault, sections.folder, sections
        self.problem: str | None = None
        """Why there are no vectors just now."""
        self._stored: StoredVectors | None = None
        self._unplaced: tuple[object, np.ndarray] | None = None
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

    def stored(self, embedder: Embedder) -> StoredVectors:
        with self._lock:
            if self._stored is None or self._stored.embedder is not embedder:
                self._stored = StoredVectors(self.table(), self._sections, embedder)
            return self._stored

    @contextmanager
    def tolerant(self) -> Iterator[None]:
        """An embedder that fails inside this block is set aside, and `problem` says why."""
        try:
            yield
        except (IndexUnreadable, Busy):
            raise
        except IndexUnwritable as error:
            self.problem = f"Searching by keyword only. {error}"
        except Unavailable as error:
            note_failure(self.vault.settings.search, error)
            self._explain(error)

    def count_embeddable(self) -> int:
        if not self._sections.exists:
            return 0
        return self._sections.snapshot().count(f"key != {NO_VECTOR}")

    def count_missing(self, embedder: Embedder | None) -> int:
        return len(self._missing(embedder)) if embedder else self.count_embeddable()

    def fill_for_search(self, embedder: Embedder, hurried: bool) -> None:
        """Embed what is missing if that is little, and otherwise only the newest."""
        if not len(missing := self._missing(embedder)):
            return
        stored, may_wait = self.stored(embedder), not hurried and not is_held(self._busy)
        if may_wait and self._place_shared(stored, missing, patient=True):
            missing = self._missing(embedder)
        if not may_wait or len(missing) > SEARCH_WAITS_FOR_SECTIONS:
            missing = self._within_reach(stored, missing)
        with suppress(Busy, IndexUnwritable):  # Those sections are then found by keyword.
            stored.place(missing, lambda texts: _embed(embedder, texts), wait=1)
            stored.table.optimise(patience=SEARCH_PATIENCE, wait=0)

    def fill(
        self, embedder: Embedder, progress: Progress, *, thorough: bool = True, most: int | None = None
    ) -> int:
        """Embed what is missing, or at `most` so many sections, saving as it goes. Searches go on meanwhile."""
        stored, embedded, at = self.stored(embedder), 0, 0

        def embed(texts: Mapping[int, str]) -> dict[int, np.ndarray]:
            nonlocal embedded
            made, keys = dict[int, np.ndarray](), list(texts)
            with self.tolerant():
                for done in range(0, len(keys), step := min(32 * usable_cores(), 128)):
                    progress("vectors", at + done, len(missing))
                    made |= _embed(embedder, {key: texts[key] for key in keys[done : done + step]})
            embedded += len(made)
            return made

        with self._sole_embedder(progress):
            missing = stored.unplaced(thorough=thorough)
            if self._place_shared(stored, missing, patient=bool(most)):
                missing = stored.unplaced(thorough=True)
            missing = missing[:most]
            for at in range(0, len(missing), _SAVED_AT_ONCE):
                stored.place(missing[at : at + _SAVED_AT_ONCE], embed)
                if self.problem:
                    return embedded
                stored.table.optimise(patience=BUILDING_PATIENCE)
            if len(missing):
                progress("vectors", len(missing), len(missing))
        return embedded

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        if embedder := self.embedder():
            with self.tolerant():
                return self.stored(embedder).embed([number(text) for text in texts], texts)
        return None

    def sweep(self) -> None:
        """Drop the vectors of every other text and every other embedder, from disk and from memory."""
        table = self.table()
        with self._lock, table.locked():
            drop_others(self.folder, [table], "vectors-")
            keep_only(table, column_of(self._sections, "key"))
            self.start_again()
        table.optimise()

    def share(self, embedder: Embedder, changes: int) -> None:
        """Put in the bucket the vectors that other machines would have to make. None may be missing."""
        keys = column_of(self._sections, "key", f"NOT {has(*_NOT_SHARED)}")

        def vectors_of(keys: np.ndarray) -> np.ndarray:
            return np.stack(list(self.stored(embedder).of(keys.tolist()).values()))

        SharedVectors(self.vault, self.table().name, embedder).publish(
            keys[keys != NO_VECTOR], vectors_of, changes
        )

    def start_again(self) -> None:
        self._stored = self._unplaced = None

    def _missing(self, embedder: Embedder) -> np.ndarray:
        """As `StoredVectors.unplaced`, which is asked again only when a table has changed."""
        stored, known = self.stored(embedder), self._unplaced
        moment = (self._sections.exists and self._sections.snapshot(), stored.now())
        if known is None or known[0] != moment:
            known = self._unplaced = (moment, stored.unplaced(thorough=False))
        return known[1]

    def _within_reach(self, stored: StoredVectors, missing: np.ndarray) -> np.ndarray:
        """The newest few, and those of the rest that have only moved, so that their text has a vector."""
        recent = missing[-SEARCH_WAITS_FOR_SECTIONS:]
        has_moved = np.isin(recent[:, 0], list(stored.of(recent[:, 0].tolist())))
        return np.concatenate([recent[has_moved], recent[~has_moved][-_NEWEST:]])

    def _place_shared(self, stored: StoredVectors, missing: np.ndarray, *, patient: bool) -> bool:
        """Take the vectors that the bucket has, and say whether it was asked. The `patient` do not ask again soon."""
        is_soon = patient and time.monotonic() - self._asked_bucket_at < _ASK_BUCKET_SECONDS
        if self.vault.store.root or len(missing) <= _NEWEST or is_soon:
            return False
        self._asked_bucket_at = time.monotonic()
        for keys, vectors in SharedVectors(self.vault, stored.table.name, stored.embedder).fetch(
            missing[:, 0]
        ):
            shared = dict(zip(keys.tolist(), vectors, strict=True))
            stored.place(missing[np.isin(missing[:, 0], keys)], lambda _, shared=shared: shared)
        stored.table.optimise(patience=BUILDING_PATIENCE)
        return True

    def table(self) -> CacheTable:
        name = f"vectors-{short_id(str(FORMAT), self.vault.settings.search.embedding_identity)}"
        return CacheTable(self.folder, name, INDEXES)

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


def _embed(embedder: Embedder, texts: Mapping[int, str]) -> dict[int, np.ndarray]:
    return dict(zip(texts, embedder.embed(list(texts.values())), strict=True))
