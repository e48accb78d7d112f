"""Whether `up` is running for a vault on this machine, and where it listens. Standard library only."""

import json
import os
import stat

from ...brain.base.ids import short_id
from ...brain.base.locks import is_held
from ...brain.base.machine import private_folder
from ...brain.store import FolderStore
from ...brain.vault import Vault
from ...schemas.errors import Unavailable

_FILE = "up.json"
_LONGEST_SOCKET_PATH = 100


def lock_path(vault: Vault) -> str:
    return os.path.join(vault.state, "up.lock")


def addresses(vault: Vault) -> dict[str, str | None] | None:
    """What `up` printed when it became ready, or None if it is not running."""
    data = FolderStore(vault.state).read(_FILE) if is_held(lock_path(vault)) else None
    return json.loads(data) if data else None


def announce(vault: Vault, where: dict[str, str | None] | None) -> None:
    if where is None:
        FolderStore(vault.state).discard(_FILE)
    else:
        FolderStore(vault.state).put(_FILE, json.dumps(where).encode())


def cluster_configured() -> bool:
    """Whether the user has pointed us at a Temporal of their own."""
    return bool(os.environ.get("TEMPORAL_ADDRESS") or os.environ.get("TEMPORAL_PROFILE"))


def socket_path(vault: Vault) -> str:
    """Where the socket of `up` is.

    In a folder that only this user can enter. The system limits the length of a socket's path.
    """
    path = os.path.join(vault.state, "up.sock")
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    status = os.lstat(folder := private_folder(f"/tmp/nightclerk-{os.getuid()}"))
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o077:
        raise Unavailable(f"{folder} is not private to you. Remove it, or set a shorter NIGHTCLERK_STATE.")
    return os.path.join(folder, f"{short_id(path)}.sock")
