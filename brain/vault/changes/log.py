"""The change log: numbered entries with no gaps, and an end record for each, found by the change's id."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ....schemas.change import LogEntry, Outcome
from ....schemas.errors import Conflict
from ...base.ids import random_id, short_id
from ..layout import internal
from ..vault import Vault

_Record = TypeVar("_Record", bound=BaseModel)


def length(vault: Vault) -> int:
    """The last entry's number, found by probing: listing years of log would be slow on S3."""

    def exists(number: int) -> bool:
        return number == 0 or vault.store.stat(entry_path(number)) is not None

    low, stride = vault.log_length, 1
    if not exists(low):
        low = 0
    while exists(low + stride):
        low, stride = low + stride, stride * 2
    while stride > 1:
        stride //= 2
        if exists(low + stride):
            low += stride
    vault.log_length = low
    return low


def entry(vault: Vault, number: int) -> LogEntry | None:
    return _read(vault, entry_path(number), LogEntry)


def newest_first(vault: Vault, *, after: int = 0) -> Iterator[LogEntry]:
    """The entries numbered above `after`."""
    return (found for number in range(length(vault), after, -1) if (found := entry(vault, number)))


def append(vault: Vault, new: LogEntry) -> bool:
    """False if the slot is taken."""
    return vault.store.create(entry_path(new.number), _render(new))


def outcome(vault: Vault, change_id: str) -> Outcome | None:
    """How the change with this id ended, or None if it never began or has yet to end."""
    return _read(vault, _outcome_path(change_id), Outcome)


def record(vault: Vault, ending: Outcome) -> None:
    vault.store.create(_outcome_path(ending.id), _render(ending))


def rewrite(vault: Vault, new: LogEntry, ending: Outcome) -> None:
    """Only `forget` changes the past."""
    vault.store.put(_outcome_path(ending.id), _render(ending))
    vault.store.put(entry_path(new.number), _render(new))


def era(vault: Vault) -> str | None:
    """Changes with each `forget`. A change drafted in an earlier era may carry the forgotten words."""
    return vault.text(internal("era"))


def begin_era(vault: Vault) -> None:
    vault.store.put(internal("era"), random_id().encode())


def entry_path(number: int) -> str:
    return internal("log", f"{number // 1000:04}", f"{number:07}.json")


def _outcome_path(change_id: str) -> str:
    name = short_id(change_id)
    return internal("outcomes", name[:1], f"{name}.json")


def _render(model: BaseModel) -> bytes:
    return model.model_dump_json(exclude_defaults=True).encode() + b"\n"


def _read(vault: Vault, path: str, kind: type[_Record]) -> _Record | None:
    if (data := vault.store.read(path)) is None:
        return None
    try:
        return kind.model_validate_json(data)
    except ValidationError as error:
        raise Conflict(f"The log file {path} is damaged. Restore it from a backup of the vault.") from error
