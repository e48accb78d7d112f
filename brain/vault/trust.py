"""What a vault's files ask of this machine, and what the machine has agreed to. Standard library only.

A vault is cloned, pulled and synced, so a guarded setting counts only once it is agreed to here. The agreement is
kept in the state folder, and lapses when the value changes, or a file in the vault that the value names.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...schemas.environment import overrides
from ..base.ids import short_id
from ..base.machine import private_folder
from ..store import FolderStore

_FILE = "agreed.json"
_KNOWN_EMBEDDERS = ("", "none", "ibm-granite/granite-embedding-107m-multilingual", "xenova/all-minilm-l6-v2")


class Guard(NamedTuple):
    meaning: str
    """Completes "The vault asks to …"."""
    feature: str = ""
    """What waits for the agreement. With none, the default is used meanwhile."""
    harmless: Callable[[Any], bool] = lambda value: not value
    instead: Any = None
    """Stands in until then, where the default will not do."""


GUARDED = {
    "claude.enabled": Guard("send your notes to a model, and spend money", "model"),
    "claude.base_url": Guard("send your notes and ANTHROPIC_API_KEY to this address", "model"),
    "claude.token_budget": Guard(
        "spend more tokens a day than the default",
        harmless=lambda value: isinstance(value, int) and value <= 500_000,
    ),
    "routing.planner": Guard(
        "give your notes to this model",
        "model",
        lambda value: (
            value in ("offline", "claude", "command")
        ),  # The last two need a setting that is guarded.
    ),
    "routing.command": Guard("run this program, and give it your notes", "model"),
    "search.embedder": Guard(
        "load this model, or send your notes and NIGHTCLERK_EMBEDDER_KEY to this address",
        "embedder",
        lambda value: str(value).lower() in _KNOWN_EMBEDDERS,
        instead="none",
    ),
    "search.reranker": Guard(
        "load this model", harmless=lambda value: value == "cross-encoder/ms-marco-MiniLM-L6-v2"
    ),
    "documents.allow_private_addresses": Guard("let `ingest` fetch from this machine and its network"),
    "temporal.program": Guard("run this program as the Temporal server"),
    "temporal.ui_url": Guard("link to this address"),
}
"""Every setting that names a program, an address or a model's files, or that loosens a guard."""


class Request(NamedTuple):
    name: str
    value: str
    """As it is shown: JSON, so that no character of it is hidden."""
    meaning: str
    fingerprint: str
    feature: str = ""


def requests(tables: dict[str, Any], root: str | None) -> list[Request]:
    """What these tables of nightclerk.toml ask for, less whatever the environment overrides."""
    found = []
    for name, guard in GUARDED.items():
        table, key = name.split(".")
        given = tables.get(table)
        if isinstance(given, dict) and key in given and not guard.harmless(given[key]):
            shown = json.dumps(given[key], default=str)
            if key not in overrides(table):
                fingerprint = short_id(shown, *named_files(given[key], root))
                found.append(Request(name, shown, guard.meaning, fingerprint, guard.feature))
    return found


def named_files(value: Any, root: str | None) -> Iterator[str]:
    """The hash of each file in the vault that a command or a path names, since a pull can change those too."""
    if root is None:
        return
    import hashlib

    words = [str(word) for word in value] if isinstance(value, list) else [str(value)]
    for word in list(words):
        with suppress(ValueError):
            words += shlex.split(word)
        words += re.split(r"""[\s=;&|<>()"']+""", word)
    inside = os.path.join(os.path.realpath(root), "")
    for word in dict.fromkeys(words):
        with suppress(OSError, ValueError):
            path = os.path.join(inside, os.path.expanduser(os.path.expandvars(word)))
            folder = os.path.join(os.path.realpath(os.path.dirname(path)), "")
            if os.path.isfile(path) and (
                folder.startswith(inside) or os.path.realpath(path).startswith(inside)
            ):
                with open(path, "rb") as file:
                    yield hashlib.file_digest(file, "sha256").hexdigest()


def unagreed(asked: Sequence[Request], state: str) -> list[Request]:
    agreed = _agreed(state) if asked else {}
    return [request for request in asked if agreed.get(request.name) != request.fingerprint]


def agree(asked: Iterable[Request], state: str) -> None:
    agreed = _agreed(state) | {request.name: request.fingerprint for request in asked}
    FolderStore(private_folder(state)).put(_FILE, json.dumps(agreed).encode())


def revoke(state: str) -> None:
    FolderStore(state).discard(_FILE)


def without(tables: dict[str, Any], withheld: Iterable[Request]) -> dict[str, Any]:
    """The tables without the withheld settings."""
    tables = dict(tables)
    for request in withheld:
        table, key = request.name.split(".")
        tables[table] = {name: value for name, value in tables[table].items() if name != key}
        if (instead := GUARDED[request.name].instead) is not None:
            tables[table][key] = instead
    return tables


def advice(withheld: Sequence[Request]) -> str:
    """The line that says what waits for agreement.

    It gives no value, because a vault's author chose those and this line goes into briefs.
    """
    names = ", ".join(request.name for request in withheld)
    waits = ", and captures wait" if any(request.feature == "model" for request in withheld) else ""
    return (
        f"This machine has not agreed to the vault's {names}, so that is not in use{waits}. "
        "Its owner can read what is asked with `nightclerk trust`, and agree with `nightclerk trust --agree`."
    )


def _agreed(state: str) -> dict[str, str]:
    with suppress(OSError, ValueError), open(os.path.join(state, _FILE), "rb") as file:
        return dict(json.load(file))
    return {}
