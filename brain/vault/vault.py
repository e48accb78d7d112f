"""An open vault: its store, its settings, and its folders on this machine."""

import os
import time
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any

from ...schemas.errors import NightclerkError, NotFound, Unavailable
from ..base.ids import short_id
from ..base.machine import private_folder, state_root
from ..store import FolderStore, Store, open_store
from ..text.encoding import plain_text
from . import trust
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
        self._file: tuple[float, bytes | None, dict[str, Any]] = (time.monotonic(), b"", config.sections)
        self._settings: tuple[dict[str, Any], Settings] | None = None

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
            seen = remembered_settings(store.location)
            config = parse_config(seen) if seen else Config(short_id(store.location), Layout())
            return cls(store, config, fault=error)
        if data is not None:
            vault = cls(store, parse_config(data, store.children))
            if not (location or os.environ.get("NIGHTCLERK_VAULT") or os.path.isdir(vault._state_path)):
                # A cloned folder is anyone's, and captures must not land in it by chance.
                raise NotFound(f"The vault at {store.location} is new to this machine. Name it with --vault.")
            if store.root is None:
                vault.remember_settings(data)
            return vault
        if adopt and (names := store.children()):
            return cls(store, Config(short_id(store.location), choose_layout(names)), initialised=False)
        raise not_a_vault(store.location)

    def remember_settings(self, data: bytes | None = None) -> None:
        """Keep nightclerk.toml on this machine too, for when the store is down or the file is lost."""
        seen, data = local_store(self.location, "seen"), data or self.store.read(SETTINGS_FILE)
        if data and seen.read(SETTINGS_FILE) != data:
            seen.put(SETTINGS_FILE, data)

    def reload(self) -> None:
        """Read the format and the folders' names again, which an upgrade or its undoing changes."""
        if (data := self.store.read(SETTINGS_FILE)) is not None:
            self.config = parse_config(data, self.store.children)
            self.layout = self.config.layout

    @property
    def location(self) -> str:
        return self.store.location

    @property
    def settings(self) -> "Settings":
        """The validated settings, current even in a process that has run for months. What is `withheld` is unset."""
        from ...schemas.settings import load_settings

        tables = self._tables()
        allowed = trust.without(tables, self._withheld(tables))
        if self._settings is None or self._settings[0] != allowed:
            self._settings = (allowed, load_settings(allowed))
        return self._settings[1]

    @property
    def requests(self) -> list[trust.Request]:
        """The guarded settings that nightclerk.toml holds."""
        return trust.requests(self._tables(), self.store.root)

    @property
    def withheld(self) -> list[trust.Request]:
        """The requests that this machine has not agreed to."""
        try:
            return self._withheld(self._tables())
        except NightclerkError:  # Settings that cannot be read are not in use, and `settings` says why.
            return []

    def awaits_agreement(self, feature: str) -> str | None:
        """What to tell the person, if this feature of `trust.GUARDED` must not be used yet."""
        withheld = [request for request in self.withheld if request.feature == feature]
        return trust.advice(withheld) if withheld else None

    def _withheld(self, tables: dict[str, Any]) -> list[trust.Request]:
        return trust.unagreed(trust.requests(tables, self.store.root), self._state_path)

    def _tables(self) -> dict[str, Any]:
        now, (read_at, known, tables) = time.monotonic(), self._file
        if self.store.root is None and now - read_at < _REMOTE_SETTINGS_SECONDS:
            return tables
        if (data := self.store.read(SETTINGS_FILE)) != known:
            tables = parse_config(data).sections if data else {}
        self._file = (now, data, tables)
        return tables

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


def remembered_settings(location: str) -> bytes | None:
    return local_store(location, "seen").read(SETTINGS_FILE)


def not_a_vault(location: str) -> NotFound:
    return NotFound(f"There is no vault at {location}. Check the path, or run `nightclerk init {location}`.")


def local_store(location: str, purpose: str) -> FolderStore:
    """A folder on this machine for the vault at `location`, usable even when that cannot be reached."""
    return FolderStore(private_folder(os.path.join(state_root(), purpose, short_id(location))))
