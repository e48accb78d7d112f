"""Before a night: bring the bookkeeping into line with the vault's files, whatever has happened to them."""

from contextlib import suppress
from datetime import datetime, timedelta

from ....schemas.capture import Capture
from ...base.ids import digest
from ...base.messages import some
from ...store.base import Denied
from .. import health
from ..changes.commit import settled
from ..vault import Vault
from . import copies, inbox, ledger, stream
from .capture_file import render_capture
from .inbox import Waiting
from .intake import CLOCK_SKEW
from .repeats import id_tells, is_same, under_own_id
from .restoring import Census, put_back


def reconcile(vault: Vault) -> None:
    """Afterwards the ledger says what the stream holds, nothing is missing, and an id names one capture."""
    inbox.empty_outbox(vault)
    copies.clear_last(vault)
    census = Census(vault)
    waiting = {item.capture.id for item in inbox.each_waiting(vault)}
    with settled(vault, "checking the ledger against the stream"):
        streamed, filed = _mend_ledger(vault, census, waiting)
    put_back(vault, census, waiting, streamed, filed)
    _mend_inbox(vault, streamed)


def _mend_ledger(vault: Vault, census: Census, waiting: set[str]) -> tuple[dict[str, str], dict[str, str]]:
    filed, streamed = ledger.everything(vault.store), census.streamed()
    live = {name for name, page in filed.items() if page != ledger.FORGOTTEN}
    if live - streamed.keys():
        streamed = census.streamed(anywhere=True)
    if unrecorded := streamed.keys() - filed.keys() - waiting:  # Another night may be at work on newer ones.
        unrecorded -= {item.capture.id for item in inbox.each_waiting(vault)}
    wrong = {name for name in live if streamed.get(name) != filed[name]}
    ledger.correct(vault.store, {name: streamed.get(name) for name in wrong | unrecorded})
    return streamed, filed


def _mend_inbox(vault: Vault, streamed: dict[str, str]) -> None:
    """Give its own id to a capture that shares one, and a possible time to one from a clock that ran ahead."""
    now, pages = vault.now(), stream.Pages(vault)
    paths: dict[str, str] = {}
    earliest, ahead, resent = now, list[Waiting](), {}
    for item in inbox.each_waiting(vault):
        capture = item.capture
        page = streamed.get(capture.id)
        held = pages.capture(page, capture.id) if page else None
        if held is None and capture.id in paths and not id_tells(capture):
            held = inbox.capture_at(vault, paths[capture.id])
        if held and not is_same(capture, held):
            item = _rewritten(vault, item, under_own_id(capture))
        elif (
            held
            and page
            and (held.captured != capture.captured or page != stream.page_of(vault.layout, held))
        ):
            resent[capture.id] = page
        paths.setdefault(item.capture.id, item.path)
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
    """The file's own time is used where it can be true. Otherwise it goes just before whatever else waits."""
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
