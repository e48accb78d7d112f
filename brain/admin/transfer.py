"""Copy a vault, with its history, between a folder and S3, and check every byte."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ...schemas.errors import BadInput, Conflict, NotHome, Unavailable
from ...schemas.vault import Transferred
from ..base.ids import digest
from ..store import Entry, Store, open_store
from ..vault.captures import inbox
from ..vault.changes import log
from ..vault.changes.commit import recover
from ..vault.home import vault_lock
from ..vault.layout import SETTINGS_FILE, internal
from ..vault.vault import Vault

_LEFT_BEHIND = (".git/", internal("tmp", ""), internal("aside", ""))
_UNFINISHED = internal("copying")
_AT_ONCE = 8


def transfer(vault: Vault, location: str) -> Transferred:
    """The source is not changed. The copy becomes a vault last, so an interrupted one is simply run again."""
    source, target = vault.store, open_store(location)
    _claim(vault, target)
    inbox.empty_outbox(vault)
    with suppress(NotHome):
        recover(vault)
    copied = _copy(source, target, {})
    with vault_lock(vault, "copying the vault"):  # Only what changed meanwhile is copied under the lock.
        copied = _copy(source, target, copied)
        changes = log.length(vault)
    for entry in list(target.walk(hidden=True)):
        if entry.path not in copied and entry.path != _UNFINISHED:
            target.discard(entry.path)  # Copied earlier, and since removed at the source.
    _copy_file(source, target, SETTINGS_FILE)
    target.discard(_UNFINISHED)
    layout = vault.layout
    target.prepare([layout.inbox, layout.notes, layout.review, layout.drop])
    size = sum(entry.size for entry in copied.values())
    return Transferred(
        source=source.location,
        destination=target.location,
        files=len(copied) + 1,
        bytes=size,
        changes=changes,
    )


def _claim(vault: Vault, target: Store) -> None:
    one, other = vault.location + "/", target.location + "/"
    if one.startswith(other) or other.startswith(one):
        raise BadInput(f"{target.location} overlaps the vault. Choose a place outside it.")
    target.prepare()
    resuming = target.read(_UNFINISHED) == vault.id.encode() and target.stat(SETTINGS_FILE) is None
    if not resuming and next(target.walk(hidden=True), None):
        raise Conflict(
            f"{target.location} is not empty, so nothing was copied. Choose a new folder or prefix."
        )
    target.put(_UNFINISHED, vault.id.encode())


def _copy(source: Store, target: Store, done: dict[str, Entry]) -> dict[str, Entry]:
    listed = (entry for entry in source.walk(hidden=True) if not entry.path.startswith(_LEFT_BEHIND))
    entries = {entry.path: entry for entry in listed if entry.path != SETTINGS_FILE}
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        changed = (path for path, entry in entries.items() if done.get(path) != entry)
        list(threads.map(lambda path: _copy_file(source, target, path), changed))
    return entries


def _copy_file(source: Store, target: Store, path: str) -> None:
    if (data := source.read(path)) is None:
        return
    target.put(path, data)
    if (arrived := target.read(path)) is None or digest(arrived) != digest(data):
        raise Unavailable(
            f"{path} did not arrive whole at {target.location}. Check that store, and run this again."
        )
