"""Small JSON records under `.nightclerk/`. All are safe to lose, so a damaged one reads as absent."""

import json
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ...schemas.errors import NightclerkError
from .vault import Vault

_Record = TypeVar("_Record", bound=BaseModel)


def load_record(vault: Vault, path: str, kind: type[_Record]) -> _Record | None:
    with suppress(ValidationError):
        return None if (data := vault.store.read(path)) is None else kind.model_validate_json(data)
    with suppress(NightclerkError):  # Make way for a sound one, where the vault can be written.
        vault.store.discard(path)
    return None


def keep_first(vault: Vault, path: str, record: _Record) -> _Record:
    """Store a record unless one is there, and return the stored one. So a retry cannot do things differently."""
    if vault.store.create(path, record.model_dump_json(exclude_defaults=True).encode()):
        return record
    return load_record(vault, path, type(record)) or record


def load_table(vault: Vault, path: str) -> dict[str, Any]:
    try:
        table = json.loads(vault.store.read(path) or b"{}")
    except ValueError:
        return {}
    return table if isinstance(table, dict) else {}


def save_table(vault: Vault, path: str, table: dict[str, Any]) -> None:
    if (data := json.dumps(table, separators=(",", ":")).encode()) != (vault.store.read(path) or b"{}"):
        vault.store.put(path, data)
