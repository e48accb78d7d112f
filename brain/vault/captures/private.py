"""Captures for one advisor's eyes. Each is a file in its folder, and never enters the inbox or the stream."""

from ..vault import Vault
from .inbox import Waiting, is_capture_file, waiting


def captures_of(vault: Vault, agent: str | None, most: int | None = None) -> list[Waiting]:
    """An advisor's private captures, the latest first."""
    if not agent or not vault.reachable:
        return []
    files = filter(is_capture_file, vault.store.walk(vault.layout.private_folder(agent)))
    entries = sorted(files, key=lambda entry: -entry.modified)
    return sorted(waiting(vault, entries[:most]), key=lambda item: item.capture.occurred, reverse=True)


def everyones(vault: Vault) -> list[Waiting]:
    return [item for agent in vault.store.children(vault.layout.agents) for item in captures_of(vault, agent)]


def ids_hidden_from(vault: Vault, agent: str | None) -> set[str]:
    """The ids of other advisors' private captures. None is hidden from the person."""
    theirs = everyones(vault) if agent else []
    return {item.capture.id for item in theirs if not vault.layout.readable_by(agent, item.path)}
