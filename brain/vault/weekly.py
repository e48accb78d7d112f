"""When the weekly passes last ended well, so that a missed one shows though Temporal has forgotten it."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from .layout import internal
from .vault import Vault

Pass = Literal["sleep", "lint"]
_OWED_AFTER = timedelta(days=8)


def record_run(vault: Vault, name: Pass) -> None:
    vault.store.put(internal(f"last-good-{name}"), f"{vault.now().isoformat()}\n".encode())


def last_run(vault: Vault, name: Pass) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat((vault.text(internal(f"last-good-{name}")) or "").strip())


def is_owed(vault: Vault, name: Pass) -> bool:
    """A run that is dated in the future was made by a clock that ran ahead."""
    return (last := last_run(vault, name)) is not None and abs(vault.now() - last) > _OWED_AFTER
