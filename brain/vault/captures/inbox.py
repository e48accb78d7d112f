"""The inbox: one create-only file for each capture. Writing takes no lock and needs no server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, NamedTuple

from ....schemas.capture import Batch, Capture, Receipt, Rejected
from ....schemas.errors import BadInput, Unavailable
from ...base.ids import digest
from ...base.progress import beat
from ...store import Entry, Store
from ...text.encoding import printable
from ..home import is_home
from ..layout import is_markdown
from ..vault import Vault, local_store
from . import copies, ledger, stream
from .capture_file import parse_capture, render_capture
from .intake import MAX_CAPTURE_BYTES, make_capture, named_fields
from .repeats import default_id, forgotten_mark, id_tells, is_same, said_anew, under_own_id

_MAX_FILE_BYTES = MAX_CAPTURE_BYTES + 256 * 1024  # The words and their properties.
_LOOK_BACK = 200


class Waiting(NamedTuple):
    """A capture that is not yet filed, and the file that holds it."""

    path: str
    hash: str
    capture: Capture


def capture(vault: Vault, fields: Mapping[str, Any]) -> Receipt:
    """Check one capture and store it. It is on disk when this returns."""
    [receipt] = store_captures(vault, [make_capture(fields, datetime.now(vault.zone))])
    if refusal := _refusal(receipt):
        raise BadInput(refusal)
    return receipt


def capture_many(
    vault: Vault,
    items: Iterable[tuple[int, Any]],
    defaults: Mapping[str, Any],
    *,
    received: datetime | None = None,
) -> Batch:
    """Store the good ones among numbered items, and name the bad ones."""
    good, rejected = list[tuple[int, Capture]](), []
    start = (received or datetime.now(UTC)).astimezone(UTC)
    for number, item in items:
        try:
            if isinstance(item, BadInput):
                raise item
            if not isinstance(item, Mapping):
                raise BadInput('It is not an object. Send one such as {"text": "…"}.')
            # `captured` keeps the batch's order.
            now = (start + timedelta(microseconds=number)).astimezone(vault.zone)
            good.append((number, make_capture({**defaults, **named_fields(item)}, now)))
        except BadInput as error:
            rejected.append(Rejected(number, str(error)))
    receipts = store_captures(vault, [item for _, item in good])
    refusals = ((number, _refusal(receipt)) for (number, _), receipt in zip(good, receipts, strict=True))
    rejected += [Rejected(number, why) for number, why in refusals if why]
    return Batch([receipt for receipt in receipts if not _refusal(receipt)], sorted(rejected))


def store_captures(vault: Vault, captures: Sequence[Capture]) -> list[Receipt]:
    """Store checked captures. A receipt's id differs from the capture's where that was taken by other words."""
    if any(item.private for item in captures):
        shared = iter(store_captures(vault, [item for item in captures if not item.private]))
        return [_keep_private(vault, item) if item.private else next(shared) for item in captures]
    captures = _returns_told_apart(captures)
    if vault.store.root is not None:
        return _deliver(vault, captures)
    box = outbox(vault)
    queued = [_create(box, "", item) for item in captures]
    try:
        if vault.fault:  # Without its settings, even the inbox's name is a guess.
            raise vault.fault
        receipts = _deliver(vault, captures)
        for own in queued:
            box.discard(own.path)
        empty_outbox(vault)
    except Unavailable as error:
        notice = f"{error} Meanwhile the capture is safe in this machine's outbox, and will be sent later."
        return [own._replace(path=f"{vault.layout.inbox}/{own.path}", notice=notice) for own in queued]
    return [
        receipt._replace(duplicate=receipt.duplicate or own.duplicate)
        for receipt, own in zip(receipts, queued, strict=True)
    ]


def outbox(vault: Vault) -> Store:
    """Where captures for a remote vault stay until the store has them."""
    return local_store(vault.location, "outbox")


def in_outbox(vault: Vault) -> list[Waiting]:
    """The captures that wait for a remote store, each with the path that it will have in the inbox."""
    if vault.store.root is not None:
        return []
    box = outbox(vault)
    return [item._replace(path=_path(vault, item.capture)) for item in _load(vault, box, box.walk())]


def empty_outbox(vault: Vault) -> int:
    """Send what is waiting, and return how many. Raises `Unavailable` while the store is down."""
    if vault.store.root is not None:
        return 0
    queued = sorted(_load(vault, box := outbox(vault), box.walk()), key=lambda item: item.capture.captured)
    for item in queued:
        if _refusal(
            _deliver(vault, [item.capture])[0]
        ):  # It has been acknowledged, so it is too late to refuse.
            _deliver(vault, [under_own_id(item.capture)])
        box.discard(item.path)
    return len(queued)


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
    """Whether a file of the inbox holds a capture.

    Anything else in the inbox is left alone. An empty note is one that somebody has yet to type.
    """
    is_text = is_markdown(entry.path) or entry.path.lower().endswith(".txt")
    return is_text and 0 < entry.size <= _MAX_FILE_BYTES and printable(entry.path) == entry.path


def waiting(vault: Vault, chosen: Iterable[Entry] | None = None) -> list[Waiting]:
    """The captures in the inbox, or in `chosen` entries of it, in the order in which they happened."""
    loaded = _load(vault, vault.store, entries(vault) if chosen is None else chosen)
    return sorted(loaded, key=lambda item: (item.capture.occurred, item.capture.captured))


def each_waiting(vault: Vault) -> Iterator[Waiting]:
    """Like `waiting`, but in the order of their files, and with one in memory at a time."""
    return _load(vault, vault.store, entries(vault))


def capture_at(vault: Vault, path: str) -> Capture | None:
    return next((item.capture for item in waiting(vault, filter(None, [vault.store.stat(path)]))), None)


def place(vault: Vault, item: Capture) -> Receipt:
    """Write its file, whatever the ledger says."""
    return _create(vault.store, f"{vault.layout.inbox}/", item)


def _load(vault: Vault, store: Store, chosen: Iterable[Entry]) -> Iterator[Waiting]:
    for entry in chosen:
        beat()
        try:
            data = store.read(entry.path)
        except Unavailable:
            if store.root is None:
                raise
            continue  # One unreadable file stays where it is, and the night reports it.
        modified = datetime.fromtimestamp(int(entry.modified), vault.zone)
        if data and (found := parse_capture(entry.path, data, min(modified, vault.now()))):
            yield Waiting(entry.path, digest(data), found)


def _keep_private(vault: Vault, item: Capture) -> Receipt:
    """Store a capture in its advisor's folder.

    It never waits in the outbox, which every agent on this machine searches.
    """
    if vault.fault:
        raise Unavailable(
            f"{vault.fault} A private capture cannot wait in the outbox, so send it again later."
        )
    receipt = _create(vault.store, vault.layout.private_folder(item.agent) + "/", item)
    if is_home(vault):  # `forget` could not reach a copy elsewhere.
        copies.keep_private(vault, receipt.path)
    return receipt


def _returns_told_apart(captures: Sequence[Capture]) -> list[Capture]:
    """Give new ids to words that return after being overturned.

    Within a batch only its own lines count, so that sending it again gives the same ids.
    """
    told, seen = list[Capture](), set[str]()
    for item in captures:
        returns = item.id in seen and item.id == default_id(item)
        seen.add(item.id)
        told.append(said_anew(item, reversed(told[-_LOOK_BACK:])) if returns else item)
    return told


def _deliver(vault: Vault, captures: Sequence[Capture]) -> list[Receipt]:
    filed, pages = ledger.look_up(vault.store, (item.id for item in captures)), stream.Pages(vault)
    receipts = [_deliver_one(vault, item, filed.get(item.id), pages) for item in captures]
    if len(captures) == 1 and receipts[0].duplicate and receipts[0].path:
        [item] = captures
        if item.id == default_id(item) and (anew := said_anew(item, copies.recent(vault, item))) != item:
            return _deliver(vault, [anew])
    stored = [
        (item._replace(id=own.id), own) for item, own in zip(captures, receipts, strict=True) if own.path
    ]
    new = [(item, own.path) for item, own in stored if not own.duplicate]
    copies.keep(vault, (item for item, _ in new), new=True)
    for item, path in new[-1:]:
        copies.note_last(vault, path, item)
    # A first attempt may have died between the vault and the copy.
    copies.keep(
        vault, (item for item, own in stored if own.duplicate and vault.layout.kind_of(own.path) == "inbox")
    )
    return receipts


def _deliver_one(vault: Vault, item: Capture, page: str | None, pages: stream.Pages) -> Receipt:
    """Put one capture in the inbox.

    `page` is what the ledger says of its id. It is believed only if the stream agrees.
    """
    if page == ledger.FORGOTTEN:
        return Receipt(
            item.id, page, id_tells(item) or bool(ledger.look_up(vault.store, [forgotten_mark(item)]))
        )
    held = pages.capture(page, item.id) if page else None
    if page and held and is_same(item, held):
        return Receipt(item.id, page, duplicate=True)
    # Notes may cite the entry that the stream has lost, so its id stays its own.
    first = held or (copies.find(vault, item.id) if page else None) or item
    if not held and is_same(item, first):
        if receipt := _create_unless_taken(vault.store, f"{vault.layout.inbox}/", first):
            return receipt
    item = under_own_id(item)
    return _deliver_one(vault, item, ledger.look_up(vault.store, [item.id]).get(item.id), pages)


def _create(store: Store, prefix: str, item: Capture) -> Receipt:
    return _create_unless_taken(store, prefix, item) or _create(store, prefix, under_own_id(item))


def _create_unless_taken(store: Store, prefix: str, item: Capture) -> Receipt | None:
    """Write a capture's file.

    None if another capture has its id. A person's own file may have the name that a key asks for.
    """
    data = render_capture(item)
    for attempt in count():
        path = f"{prefix}{item.id}.md" if attempt == 0 else f"{prefix}{item.id} ({attempt}).md"
        # The very same bytes are this capture itself, delivered from the outbox by another process.
        if store.create(path, data) or (there := store.read(path)) == data:
            return Receipt(item.id, path, duplicate=False)
        if there and (found := parse_capture(path, there, item.captured)) and found.id == item.id:
            return Receipt(item.id, path, duplicate=True) if is_same(item, found) else None
    raise AssertionError("count() does not end")


def _refusal(receipt: Receipt) -> str | None:
    if receipt.path != ledger.FORGOTTEN or receipt.duplicate:
        return None
    return f"The key {receipt.id} belongs to a capture that was forgotten, so this was not stored. Use another key."


def _path(vault: Vault, item: Capture) -> str:
    return f"{vault.layout.inbox}/{item.id}.md"
