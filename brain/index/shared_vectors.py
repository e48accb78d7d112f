"""Vectors kept in a vault's bucket, so that each text is embedded on one machine only.

A pack is two objects: its keys, and then its vectors in half precision. It holds no text and no path.
"""

import io
from collections.abc import Callable, Iterator

import numpy as np

from ..base.ids import short_id
from ..base.progress import beat
from ..models.embedders import Embedder
from ..vault.changes import log
from ..vault.layout import internal
from ..vault.vault import Vault
from .vectors import is_same_model

FOLDER = internal("vectors")

_PACK = 20_000
_SMALL_PACKS = 8  # When there are this many that are not full, they are written again as one.


class SharedVectors:
    def __init__(self, vault: Vault, name: str, embedder: Embedder) -> None:
        self._vault, self._store, self._embedder = vault, vault.store, embedder
        self._folder = f"{FOLDER}/{name}"

    def fetch(self, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Those of the keys that the bucket has, with their vectors, a pack at a time."""
        for pack, held in self._packs().items():
            if (wanted := np.isin(held, keys)).any():
                vectors = self._read(f"{pack}.vectors").astype(np.float32)
                is_whole = vectors.shape == (len(held) + 1, self._embedder.dimensions)
                if is_whole and np.isfinite(vectors).all() and is_same_model(vectors[0], self._embedder):
                    found = vectors[1:][wanted]
                    yield held[wanted], found / np.linalg.norm(found, axis=1, keepdims=True)
                    keys = np.setdiff1d(keys, held)

    def publish(self, keys: np.ndarray, vectors_of: Callable[[np.ndarray], np.ndarray], changes: int) -> None:
        """Add the vectors that the bucket lacks. `keys` are of the vault as it was after so many `changes`."""
        packs = self._packs()
        small = [pack for pack, held in packs.items() if len(held) < _PACK]
        merged = small if len(small) >= _SMALL_PACKS else []
        kept = [held for pack, held in packs.items() if pack not in merged]
        new, written = np.setdiff1d(keys, np.concatenate([np.zeros(0, np.int64), *kept])), list[str]()
        for at in range(0, len(new), _PACK):
            part = new[at : at + _PACK]
            pack = f"{self._folder}/{short_id(part.tobytes().hex())}"
            self._write(
                f"{pack}.vectors", np.vstack([self._embedder.signature, vectors_of(part)]).astype(np.float16)
            )
            self._write(f"{pack}.keys", part)
            written.append(pack)
            if log.length(self._vault) != changes:  # That change may have been a `forget`.
                self._discard([pack])
                return
        self._discard([pack for pack in merged if pack not in written])

    def _packs(self) -> dict[str, np.ndarray]:
        paths = (entry.path for entry in self._store.walk(self._folder) if entry.path.endswith(".keys"))
        return {path.removesuffix(".keys"): self._read(path).astype(np.int64).ravel() for path in paths}

    def _read(self, path: str) -> np.ndarray:
        beat()
        try:
            return np.load(io.BytesIO(self._store.read(path) or b""), allow_pickle=False)
        except (ValueError, EOFError):  # A damaged pack is as good as none.
            return np.zeros(0)

    def _write(self, path: str, values: np.ndarray) -> None:
        beat()
        np.save(data := io.BytesIO(), values)
        self._store.put(path, data.getvalue())

    def _discard(self, packs: list[str]) -> None:
        for pack in packs:
            self._store.discard(f"{pack}.keys")
            self._store.discard(f"{pack}.vectors")


def discard_shared(vault: Vault) -> None:
    """Of every embedder, and with the old versions that a bucket may keep."""
    if vault.store.root is None:
        vault.store.discard_folder(FOLDER)
        vault.store.expire_versions(FOLDER)
