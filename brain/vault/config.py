"""nightclerk.toml, as far as the standard-library path needs it. `schemas.settings` validates the rest."""

import tomllib
from collections.abc import Callable, Iterable
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

from ...schemas.errors import BadInput
from ..store import check_path
from ..text.encoding import plain_text
from .layout import SETTINGS_FILE, Layout, choose_layout

FORMAT = 2
ADDED_FOLDERS = ("conversations", "projects")
"""Those that a vault of format 1 has no name for."""


class Config(NamedTuple):
    id: str
    layout: Layout
    timezone: str = "UTC"
    sections: dict[str, Any] = {}  # noqa: RUF012 - never changed
    """The features' tables, not yet validated."""
    format: int = FORMAT

    @property
    def zone(self) -> tzinfo:
        if self.timezone in ("UTC", "Etc/UTC"):
            return UTC
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError) as error:
            raise _wrong(
                f"timezone {self.timezone!r} is unknown", "Use a name such as Europe/Paris"
            ) from error


def parse_config(data: bytes, top_level: Callable[[], Iterable[str]] = tuple) -> Config:
    """Read the settings file.

    `top_level` lists the vault, so that a folder which has no name yet takes none that is in use.
    """
    try:
        table = tomllib.loads(plain_text(data))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _wrong(f"it is not valid TOML: {error}", "Correct that line") from error
    version, vault_id = table.pop("format", None), table.pop("id", None)
    table.pop("home_machine", None)  # `home.py` reads it afresh before each commit.
    if type(version) is not int or version < 1:
        raise _wrong("it has no format number", f"Put back the line `format = {FORMAT}`")
    if version > FORMAT:
        raise BadInput(
            f"This vault has format {version}, from a newer nightclerk; this one reads format {FORMAT}. "
            "Upgrade nightclerk. The vault was not touched."
        )
    if not (isinstance(vault_id, str) and vault_id.isascii() and vault_id.isalnum()):
        raise _wrong("its id is missing or damaged", "Put back the `id = ` line, of letters and digits")
    names = table.pop("folders", {})
    if version < FORMAT and isinstance(names, dict):
        free = choose_layout([*top_level(), *(str(name).partition("/")[0] for name in names.values())])
        names = {field: getattr(free, field) for field in ADDED_FOLDERS} | names
    return Config(vault_id, _layout(names), str(table.pop("timezone", "UTC")), table, version)


def _layout(names: Any) -> Layout:
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise _wrong("[folders] must give each name in quotes", 'Write, for example, inbox = "Inbox"')
    if unknown := sorted(names.keys() - set(Layout._fields)):
        raise _wrong(f"[folders] has no setting {unknown[0]}", f"Choose from {', '.join(Layout._fields)}")
    if empty := [field for field, name in names.items() if not name.strip()]:
        raise _wrong(f"the name of {empty[0]} under [folders] is empty", "Give it one, or delete the line")
    layout = Layout(**{field: check_path(name.strip().rstrip("/")) for field, name in names.items()})
    folded = sorted(name.casefold() + "/" for name in layout)
    for name, following in zip(folded, folded[1:], strict=False):  # noqa: RUF007
        if following.startswith(name):
            raise _wrong(f"the folders {name} and {following} overlap", "Give each its own name")
    return layout


def _wrong(cause: str, advice: str) -> BadInput:
    return BadInput(f"Cannot use {SETTINGS_FILE}: {cause}. {advice}.")
