"""The ids of filed and forgotten captures, which keep a late resend from coming back.

For a filed capture it only points to the stream, and each night corrects it from there.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from ...base.ids import short_id
from ...store import Store
from ..layout import internal

FORGOTTEN = ""
"""Stands in place of the stream page of a capture that was forgotten."""


def look_up(store: Store, ids: Iterable[str]) -> dict[str, str]:
    """The stream page of each of `ids` that has left the inbox."""
    return _look_up(lambda shard: b"\n" + (store.read(shard) or b""), ids)


def snapshot(store: Store) -> Callable[[Iterable[str]], dict[str, str]]:
    """A `look_up` for many questions in a row, which reads each part of the ledger only once."""
    read = cache(lambda shard: b"\n" + (store.read(shard) or b""))
    return lambda ids: _look_up(read, ids)


def _look_up(read: Callable[[str], bytes], ids: Iterable[str]) -> dict[str, str]:
    found = {}
    for shard, members in _by_shard(ids).items():
        lines = read(shard)
        for identity in members:
            start = lines.rfind(f"\n{identity}\t".encode())
            if start >= 0 and (end := lines.find(b"\n", start + 1)) >= 0:
                found[identity] = lines[start:end].partition(b"\t")[2].decode("utf-8", "replace").rstrip("\r")
    return found


def everything(store: Store) -> dict[str, str]:
    return {name: page for entry in store.walk(internal("ledger")) for name, page in _read(store, entry.path)}


def forgotten(store: Store) -> set[str]:
    shards = (store.read(entry.path) or b"" for entry in store.walk(internal("ledger")))
    ends = ((lines, found.start()) for lines in shards for found in re.finditer(rb"\t\r?\n", lines))
    return {lines[lines.rfind(b"\n", 0, end) + 1 : end].decode("utf-8", "replace") for lines, end in ends}


def record(store: Store, pages: Mapping[str, str]) -> None:
    """Add to the ledger; a later line wins. The caller holds the vault lock. Repeating it adds nothing."""
    known = look_up(store, pages)
    for shard, members in _by_shard(name for name in pages if known.get(name) != pages[name]).items():
        old = store.read(shard) or b""
        store.put(shard, old[: old.rfind(b"\n") + 1] + _render((name, pages[name]) for name in members))


def correct(store: Store, pages: Mapping[str, str | None]) -> None:
    """Like `record`, but None takes an id out."""
    for shard, members in _by_shard(pages).items():
        table = dict(_read(store, shard)) | {name: pages[name] for name in members}
        store.put(shard, _render((name, page) for name, page in table.items() if page is not None))


def _read(store: Store, shard: str) -> list[tuple[str, str]]:
    """Lines that a merge or a cut-off copy left are passed over."""
    return re.findall(r"(?m)^([\w-]+)\t(.*?)\r?\n", (store.read(shard) or b"").decode("utf-8", "replace"))


def _render(lines: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"{name}\t{page}\n" for name, page in lines).encode("utf-8", "replace")


def _by_shard(ids: Iterable[str]) -> dict[str, list[str]]:
    shards: dict[str, list[str]] = {}
    for identity in ids:
        shards.setdefault(internal("ledger", f"{short_id(identity)[0]}.tsv"), []).append(identity)
    return shards
