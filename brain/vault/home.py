"""A vault has one home, and only processes there commit. It is an id in a state folder, not a host name.

The settings name the home, because a clone or a sync may leave the dot folder behind.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...schemas.errors import Conflict, NotHome
from ..base.ids import digest, random_id
from ..base.locks import file_lock
from ..store import FolderStore
from ..text.encoding import decode
from .config import parse_config
from .layout import SETTINGS_FILE, internal
from .vault import Vault, not_a_vault

_FORMAT_1_MARKER = internal("home")
_LINE = re.compile(r"""(?m)^[ \t]*home_machine *= *["']?(\w*)""")
_GITIGNORE = internal(".gitignore")
# Undo images hold the text of notes that git may be told to ignore. A clone needs only the ledger.
_NOT_FOR_GIT = b"*\n!ledger/\n!ledger/*\n"


def machine_id(vault: Vault) -> str:
    """This state folder's id for the vault."""
    folder = FolderStore(vault.identity)
    if (known := folder.read("machine")) is None:
        folder.create("machine", random_id().encode())
        known = folder.read("machine") or b""
    return known.decode().strip()


def is_home(vault: Vault) -> bool:
    """Whether this machine may commit. A vault that names no home is anyone's to claim."""
    return (_named(vault) or _formerly_named(vault)) in ("", machine_id(vault))


def require_home(vault: Vault) -> None:
    """Claim the vault if it has no home; refuse if it has another."""
    if not vault.initialised:
        raise not_a_vault(vault.location)
    _ = vault.state  # Having a state folder marks the vault as one that is used here.
    keep_bookkeeping_from_git(vault)
    if not (named := _named(vault)) and is_home(vault):
        named = _name_this_machine(vault, take=False)
    if named != machine_id(vault):
        raise NotHome(
            "This vault's home is another machine or state folder, and only the home changes notes. "
            "Run this there; or, if that one is gone, run `nightclerk home --take` here."
        )


def keep_bookkeeping_from_git(vault: Vault) -> None:
    if vault.store.root and vault.store.stat(_GITIGNORE) is None:
        vault.store.create(_GITIGNORE, _NOT_FOR_GIT)


def take_home(vault: Vault) -> None:
    """Make this machine the home. The old one, if it wakes, stops before its next write."""
    with vault_lock(vault, "taking the vault's home"):
        _name_this_machine(vault, take=True)


def _named(vault: Vault) -> str:
    return _named_in(vault.text(SETTINGS_FILE) or "")


def _named_in(settings: str) -> str:
    """Find the home's id by a pattern, so that a typo elsewhere in the file does not stop a running `up`."""
    return found[1] if (found := _LINE.search(settings)) else ""


def _formerly_named(vault: Vault) -> str:
    return (vault.text(_FORMAT_1_MARKER) or "").strip()


def _name_this_machine(vault: Vault, *, take: bool) -> str:
    """Returns the home's id, which is another's if that one claimed it first."""
    import tomlkit

    mine = machine_id(vault)
    for _ in range(5):
        if (data := vault.store.read(SETTINGS_FILE)) is None:
            raise not_a_vault(vault.location)
        old = decode(data)
        if (named := _named_in(old.text)) and (named == mine or not take):
            return named
        parse_config(data)  # It explains a file that cannot be edited.
        settings = tomlkit.parse(old.text)
        settings["home_machine"] = tomlkit.item(mine).comment("Set by `nightclerk home --take`.")
        if vault.store.replace(SETTINGS_FILE, old.encode(tomlkit.dumps(settings)), expected=digest(data)):
            vault.store.discard(_FORMAT_1_MARKER)
            return mine
    raise Conflict(f"{SETTINGS_FILE} keeps changing, so the vault's home was not set. Try again.")


@contextmanager
def vault_lock(vault: Vault, purpose: str) -> Iterator[None]:
    """Take the lock that is held around every commit. No model call or embedding belongs inside it."""
    with file_lock(os.path.join(vault.identity, "commit.lock"), purpose):
        yield
