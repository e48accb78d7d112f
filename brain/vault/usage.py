"""Deliberate reads, which keep a note awake. Each machine has its own file, so synced folders never clash."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from ...schemas.errors import NightclerkError
from ..base.ids import digest
from .home import machine_id
from .layout import internal
from .vault import Vault

_FOLDER = internal("reads")
_DAYS_KEPT = 20


class Usage(NamedTuple):
    since: date | None
    """When counting began. None if the counts are new or lost."""
    reads: dict[str, list[date]]
    """For each path, the latest days on which it was read, oldest first."""


def record_read(vault: Vault, path: str | None) -> None:
    """Count a read; with None, only start the clock."""
    _update(vault, path, lambda days, today: sorted({*days, today})[-_DAYS_KEPT:])


def forget_today(vault: Vault, path: str) -> None:
    """Take back today's read, so that one after a sleep can be told from one before it."""
    _update(vault, path, lambda days, today: [day for day in days if day != today])


def load_usage(vault: Vault) -> Usage:
    """Every machine's counts together."""
    parts = [_parse(vault.store.read(entry.path)) for entry in vault.store.walk(_FOLDER)]
    reads: dict[str, list[date]] = {}
    for part in parts:
        for path, days in part.reads.items():
            reads[path] = sorted({*reads.get(path, ()), *days})
    return Usage(min((part.since for part in parts if part.since), default=None), reads)


def _update(vault: Vault, path: str | None, change: Callable[[list[date], date], list[date]]) -> None:
    """Change the days on which a note was read. Never raises: a read-only vault can still be read."""
    if not vault.initialised:
        return
    with suppress(NightclerkError):
        own, today = f"{_FOLDER}/{machine_id(vault)}.json", vault.now().date()
        for _ in range(5):
            since, reads = _parse(old := vault.store.read(own))
            if path:
                reads[path] = change(reads.get(path, []), today)
            new = json.dumps({"since": since or today, "reads": reads}, default=str).encode()
            if new == old:
                return
            if (
                vault.store.create(own, new)
                if old is None
                else vault.store.replace(own, new, expected=digest(old))
            ):
                return


def _parse(data: bytes | None) -> Usage:
    try:
        table = json.loads(data or b"")
        reads = {path: [date.fromisoformat(day) for day in days] for path, days in table["reads"].items()}
        return Usage(date.fromisoformat(table["since"]), reads)
    except (ValueError, KeyError, TypeError, AttributeError):
        return Usage(None, {})
