"""The drop folder: which files are ready, which were refused, and when one may be removed."""

import fcntl
import posixpath
import re
import signal
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count

from pydantic import BaseModel

from ...schemas.documents import Submission
from ...schemas.errors import BadInput
from ..base.ids import digest, short_id
from ..markdown import safe_name
from ..store import Entry, Store
from ..store.names import on_disk
from ..text.encoding import printable
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.layout import internal
from ..vault.records import load_record
from . import problems
from .limits import MAX_LINKED_PICTURE_BYTES, check_size
from .sources import find_note, head_of, original_of
from .submitting import hold, is_document
from .workspace import Workspace

_REFUSED = internal("documents", "refused")


class _Refusal(BaseModel):
    path: str
    version: str
    reason: str = "It could not be read."


class Settling:
    """A file has settled once two scans, far enough apart, found it unchanged. Its own times may be anything."""

    def __init__(self) -> None:
        self._since: dict[tuple[str, str], float] = {}

    def settled(self, entries: Sequence[Entry], now: float, seconds: float) -> list[Entry]:
        self._since = {(e.path, e.version): self._since.get((e.path, e.version), now) for e in entries}
        return [entry for entry in entries if now - self._since[entry.path, entry.version] >= seconds]


def dropped(vault: Vault) -> list[Entry]:
    entries = sorted(vault.store.walk(vault.layout.drop))
    # A browser may create the final name, empty, beside the part that it is still writing.
    downloading = {entry.path.removesuffix(".part") for entry in entries if entry.path.endswith(".part")}
    return [entry for entry in entries if is_document(entry.path) and entry.path not in downloading]


def is_being_written(vault: Vault, entry: Entry) -> bool:
    """A writer may pause for longer than a file takes to settle. Linux refuses a read lease while one has it open."""
    if sys.platform != "linux" or not vault.store.root:
        return False
    try:
        with open(on_disk(vault.store.root, entry.path), "rb") as file:
            # By default, a writer's arrival would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def submit_drop(vault: Vault, entry: Entry) -> Submission | None:
    """Store a dropped file's bytes, and give the input for its ingest.

    None if the file has changed since the scan.
    """

    def beside(link: str) -> bytes | None:
        with suppress(BadInput):
            found = vault.store.stat(path := posixpath.join(posixpath.dirname(entry.path), link))
            return vault.store.read(path) if found and found.size <= MAX_LINKED_PICTURE_BYTES else None
        return None

    check_size(entry.size)
    data, after = vault.store.read(entry.path), vault.store.stat(entry.path)
    if data is None or after is None or after.version != entry.version:
        return None
    name = printable(posixpath.basename(entry.path))
    return Submission(name=name, hash=hold(vault, name, data, beside).hash, drop=entry.path, author="drop")


def remove_drop(vault: Vault, submission: Submission) -> None:
    """Take an ingested file out of the drop folder.

    Only once the very same bytes are in the source's folder, and only if the drop still has them.
    """
    assert submission.hash and submission.drop
    note = find_note(vault, submission.hash)
    original = note and original_of(vault, note, head_of(note, vault.text(note) or ""))
    if (record := Workspace(vault, submission.hash).record) and record.copy_of:
        original = record.original
    if original and digest(vault.store.read(original) or b"") == submission.hash:
        vault.store.remove(submission.drop, expected=submission.hash)
        vault.store.discard(Workspace(vault, submission.hash).path("upload"))
        problems.clear(vault, submission)
    else:
        problems.report(
            vault,
            submission,
            f"is a source already, but the original beside {note} differs or is gone, so it stays here.",
        )


def refusal_of(vault: Vault, entry: Entry) -> str | None:
    """Why a dropped file was not read. It outlasts the line in `status`, which can be cleared."""
    refusal = load_record(vault, _place(entry.path), _Refusal)
    return refusal.reason if refusal and refusal.version == entry.version else None


def mark_refused(vault: Vault, entry: Entry, reason: str) -> None:
    """Record that a dropped file cannot be read. It is not tried again until it changes, or is retried."""
    refusal = _Refusal(
        path=printable(entry.path), version=entry.version, reason=printable(mask_secrets(reason))
    )
    vault.store.put(_place(entry.path), refusal.model_dump_json().encode())


def clear_refusal(vault: Vault, path: str) -> None:
    """If the file is still there, the watcher takes it up again."""
    problems.clear(vault, Submission(name="", drop=path))
    vault.store.discard(_place(path))


def progress_of(vault: Vault, entry: Entry) -> tuple[int, str | None]:
    """How many of a dropped file's pages have been read, and its note once that is written."""
    workspace = Workspace(vault, _hash_of(vault.store, entry))
    if (record := workspace.record) is None:
        return 0, None
    names = " ".join(vault.store.children(workspace.path(record.edition)))
    return sum(
        int(last) - int(first) + 1 for first, last in re.findall(r"pages-(\d+)-(\d+)", names)
    ), record.note


@lru_cache(maxsize=256)
def _hash_of(store: Store, entry: Entry) -> str:
    return digest(store.read(entry.path) or b"")


def forget_departed(vault: Vault, present: Collection[str]) -> None:
    """Taking a refused file out of the folder takes its line out of `status`."""
    places = set(map(_place, present))
    for entry in [entry for entry in vault.store.walk(_REFUSED) if entry.path not in places]:
        if refusal := load_record(vault, entry.path, _Refusal):
            problems.clear(vault, Submission(name="", drop=refusal.path))
        vault.store.discard(entry.path)


def _place(path: str) -> str:
    return f"{_REFUSED}/{short_id(path)}.json"


def add_drop(vault: Vault, name: str, data: bytes) -> bool:
    """Store a document in the drop folder, beside any other of its name. False if it is no document."""
    if not (data and is_document(name)):
        return False
    title, extension = posixpath.splitext(name)
    if not re.fullmatch(r"\.[A-Za-z0-9]{1,10}", extension):
        title, extension = name, ""
    numbers = (f" ({number})" if number > 1 else "" for number in count(1))
    paths = (f"{vault.layout.drop}/{safe_name(title)}{number}{extension}" for number in numbers)
    return any(vault.store.create(path, data) or vault.store.read(path) == data for path in paths)
