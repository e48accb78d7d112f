"""What is overdue or has failed. `status`, the morning report and every brief show the same list."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from ...schemas.capture import Capture
from ...schemas.errors import NightclerkError
from ..base.ids import short_id
from ..base.messages import some
from ..store import Entry, Store
from ..text.secrets import mask_secrets
from . import trust
from .captures import inbox
from .captures.exchange import is_exchange
from .layout import internal
from .vault import Vault, local_store

Pass = Literal["night", "sleep", "lint"]

OVERDUE_AFTER = timedelta(hours=26)
"""A capture made just after one night waits 24 hours for the next."""
_FOLDER = internal("problems")
_WEEKLY_OWED_AFTER = timedelta(days=8)
_MOST_PROBLEMS = 50


def report(vault: Vault, key: str, message: str) -> None:
    """Show `message`, one line with its next step, until `clear` is called with the same key. Never raises."""
    try:
        vault.store.put(_path(key), _line(message))
    except NightclerkError:
        report_locally(vault.location, key, message)


def report_locally(location: str, key: str, message: str) -> None:
    """Like `report`, but kept on this machine, for when the vault itself is the trouble. Never raises."""
    with suppress(NightclerkError):
        local_store(location, "problems").put(_path(key), _line(message))


def clear(vault: Vault, key: str) -> None:
    """Remove a reported problem. Never raises."""
    for store in _stores(vault):
        with suppress(NightclerkError):
            store.discard(_path(key))


def dismiss_all(vault: Vault) -> None:
    for store in _stores(vault):
        for entry in list(store.walk(_FOLDER)):
            store.discard(entry.path)


def record_good_night(vault: Vault) -> None:
    """Note that a night has ended well, and report the files in the inbox that are not captures."""
    if left := inbox.strays(vault):
        advice = "A capture is readable text of up to 1 MB, with a UTF-8 name; documents go in"
        report(vault, "strays", f"{some(left, 1)} cannot be filed. {advice} {vault.layout.drop}/.")
    else:
        clear(vault, "strays")
    record_success(vault, "night")


def record_success(vault: Vault, name: Pass) -> None:
    """Note that a pass has ended well, so that a missed one shows though Temporal has forgotten it."""
    vault.store.put(internal(f"last-good-{name}"), f"{vault.now().isoformat()}\n".encode())


def last_success(vault: Vault, name: Pass) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat((vault.text(internal(f"last-good-{name}")) or "").strip())


def night_is_owed(vault: Vault) -> bool:
    return _oldest(vault, inbox.entries(vault)) is not None


def weekly_pass_is_owed(vault: Vault, name: Pass) -> bool:
    """Whether a week's run was missed. One that is dated in the future was made by a clock that ran ahead."""
    return (last := last_success(vault, name)) is not None and abs(vault.now() - last) > _WEEKLY_OWED_AFTER


def overdue(vault: Vault, unfiled: Sequence[Entry] | None = None) -> list[str]:
    """One line for each thing that needs attention. Pass `inbox.entries` if you have them."""
    lines = [trust.advice(withheld)] if (withheld := vault.withheld) else []
    unfiled = inbox.entries(vault) if unfiled is None else unfiled
    if since := _oldest(vault, unfiled):
        lines.append(
            f"Filing is overdue: the inbox has held captures since {since:%Y-%m-%d}. "
            "Run `nightclerk route`, and keep `nightclerk up` running for the nights."
        )
    if unsent := inbox.in_outbox(vault):
        lines.append(
            f"{len(unsent)} in this machine's outbox have not reached the store. Run `nightclerk doctor`."
        )
    for store in _stores(vault):
        newest = sorted(store.walk(_FOLDER), key=lambda entry: (-entry.modified, entry.path))[:_MOST_PROBLEMS]
        lines += [
            data.decode("utf-8", "replace").strip() for entry in newest if (data := store.read(entry.path))
        ]
    return lines


def _oldest(vault: Vault, unfiled: Sequence[Entry]) -> datetime | None:
    """When the oldest capture arrived, if that is too long ago. Copying a vault resets its file times."""
    loaded = ((entry, item) for entry in unfiled for item in inbox.waiting(vault, [entry]))
    arrivals = [
        _arrival(item.capture, datetime.fromtimestamp(entry.modified, vault.zone))
        for entry, item in islice(loaded, 3)
    ]
    return min(arrivals) if arrivals and vault.now() - min(arrivals) > OVERDUE_AFTER else None


def _arrival(capture: Capture, saved: datetime) -> datetime:
    """A backfilled conversation enters the inbox only when a night takes it up."""
    is_backfilled = is_exchange(capture) and capture.captured - capture.occurred > OVERDUE_AFTER
    return saved if is_backfilled else min(capture.captured, saved)


def _stores(vault: Vault) -> list[Store]:
    try:
        return [vault.store, local_store(vault.location, "problems")]
    except NightclerkError:
        return [vault.store]


def _path(key: str) -> str:
    return f"{_FOLDER}/{short_id(key)}.txt"


def _line(message: str) -> bytes:
    return mask_secrets(" ".join(message.split()))[:600].encode("utf-8", "replace") + b"\n"
