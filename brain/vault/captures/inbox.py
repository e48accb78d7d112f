"""The inbox: one create-only file for each capture. Writing takes no lock and needs no server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import Any, NamedTuple

from ....schemas.capture import Batch, Capture, Receipt, Rejected
from ....schemas.errors import BadInput, Unavailable
from ...base.ids import digest
from ...store import Entry, Store
from ...text.encoding import printable
from ..layout import is_markdown
from ..vault import Vault, local_store
from . import ledger
from .capture_file import parse_capture, render_capture
from .intake import MAX_CAPTURE_BYTES, make_capture

_MAX_FILE_BYTES = MAX_CAPTURE_BYTES + 256 * 1024  # The words and their properties.


class Waiting(NamedTuple):
    """A capture that is not yet filed, and the file that holds it."""

    path: str
    hash: str
    capture: Capture


def capture(vault: Vault, fields: Mapping[str, Any]) -> Receipt:
    """Check one capture and store it. It is on disk when this returns."""
    return store_captures(vault, [make_capture(fields, datetime.now(vault.zone))])[0]


def capture_many(
    vault: Vault,
    items: Iterable[tuple[int, Any]],
    defaults: Mapping[str, Any],
    *,
    received: datetime | None = None,
) -> Batch:
    """Store the good ones among numbered items, and name the bad ones."""
    good, rejected = [], []
    start = received.astimezone(vault.zone) if received else datetime.now(vault.zone)
    for number, item in items:
        try:
            if isinstance(item, BadInput):
                raise item
            if not isinstance(item, Mapping):
                raise BadInput('It is not an object. Send one such as {"text": "…"}.')
            given = {name.strip().lower(): value for name, value in item.items() if value is not None}
            now = start + timedelta(microseconds=number)  # `captured` keeps the batch's order.
            good.append(make_capture({**defaults, **given}, now))
        except BadInput as error:
            rejected.append(Rejected(number, str(error)))
    return Batch(store_captures(vault, good), rejected)


def store_captures(vault: Vault, captures: Sequence[Capture]) -> list[Receipt]:
    if vault.store.root is not None:
        return _deliver(vault, captures)
    box = outbox(vault)
    queued = [box.create(f"{item.id}.md", render_capture(item)) for item in captures]
    try:
        if vault.fault:  # Without its settings, even the inbox's name is a guess.
            raise vault.fault
        receipts = _deliver(vault, captures)
        for item in captures:
            box.discard(f"{item.id}.md")
        empty_outbox(vault)
    except Unavailable as error:
        notice = f"{error} Meanwhile the capture is safe in this machine's outbox, and will be sent later."
        return [
            Receipt(item.id, _path(vault, item), not new, notice)
            for item, new in zip(captures, queued, strict=True)
        ]
    return [
        receipt._replace(duplicate=receipt.duplicate or not new)
        for receipt, new in zip(receipts, queued, strict=True)
    ]


def outbox(vault: Vault) -> Store:
    """Where captures for a remote vault stay until the store has them."""
    return local_store(vault.location, "outbox")


def in_outbox(vault: Vault) -> list[Waiting]:
    """Each with the path that it will have in the inbox."""
    if vault.store.root is not None:
        return []
    box = outbox(vault)
    return [item._replace(path=_path(vault, item.capture)) for item in _load(vault, box, box.walk())]


def empty_outbox(vault: Vault) -> int:
    """Send what is waiting, and return how many. Raises `Unavailable` while the store is down."""
    captures = [item.capture for item in in_outbox(vault)]
    for receipt in _deliver(vault, captures):
        outbox(vault).discard(f"{receipt.id}.md")
    return len(captures)


def entries(vault: Vault) -> list[Entry]:
    """The files that are captures, oldest first, without reading them."""
    found = (entry for entry in vault.store.walk(vault.layout.inbox) if is_capture_file(entry))
    return sorted(found, key=lambda entry: (entry.modified, entry.path))


def strays(vault: Vault) -> list[str]:
    """The files that no night will file: documents, very long texts, and what cannot be read."""
    found = (entry for entry in vault.store.walk(vault.layout.inbox) if entry.size)
    return sorted(entry.path for entry in found if not is_capture_file(entry) or _is_unreadable(vault, entry))


def _is_unreadable(vault: Vault, entry: Entry) -> bool:
    try:
        vault.store.read(entry.path)
    except Unavailable:
        return True
    return False


def is_capture_file(entry: Entry) -> bool:
    """Anything else in the inbox is left alone. An empty note is one that somebody has yet to type."""
    is_text = is_markdown(entry.path) or entry.path.lower().endswith(".txt")
    return is_text and 0 < entry.size <= _MAX_FILE_BYTES and printable(entry.path) == entry.path


def waiting(vault: Vault, chosen: Iterable[Entry] | None = None) -> list[Waiting]:
    """The captures in the inbox, or in `chosen` entries of it, in the order in which they happened.

    One that is in the ledger too was resent while it was being filed: remove it, and file nothing.
    """
    loaded = _load(vault, vault.store, entries(vault) if chosen is None else chosen)
    return sorted(loaded, key=lambda item: (item.capture.occurred, item.capture.captured))


def _load(vault: Vault, store: Store, chosen: Iterable[Entry]) -> Iterator[Waiting]:
    for entry in chosen:
        try:
            data = store.read(entry.path)
        except Unavailable:
            if store.root is None:
                raise
            continue  # One unreadable file stays where it is, and the night reports it.
        modified = datetime.fromtimestamp(int(entry.modified), vault.zone)
        if data and (found := parse_capture(entry.path, data, min(modified, vault.now()))):
            yield Waiting(entry.path, digest(data), found)


def _deliver(vault: Vault, captures: Sequence[Capture]) -> list[Receipt]:
    filed = ledger.look_up(vault.store, (item.id for item in captures))
    return [
        Receipt(item.id, filed[item.id], True) if item.id in filed else _create(vault, item)
        for item in captures
    ]


def _create(vault: Vault, item: Capture) -> Receipt:
    """A person's own file may have the name that a key asks for."""
    data = render_capture(item)
    for attempt in count():
        path = _path(vault, item) if attempt == 0 else f"{vault.layout.inbox}/{item.id} ({attempt}).md"
        # The very same bytes are this capture itself, delivered from the outbox by another process.
        if vault.store.create(path, data) or (there := vault.store.read(path)) == data:
            return Receipt(item.id, path, duplicate=False)
        if there and (found := parse_capture(path, there, item.captured)) and found.id == item.id:
            return Receipt(item.id, path, duplicate=True)
    raise AssertionError("count() does not end")


def _path(vault: Vault, item: Capture) -> str:
    return f"{vault.layout.inbox}/{item.id}.md"
