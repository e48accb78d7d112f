"""A vault has one home, and only processes there commit. It is an id in a state folder, not a host name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...schemas.errors import NotHome
from ..base.ids import digest, random_id
from ..base.locks import file_lock
from ..store import FolderStore
from .layout import internal
from .vault import Vault, not_a_vault

_MARKER = internal("home")


def machine_id(vault: Vault) -> str:
    """This state folder's id for the vault."""
    folder = FolderStore(vault.identity)
    if (known := folder.read("machine")) is None:
        folder.create("machine", random_id().encode())
        known = folder.read("machine") or b""
    return known.decode().strip()


def is_home(vault: Vault) -> bool:
    """A vault that names no home, such as one copied without its dot folder, is anyone's to claim."""
    return (vault.text(_MARKER) or "").strip() in ("", machine_id(vault))


def require_home(vault: Vault) -> None:
    """Claim the vault if it has no home; refuse if it has another."""
    if not vault.initialised:
        raise not_a_vault(vault.location)
    mine, _ = (
        machine_id(vault),
        vault.state,
    )  # Having a state folder marks the vault as one that is used here.
    if not (named := vault.text(_MARKER)):
        claim = f"{mine}\n".encode()
        claimed = vault.store.create(_MARKER, claim) or vault.store.replace(
            _MARKER, claim, expected=digest(b"")
        )
        named = mine if claimed else vault.text(_MARKER)
    if (named or "").strip() != mine:
        raise NotHome(
            "This vault's home is another machine or state folder, and only the home changes notes. "
            "Run this there; or, if that one is gone, run `nightclerk home --take` here."
        )


def take_home(vault: Vault) -> None:
    """Make this machine the home. The old one, if it wakes, stops before its next write."""
    with vault_lock(vault, "taking the vault's home"):
        vault.store.put(_MARKER, f"{machine_id(vault)}\n".encode())


@contextmanager
def vault_lock(vault: Vault, purpose: str) -> Iterator[None]:
    """Held around every commit. No model call or embedding belongs inside it."""
    with file_lock(os.path.join(vault.identity, "commit.lock"), purpose):
        yield
