"""The [agents] table for the standard-library path. `doctor` reports a value that is passed over here."""

from contextlib import suppress
from typing import Any, NamedTuple

from ...schemas.environment import overrides
from ...schemas.errors import NightclerkError
from . import Vault
from .config import parse_config
from .layout import SETTINGS_FILE


class Options(NamedTuple):
    pinned: list[str]
    ignore_projects: list[str]
    git_commit: bool


def agent_options(vault: Vault) -> Options:
    """Read the table as the file has it now, even in a process that opened the vault months ago."""
    table = vault.config.sections.get("agents")
    with suppress(NightclerkError):
        if vault.reachable and (data := vault.store.read(SETTINGS_FILE)):
            table = parse_config(data).sections.get("agents")
    table = (table if isinstance(table, dict) else {}) | overrides("agents")
    pinned, ignored, commit = map(table.get, Options._fields)
    return Options(
        _names(pinned), _names(ignored), str(commit).lower() in ("true", "t", "1", "yes", "y", "on")
    )


def _names(value: Any) -> list[str]:
    value = [value] if isinstance(value, str) else value
    return [item for item in value if isinstance(item, str) and item] if isinstance(value, list) else []
