"""This machine: its folders outside any vault, and its cores."""

import os
import sys


def state_root() -> str:
    """The folder with each vault's home id, locks, index, outbox and Temporal database."""
    if chosen := os.environ.get("NIGHTCLERK_STATE"):
        return os.path.abspath(os.path.expanduser(chosen))
    # What platformdirs would say. Importing it would add a fifth to every brief and hook.
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return os.path.join(
        os.environ.get("XDG_STATE_HOME", "").strip() or os.path.expanduser(usual), "nightclerk"
    )


def cache_root() -> str:
    """The folder with downloaded programs and models, shared by all vaults."""
    if chosen := os.environ.get("NIGHTCLERK_CACHE"):
        return os.path.abspath(os.path.expanduser(chosen))
    import platformdirs

    return platformdirs.user_cache_dir("nightclerk")


def private_folder(path: str) -> str:
    """Make `path` if need be. It may hold note text, so only its user can enter."""
    from ...schemas.errors import Unavailable

    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
    except OSError as error:
        raise Unavailable(
            f"Cannot make the folder {path}: {error.strerror}. "
            "Point NIGHTCLERK_STATE and NIGHTCLERK_CACHE at folders that you can write to."
        ) from error
    return path


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
