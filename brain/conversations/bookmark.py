"""How far a conversation has been read. It holds offsets and checksums, never words."""

import json
import os
import time
from typing import Any, BinaryIO

from ..base.ids import digest, short_id
from ..vault import Vault
from ..vault.vault import local_store

_KEPT_SECONDS = 30 * 86400


class Bookmark:
    """A conversation's place in its transcript. If it is lost, the transcript is only read again."""

    def __init__(self, vault: Vault, conversation: str) -> None:
        self._shelf = local_store(vault.location, "conversations")
        self._name = f"{short_id(vault.id, conversation)}.json"  # A new vault at this path starts afresh.
        self.lock = os.path.join(self._shelf.location, f"{conversation}.lock")
        self.run = self.seal = self.latest = ""
        self.offset = 0
        self.caught_up = False
        """Whether a reading has reached the end, so that all later rows are new ones."""
        self.early = ""
        """The checksum of a reply that was stored before the transcript had it."""
        self.muted = ""
        """What is not to be kept: the "exchange", the "conversation", or nothing."""
        self.prompts: list[list[str]] = []
        self.private: list[list[int]] = []
        """Checksums of the private words of each exchange that had some, and last of the current one."""
        self.chain: list[Any] = []

    def load(self) -> None:
        try:
            saved = dict(json.loads(self._shelf.read(self._name) or b"{}"))
        except (ValueError, TypeError):
            return
        if {name: type(value) for name, value in saved.items()} == {
            name: type(value) for name, value in self._fields().items()
        }:
            vars(self).update(saved)

    def save(self) -> None:
        if (data := json.dumps(self._fields()).encode()) != self._shelf.read(self._name):
            self._shelf.put(self._name, data)

    def seek(self, file: BinaryIO) -> None:
        """Go to the first row that has not been read, or to the start of a file that is no longer the same."""
        if self.offset and _seal(file, self.offset) != self.seal:
            self.offset, self.prompts, self.muted, self.caught_up = 0, [], "", False
        file.seek(self.offset)

    def advance(self, file: BinaryIO, offset: int) -> None:
        self.offset, self.seal = offset, _seal(file, offset)

    def is_first(self, caller: str) -> bool:
        """Of several hooks that a client runs for one conversation, only the first to ask is told yes."""
        self._shelf.create(marker := f"{self._name}.first", caller.encode())
        return self._shelf.read(marker) == caller.encode()

    def owe_brief(self) -> None:
        self._shelf.put(f"{self._name}.brief", b"owed")

    def take_owed_brief(self) -> bool:
        """Whether one is owed. After this it no longer is."""
        if owed := bool(self._shelf.read(marker := f"{self._name}.brief")):
            self._shelf.discard(marker)
        return owed

    def drop_old_ones(self) -> None:
        for entry in list(self._shelf.walk()):
            if time.time() - entry.modified > _KEPT_SECONDS:
                self._shelf.discard(entry.path)

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_" and name != "lock"}


def _seal(file: BinaryIO, offset: int) -> str:
    """Tells whether the file is still the one that was read up to `offset`, and leaves it there."""
    file.seek(max(0, offset - 4096))
    return digest(file.read(min(offset, 4096)))
