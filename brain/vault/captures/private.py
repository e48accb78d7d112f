"""Captures for one advisor's eyes. Each is a file in its folder, and never enters the inbox or the stream."""

from ....schemas.capture import Capture
from ..vault import Vault
from .inbox import Waiting, is_capture_file, waiting


def captures_of(vault: Vault, agent: str | None, most: int | None = None) -> list[Waiting]:
    """The latest first."""
    if not agent or not vault.reachable:
        return []
    files = filter(is_capture_file, vault.store.walk(vault.layout.private_folder(agent)))
    entries = sorted(files, key=lambda entry: -entry.modified)
    return sorted(waiting(vault, entries[:most]), key=lambda item: item.capture.occurred, reverse=True)


def all_captures(vault: Vault) -> list[Capture]:
    """Of every advisor, for `forget`."""
    return [
        item.capture
        for agent in vault.store.children(vault.layout.agents)
        for item in captures_of(vault, agent)
    ]
