"""The ids of filed and forgotten captures, which keep a late resend from coming back."""

from collections.abc import Iterable, Mapping

from ...base.ids import short_id
from ...store import Store
from ..layout import internal

FORGOTTEN = ""
"""Stands in place of the stream page of a capture that was forgotten."""


def look_up(store: Store, ids: Iterable[str]) -> dict[str, str]:
    """The stream page of each of `ids` that has left the inbox."""
    found = {}
    for shard, members in _by_shard(ids).items():
        lines = b"\n" + (store.read(shard) or b"")
        for identity in members:
            if (start := lines.rfind(f"\n{identity}\t".encode())) >= 0:
                line = lines[start + 1 : lines.find(b"\n", start + 1)]
                found[identity] = line.partition(b"\t")[2].decode().rstrip("\r")
    return found


def everything(store: Store) -> dict[str, str]:
    shards = ((store.read(entry.path) or b"").decode() for entry in store.walk(internal("ledger")))
    lines = (line.partition("\t") for shard in shards for line in shard.splitlines())
    return {identity: page for identity, _, page in lines}


def record(store: Store, pages: Mapping[str, str]) -> None:
    """Add to the ledger; a later line wins. The caller holds the vault lock. Repeating it adds nothing."""
    for shard, members in _by_shard(pages).items():
        old = store.read(shard) or b""
        lines = (f"{identity}\t{pages[identity]}\n".encode() for identity in members)
        if new := b"".join(line for line in lines if b"\n" + line not in b"\n" + old):
            store.put(shard, old + new)


def _by_shard(ids: Iterable[str]) -> dict[str, list[str]]:
    shards: dict[str, list[str]] = {}
    for identity in ids:
        shards.setdefault(internal("ledger", f"{short_id(identity)[0]}.tsv"), []).append(identity)
    return shards
