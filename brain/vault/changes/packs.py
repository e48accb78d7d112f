"""Small files of the bookkeeping, gathered into a few large ones that are read as if nothing had moved.

A file is deleted only after its pack and then the index are stored, and a reader looks for the loose file
first. So a reader needs no lock, and a kill leaves at worst a second copy. The index only saves reading:
it is made again from the packs. Whoever writes here holds the vault lock.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import zstandard

from ....schemas.errors import Conflict
from ...base.ids import random_id
from ...store import Entry, Store

_PACK_BYTES = 1024 * 1024
_PACK_FILES = 1000
_LARGEST_CACHED = 2 * _PACK_BYTES


class Damaged(Conflict):
    """A pack that cannot be read."""


class _Index(NamedTuple):
    members: dict[str, list[str]]
    """The paths in each pack, oldest pack first."""
    newest: dict[str, str]
    """The pack to read each path from."""


@dataclass(frozen=True)
class Packs:
    store: Store
    folder: str

    def read(self, path: str) -> bytes | None:
        return self.read_with_neighbours(path).get(path)

    def read_with_neighbours(self, path: str) -> Mapping[str, bytes]:
        """The file by its path, with whichever others were read along with it."""
        if (data := self.store.read(path)) is not None:
            return {path: data}
        return self._files(pack) if (pack := self._index().newest.get(path)) else {}

    def holds(self, path: str) -> bool:
        return path in self._index().newest

    def paths(self) -> list[str]:
        return list(self._fresh_index().newest)

    def everything(self) -> Iterator[tuple[Entry, Mapping[str, bytes]]]:
        """Each sound pack with its files, oldest first."""
        for pack in _listed(self.store, self.folder):
            if (entry := self.store.stat(pack)) and (files := _cached(self.store, entry)) is not None:
                yield entry, files

    def damaged(self) -> list[str]:
        return [pack for pack in _listed(self.store, self.folder) if _read_pack(self.store, pack) is None]

    def add(self, paths: Sequence[str]) -> None:
        """Move these loose files into one new pack."""
        files = {path: data for path in paths if (data := self.store.read(path)) is not None}
        if not files:
            return
        members = self._fresh_index().members
        number = 1 + max((int(pack.rpartition("/")[2][:6]) for pack in members), default=0)
        pack = f"{self.folder}/{number:06}-{random_id()}.pack"
        self.store.put(pack, _render(files))
        self._save_index(members | {pack: list(files)})
        for path in files:
            self.store.discard(path)

    def replace(self, files: Mapping[str, bytes]) -> None:
        """Change every copy of these files. The one that readers see goes last, so a kill hides no old one."""
        self._rewrite(files, sorted)
        for path, data in files.items():
            if self.store.stat(path):
                self.store.put(path, data)

    def discard(self, paths: Sequence[str]) -> None:
        """Delete every copy of these files: the loose ones in the order given, then the newest pack's first."""
        for path in paths:
            self.store.discard(path)
        self._rewrite(dict.fromkeys(paths), lambda packs: sorted(packs, reverse=True))

    def mend_index(self) -> None:
        """Store the index if it was lost, or a kill kept a pack out of it."""
        if (members := self._fresh_index().members) != _stored_index(self.store, self.folder):
            self._save_index(members)

    def _rewrite(
        self, changes: Mapping[str, bytes | None], order: Callable[[Iterable[str]], list[str]]
    ) -> None:
        before = self._fresh_index().members if changes else {}
        members = dict(before)
        for pack in order(pack for pack, paths in before.items() if not changes.keys().isdisjoint(paths)):
            changed = ((path, changes.get(path, data)) for path, data in self._files(pack).items())
            if files := {path: data for path, data in changed if data is not None}:
                self.store.put(pack, _render(files))
                members[pack] = list(files)
            else:
                self.store.discard(pack)
                del members[pack]
        if members != before:
            self._save_index(members)

    def _files(self, pack: str) -> Mapping[str, bytes]:
        if (entry := self.store.stat(pack)) is None:
            return {}
        if (files := _cached(self.store, entry)) is None:
            raise Damaged(f"{pack} is damaged. Restore it from a backup of the vault.")
        return files

    def _index(self) -> _Index:
        entry = self.store.stat(f"{self.folder}/index")
        return _load_index(self.store, self.folder, entry) if entry else self._fresh_index()

    def _fresh_index(self) -> _Index:
        entries = frozenset(self.store.walk(self.folder))
        return _load_index(self.store, self.folder, entries) if entries else _Index({}, {})

    def _save_index(self, members: Mapping[str, list[str]]) -> None:
        self.store.put(f"{self.folder}/index", _compress(json.dumps(members).encode()))


def in_packfuls(entries: Iterable[Entry]) -> Iterator[list[str]]:
    """The paths, in their order, divided into what one pack should hold."""
    paths, size = list[str](), 0
    for entry in entries:
        if paths and (size + entry.size > _PACK_BYTES or len(paths) == _PACK_FILES):
            yield paths
            paths, size = [], 0
        paths.append(entry.path)
        size += entry.size
    if paths:
        yield paths


def is_compressed(data: bytes) -> bool:
    """Whether a file of the bookkeeping is a pack or an image, whose words a search of its bytes would miss."""
    return zstandard.FRAME_HEADER in data[:80]


@lru_cache(maxsize=8)
def _load_index(store: Store, folder: str, version: object) -> _Index:
    """`version` only keys the cache."""
    stored = _stored_index(store, folder)
    members = {
        pack: stored.get(pack) or list(_read_pack(store, pack) or ()) for pack in _listed(store, folder)
    }
    return _Index(members, {path: pack for pack, paths in members.items() for path in paths})


def _stored_index(store: Store, folder: str) -> dict[str, list[str]]:
    try:
        return json.loads(zstandard.decompress(store.read(f"{folder}/index") or b""))
    except (zstandard.ZstdError, ValueError):
        return {}


def _listed(store: Store, folder: str) -> list[str]:
    names = (name for name in store.children(folder) if name.endswith(".pack") and name[:6].isdecimal())
    return [f"{folder}/{name}" for name in names]


def _cached(store: Store, pack: Entry) -> dict[str, bytes] | None:
    return _read_pack(store, pack.path) if pack.size > _LARGEST_CACHED else _read_version(store, pack)


@lru_cache(maxsize=32)
def _read_version(store: Store, pack: Entry) -> dict[str, bytes] | None:
    return _read_pack(store, pack.path)


def _read_pack(store: Store, pack: str) -> dict[str, bytes] | None:
    try:
        data = zstandard.decompress(store.read(pack) or b"")
        at = data.index(b"\n") + 1
        return {path: data[at : (at := at + size)] for path, size in json.loads(data[:at]).items()}
    except (zstandard.ZstdError, ValueError):
        return None


def _render(files: Mapping[str, bytes]) -> bytes:
    sizes = json.dumps({path: len(data) for path, data in files.items()})
    return _compress(b"".join((sizes.encode(), b"\n", *files.values())))


def _compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(data)
