"""An open vault: its store, its settings, and its folders on this machine."""

import os
import time
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from ...schemas.errors import NotFound, Unavailable
from ..base.ids import short_id
from ..base.machine import private_folder, state_root
from ..store import FolderStore, Store, open_store
from ..text.encoding import plain_text
from .config import Config, parse_config
from .layout import SETTINGS_FILE, Layout, choose_layout, project_folder

if TYPE_CHECKING:
    from ...schemas.settings import Settings

_REMOTE_SETTINGS_SECONDS = 5


class Vault:
    def __init__(
        self, store: Store, config: Config, *, initialised: bool = True, fault: Unavailable | None = None
    ) -> None:
        self.store = store
        self.config = config
        self.id = config.id
        self.layout = config.layout
        self.zone: tzinfo = config.zone
        self.initialised = initialised
        self.fault = fault
        """Why the store could not be reached when this was opened."""
        self.reachable = fault is None
        self.log_length = 0
        """The log is known to be at least this long. It spares requests, and is never trusted further."""
        self._settings: tuple[float, bytes | None, Settings] | None = None

    @classmethod
    def open(cls, location: str | None = None, *, adopt: bool = False, offline: bool = False) -> "Vault":
        """Open the vault at `location`, else at NIGHTCLERK_VAULT, else the one around the current folder.

        `adopt` also accepts a folder of notes that was never initialised, for reading only.
        `offline` accepts a remote store that is down, with the settings last seen, for the outbox.
        """
        store = open_store(find_location(location))
        try:
            data = store.read(SETTINGS_FILE)
        except Unavailable as error:
            if store.root or not offline:
                raise
            seen = local_store(store.location, "seen").read(SETTINGS_FILE)
            config = parse_config(seen) if seen else Config(short_id(store.location), Layout())
            return cls(store, config, fault=error)
        if data is not None:
            vault = cls(store, parse_config(data))
            if not (location or os.environ.get("NIGHTCLERK_VAULT") or os.path.isdir(vault._state_path)):
                # Its settings can name programs and addresses, and a cloned folder is anyone's.
                raise NotFound(f"The vault at {store.location} is new to this machine. Name it with --vault.")
            if (
                store.root is None
                and (seen := local_store(store.location, "seen")).read(SETTINGS_FILE) != data
            ):
                seen.put(SETTINGS_FILE, data)
            return vault
        if adopt and (names := store.children()):
            return cls(store, Config(short_id(store.location), choose_layout(names)), initialised=False)
        raise not_a_vault(store.location)

    @property
    def location(self) -> str:
        return self.store.location

    @property
    def settings(self) -> "Settings":
        """Validated, and current even in a process that has run for months."""
        from ...schemas.settings import load_settings

        now, known = time.monotonic(), self._settings
        if known and self.store.root is None and now - known[0] < _REMOTE_SETTINGS_SECONDS:
            return known[2]
        data = self.store.read(SETTINGS_FILE)
        if known and known[1] == data:
            settings = known[2]
        else:
            settings = load_settings(parse_config(data).sections if data else {})
        self._settings = (now, data, settings)
        return settings

    @property
    def state(self) -> str:
        """This machine's folder for the index, Temporal's database and the like. A copy gets its own."""
        return private_folder(os.path.join(self.identity, short_id(self.location)))

    @property
    def _state_path(self) -> str:
        return os.path.join(state_root(), self.id, short_id(self.location))

    @property
    def identity(self) -> str:
        """This machine's folder for the home id and the commit lock. It stays when the vault is moved."""
        return private_folder(os.path.join(state_root(), self.id))

    def now(self) -> datetime:
        return datetime.now(self.zone).replace(microsecond=0)

    def projects(self) -> list[str]:
        """The folders below `Projects/`. Each name stands for its project in `Layout.state_page`."""
        return [name for name in self.store.children(self.layout.projects) if project_folder(name) == name]

    def text(self, path: str) -> str | None:
        """A file's text for reading, or None if it is absent. Edits read through a `Draft`."""
        return None if (data := self.store.read(path)) is None else plain_text(data)


def find_location(chosen: str | None) -> str:
    if location := chosen or os.environ.get("NIGHTCLERK_VAULT"):
        return location
    folder = os.getcwd()
    while not os.path.isfile(os.path.join(folder, SETTINGS_FILE)):
        if folder == (folder := os.path.dirname(folder)):
            raise NotFound(
                "No vault was named. Pass --vault PATH or set NIGHTCLERK_VAULT; `nightclerk init PATH` makes one."
            )
    return folder


def not_a_vault(location: str) -> NotFound:
    return NotFound(f"There is no vault at {location}. Check the path, or run `nightclerk init {location}`.")


def local_store(location: str, purpose: str) -> FolderStore:
    """A folder on this machine for the vault at `location`, usable even when that cannot be reached."""
    return FolderStore(private_folder(os.path.join(state_root(), purpose, short_id(location))))
