"""The change log: numbered entries with no gaps, and an end record for each, found by the change's id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ....schemas.change import LogEntry, Outcome
from ...base.ids import random_id, short_id
from ...store import Entry
from ..layout import internal
from ..vault import Vault
from .packs import Packs

_ENTRY = re.compile(r"/log/\d+/(\d+)\.json$")
_Record = TypeVar("_Record", bound=BaseModel)


def length(vault: Vault) -> int:
    """The last entry's number. That entry is never packed, so a process that knows an earlier one probes on."""

    def is_loose(number: int) -> bool:
        return number > 0 and vault.store.stat(entry_path(number)) is not None

    last, stride = vault.log_length, 1
    while last and is_loose(last + stride):
        last, stride = last + stride, stride * 2
    while stride > 1:
        stride //= 2
        if is_loose(last + stride):
            last += stride
    # Packing goes oldest first, so while this entry is loose none was packed under the probes.
    if not is_loose(last) or packs(vault).holds(entry_path(last + 1)):
        last = max(numbers(vault), default=0)
    vault.log_length = last
    return last


def numbers(vault: Vault) -> set[int]:
    """The number of every entry that is stored."""
    loose = [entry.path for entry in vault.store.walk(internal("log"))]
    return _numbers([*loose, *packs(vault).paths()])


def entry(vault: Vault, number: int) -> LogEntry | None:
    return _read(vault, entry_path(number), LogEntry)


def newest_first(vault: Vault, *, after: int = 0) -> Iterator[LogEntry]:
    """The entries numbered above `after`."""
    return (found for number in range(length(vault), after, -1) if (found := entry(vault, number)))


def append(vault: Vault, new: LogEntry) -> bool:
    """Write an entry into its slot of the log. False if the slot is taken."""
    return vault.store.create(entry_path(new.number), _render(new))


def outcome(vault: Vault, change_id: str) -> Outcome | None:
    """How the change with this id ended, or None if it never began or has yet to end."""
    return _read(vault, _outcome_path(change_id), Outcome)


def record(vault: Vault, ending: Outcome) -> None:
    vault.store.create(_outcome_path(ending.id), _render(ending))


def rewrite(vault: Vault, changed: Sequence[tuple[LogEntry, Outcome]]) -> None:
    """Replace entries of the log and their outcomes.

    Only `forget` changes the past. The entries go last, since they tell a second run what is left.
    """
    packs(vault).replace({_outcome_path(ending.id): _render(ending) for _, ending in changed})
    packs(vault).replace({entry_path(new.number): _render(new) for new, _ in changed})


def packs(vault: Vault) -> Packs:
    return Packs(vault.store, internal("log", "packs"))


def to_pack(vault: Vault, most_loose: int) -> list[Entry]:
    """The end records, and all entries but the last, oldest first, once there are more than `most_loose`."""
    entries = sorted(entry for entry in vault.store.walk(internal("log")) if _numbers([entry.path]))[:-1]
    loose = [*vault.store.walk(internal("outcomes")), *entries]
    return loose if len(loose) > most_loose else []


def era(vault: Vault) -> str | None:
    """A mark of the latest `forget`.

    Changes with each `forget`. A change drafted in an earlier era may carry the forgotten words.
    """
    return vault.text(internal("era"))


def begin_era(vault: Vault) -> None:
    vault.store.put(internal("era"), random_id().encode())


def entry_path(number: int) -> str:
    return internal("log", f"{number // 1000:04}", f"{number:07}.json")


def _numbers(paths: Iterable[str]) -> set[int]:
    return {int(match[1]) for path in paths if (match := _ENTRY.search(path))}


def _outcome_path(change_id: str) -> str:
    name = short_id(change_id)
    return internal("outcomes", name[:1], f"{name}.json")


def _render(model: BaseModel) -> bytes:
    return model.model_dump_json(exclude_defaults=True).encode() + b"\n"


def _read(vault: Vault, path: str, kind: type[_Record]) -> _Record | None:
    """Read a record. One that a sync cut short counts as absent, and stops no change; `doctor --deep` names it."""
    with suppress(ValidationError):
        return None if (data := packs(vault).read(path)) is None else kind.model_validate_json(data)
    return None
