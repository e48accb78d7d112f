"""The contract that every store keeps."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple, Protocol

from ...schemas.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from _typeshed import SupportsRead

INTERNAL = ".nightclerk"
MAX_NAME_BYTES = 255


class Denied(Unavailable):
    """This path cannot be written until a person mends its permissions. Others may be fine."""


class Entry(NamedTuple):
    path: str
    size: int
    modified: float
    """Seconds since the epoch."""
    version: str
    """Differs whenever the content does. Compare it only with one from the same store."""


class Attributes(NamedTuple):
    kind: Literal["file", "folder", "link", "other"]
    mode: int | None
    modified: float
    leads_to: str = ""
    """A link's target. One inside the vault is relative, so that a copy does not lead back to its source."""


class Store(Protocol):
    """Files by relative, `/`-separated path.

    A write is durable when it returns, and readers see all of it or none. A path that leaves the store
    raises `BadInput`. A fault raises `Unavailable`, and is never reported as a missing file.
    """

    location: str
    root: str | None
    """The folder on this machine, for watching. None for a remote store."""

    def prepare(self, folders: Iterable[str] = ()) -> None:
        """Make the store ready for use, with these empty folders where it has folders. Only adds."""
        ...

    def read(self, path: str) -> bytes | None:
        """The content, or None if there is no such file."""
        ...

    def stat(self, path: str) -> Entry | None: ...

    def open(self, path: str) -> AbstractContextManager[BinaryIO | None]:
        """Like `read`, for a file of any size."""
        ...

    def walk(
        self, folder: str = "", *, hidden: bool = False, skipped: dict[str, str] | None = None
    ) -> Iterator[Entry]:
        """Every file below `folder`, in no order. Names below it that start with a dot need `hidden`.

        `skipped` is given the reason for each link that leaves the vault and each folder that cannot be entered.
        """
        ...

    def children(self, folder: str = "") -> list[str]:
        """The sorted names of the files and folders directly in `folder`."""
        ...

    def create(self, path: str, data: bytes) -> bool:
        """Write only if `path` is absent. Of several racing callers, exactly one gets True."""
        ...

    def replace(self, path: str, data: bytes, *, expected: str) -> bool:
        """Write only if the content has the hash `expected`. A racing hand edit is never destroyed."""
        ...

    def remove(self, path: str, *, expected: str) -> bool:
        """Delete only if the content has the hash `expected`. A racing hand edit is never destroyed."""
        ...

    def put(self, path: str, data: bytes) -> None:
        """Write whatever is there. Only for our own bookkeeping, which no person edits."""
        ...

    def put_stream(self, path: str, file: "SupportsRead[bytes]") -> None:
        """Like `put`, for a file of any size. Only for filling a new vault."""
        ...

    def attributes(self) -> dict[str, Attributes]:
        """Of every file, folder and link."""
        ...

    def set_attributes(self, attributes: Mapping[str, Attributes]) -> None:
        """Give a new vault's files these dates and modes, and make what links and folders the store can hold."""
        ...

    def discard(self, path: str) -> None:
        """Delete whatever is there, with its old versions. Only for our own bookkeeping."""
        ...

    def discard_folder(self, folder: str) -> None:
        """Delete a folder of our own bookkeeping, with all that is in it."""
        ...

    def expire_versions(self, folder: str, before: float = math.inf) -> None:
        """Delete for good what the store keeps of the files below `folder` that went before that time."""
        ...

    def rescue(self, folder: str) -> list[str]:
        """Move hand edits that `replace` or `remove` displaced into `folder`, and return their paths."""
        ...

    def old_versions(self) -> Iterator[tuple[str, str]]:
        """The (path, version) of everything that the store still holds beside its current files."""
        ...

    def read_version(self, path: str, version: str) -> bytes | None: ...

    def drop_version(self, path: str, version: str) -> None: ...


def check_path(path: str) -> str:
    """Refuse anything but a plain relative path."""
    parts = path.split("/")
    if "\0" in path or any(part in ("", ".", "..") for part in parts):
        raise BadInput(f"{path!r} is not a path inside the vault. Give one such as Notes/Billing.md.")
    if any(len(part.encode("utf-8", "replace")) > MAX_NAME_BYTES for part in parts) or len(path) > 900:
        raise BadInput(f"{path[:60]!r}… is too long for a file name. Choose a shorter one.")
    return path
