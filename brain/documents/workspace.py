"""What the store holds for a document while it is read, under `.nightclerk/documents/`.

    <hash>/upload, <hash>/linked/…     the bytes, until they are in the source's folder, and pictures beside them
    <hash>/record.json                 where the note is, and whether the latest edition is finished
    <hash>/<edition>/…                 results of activities, deleted when the edition is finished
    known.json                         the documents by origin, title and DOI
    owed/<hash>.json                   work that `up` takes up again

All of it is safe to lose: the document is then read again.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from ...schemas.documents import Submission
from ...schemas.errors import NotFound
from ..base.ids import digest, short_id
from ..store import FolderStore
from ..vault import Vault
from ..vault.layout import internal
from ..vault.records import load_record

Model = TypeVar("Model", bound=BaseModel)

OWED = internal("documents", "owed")
_LOCAL_COPY_SECONDS = 24 * 3600


class Record(BaseModel):
    edition: str
    finished: bool = False
    requests: list[str] = []
    """The latest runs that were admitted, so that a late repeat of one starts nothing."""
    note: str | None = None
    original: str | None = None
    copy_of: str | None = None
    """The id of the note, if the document is another form of a paper that was a source already."""
    warnings: list[str] = []


class Owed(BaseModel):
    submission: Submission
    not_before: float = 0


@dataclass(frozen=True)
class Workspace:
    vault: Vault
    hash: str

    @classmethod
    def holding(cls, vault: Vault, data: bytes) -> "Workspace":
        """Put a document's bytes where any worker can reach them."""
        workspace = cls(vault, digest(data))
        if vault.store.stat(workspace.path("upload")) is None:
            vault.store.create(workspace.path("upload"), data)
        return workspace

    def path(self, *parts: str) -> str:
        return internal("documents", self.hash, *parts)

    def linked_path(self, relative: str) -> str:
        return self.path("linked", short_id(relative))

    def load(self, kind: type[Model], *parts: str) -> Model | None:
        return load_record(self.vault, self.path(*parts), kind)

    def save(self, value: BaseModel, *parts: str) -> None:
        """The first result wins, so a late attempt changes nothing."""
        self.vault.store.create(self.path(*parts), value.model_dump_json().encode())

    @property
    def record(self) -> Record | None:
        return self.load(Record, "record.json")

    def update(self, record: Record) -> None:
        self.vault.store.put(self.path("record.json"), record.model_dump_json().encode())

    def is_open(self, edition: str) -> bool:
        return (record := self.record) is not None and record.edition == edition and not record.finished

    def original(self) -> bytes:
        for path in self._homes():
            if (data := self.vault.store.read(path)) is not None and digest(data) == self.hash:
                return data
        raise NotFound("Its bytes are no longer in the vault.")

    def original_on_disk(self) -> str:
        """A file for a reader process to open: in a folder vault the stored one, else a copy on this machine."""
        store = self.vault.store
        if store.root and store.stat(self.path("upload")):
            return os.path.join(store.root, self.path("upload"))
        copies = self._copies()
        if copies.stat(self.hash) is None:
            for entry in list(copies.walk()):
                if entry.modified < time.time() - _LOCAL_COPY_SECONDS:
                    copies.discard(entry.path)
            copies.create(self.hash, self.original())
        return os.path.join(copies.location, self.hash)

    @property
    def is_owed(self) -> bool:
        return self.vault.store.stat(f"{OWED}/{self.hash}.json") is not None

    def owe(self, submission: Submission, *, not_before: float = 0) -> None:
        owed = Owed(
            submission=submission.model_copy(update={"again": False, "resumed": True}), not_before=not_before
        )
        self.vault.store.put(f"{OWED}/{self.hash}.json", owed.model_dump_json().encode())

    def settle(self) -> None:
        self.vault.store.discard(f"{OWED}/{self.hash}.json")

    def clear(self, edition: str) -> None:
        """Delete the upload and the edition's results."""
        self.vault.store.discard_folder(self.path(edition))
        self.vault.store.discard(self.path("upload"))
        self._copies().discard(self.hash)

    def _homes(self) -> Iterator[str]:
        yield self.path("upload")
        if (record := self.record) and record.original:
            yield record.original

    def _copies(self) -> FolderStore:
        os.makedirs(folder := os.path.join(self.vault.state, "documents"), exist_ok=True)
        return FolderStore(folder)


def owed_now(vault: Vault) -> list[Submission]:
    found = (load_record(vault, entry.path, Owed) for entry in vault.store.walk(OWED))
    return [owed.submission for owed in found if owed and owed.not_before <= time.time()]
