"""Before a night: bring the bookkeeping into line with the vault's files, whatever has happened to them."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from ....schemas.capture import Capture
from ....schemas.errors import NightclerkError
from ...base.ids import digest
from ...base.messages import some
from ...store.base import Denied
from .. import health
from ..changes.commit import settled
from ..changes.history import removal_of
from ..vault import Vault
from . import copies, inbox, ledger, private, stream
from .capture_file import parse_capture, render_capture
from .inbox import Waiting
from .intake import CLOCK_SKEW
from .repeats import is_same, under_own_id
from .restoring import Inventory, put_back


def reconcile(vault: Vault) -> None:
    """Put back what the vault has lost, and correct the ledger.

    Afterwards the ledger says what the stream holds, nothing is missing, and an id names one capture.
    """
    inbox.empty_outbox(vault)
    copies.clear_last(vault)
    inventory = Inventory(vault)
    with settled(vault, "checking the ledger against the stream"):
        filed = _mend_ledger(vault, inventory)
    put_back(vault, inventory, filed)
    _put_back_private(vault, filed)
    _mend_inbox(vault, inventory)
    vault.remember_settings()


def _put_back_private(vault: Vault, filed: Mapping[str, str]) -> None:
    """Restore the private captures that went without `drop` or `forget`, and copy those that have no copy."""
    local, present = copies.store(vault), private.everyones(vault)
    ids, paths = {item.capture.id for item in present}, {item.path for item in present}
    for entry in list(local.walk(copies.PRIVATE)):
        if (path := entry.path.removeprefix(f"{copies.PRIVATE}/")) in paths:
            continue
        item = parse_capture(path, data := local.read(entry.path) or b"", vault.now())
        if not item or item.id in ids or filed.get(item.id) == ledger.FORGOTTEN or removal_of(vault, path):
            local.discard(entry.path)
            continue
        with suppress(NightclerkError):  # It is tried again next time.
            vault.store.create(path, data)
    for path in paths:
        copies.keep_private(vault, path)


def _mend_ledger(vault: Vault, inventory: Inventory) -> dict[str, str]:
    """Correct the ledger from the stream. Returns the ledger as it was."""
    filed = ledger.everything(vault.store)
    live = {name for name, page in filed.items() if page != ledger.FORGOTTEN}
    inventory.read_stream()
    if live - inventory.streamed.keys():
        inventory.read_stream(anywhere=True)
    streamed = inventory.streamed
    if unrecorded := streamed.keys() - filed.keys() - inventory.waiting.keys():
        unrecorded -= {item.capture.id for item in inbox.each_waiting(vault)}  # Another night's, perhaps.
    wrong = {name for name in live if streamed.get(name) != filed[name]}
    ledger.correct(vault.store, {name: streamed.get(name) for name in wrong | unrecorded})
    return filed


def _mend_inbox(vault: Vault, inventory: Inventory) -> None:
    """Make each id name one capture, and give a possible time to one from a clock that ran ahead."""
    now, streamed = vault.now(), inventory.streamed
    earliest, ahead, resent = now, list[Waiting](), dict[str, str]()
    for item in inbox.each_waiting(vault):
        capture, page = item.capture, streamed.get(item.capture.id)
        alone = page is None and inventory.waiting.setdefault(capture.id, item.path) == item.path
        held = None if alone else inventory.holder(capture.id)
        if held and held.id == capture.id and not is_same(capture, held):
            item = _rewritten(
                vault, item, capture._replace(id=inventory.twin(capture) or under_own_id(capture).id)
            )
        elif page is None and (twin := inventory.twin(capture)):
            item = _rewritten(vault, item, capture._replace(id=twin))
            del inventory.waiting[capture.id]
        elif (
            held and page and (held.captured, page) != (capture.captured, stream.page_of(vault.layout, held))
        ):
            resent[capture.id] = page  # The ledger may have been lost between the filing and the resend.
        if max(capture.occurred, capture.captured) <= now + CLOCK_SKEW:
            earliest = min(earliest, capture.captured)
        elif item.capture.id not in streamed:
            ahead.append(item)
    if resent:
        with settled(vault, "recording captures that were sent again"):
            ledger.record(
                vault.store, {k: resent[k] for k in resent.keys() - ledger.look_up(vault.store, resent)}
            )
    _bring_back_in_time(vault, ahead, earliest)


def _bring_back_in_time(vault: Vault, ahead: list[Waiting], earliest: datetime) -> None:
    """Redate captures from a clock that ran ahead.

    The file's own time is used where it can be true. Otherwise it goes just before whatever else waits.
    """
    ahead.sort(key=lambda item: (item.capture.occurred, item.capture.captured))
    for number, item in enumerate(ahead):
        saved = entry.modified if (entry := vault.store.stat(item.path)) else 0
        moment = earliest.astimezone(vault.zone) - timedelta(seconds=1, microseconds=len(ahead) - number)
        if 0 < saved <= vault.now().timestamp() + 1:
            moment = datetime.fromtimestamp(saved, vault.zone)
        occurred = min(item.capture.occurred, moment.replace(microsecond=0))
        _rewritten(vault, item, item.capture._replace(occurred=occurred, captured=moment))
    if ahead:
        named = some([f"{item.capture.id} ({item.capture.occurred:%Y-%m-%d %H:%M})" for item in ahead], 3)
        advice = "Each was given the time at which it arrived. Check the clock of the machine that sent it."
        health.report(vault, "clock", f"Captures were dated in the future: {named}. {advice}")
    else:
        health.clear(vault, "clock")


def _rewritten(vault: Vault, item: Waiting, capture: Capture) -> Waiting:
    with suppress(Denied):
        if vault.store.replace(item.path, data := render_capture(capture), expected=item.hash):
            return Waiting(item.path, digest(data), capture)
    return item
