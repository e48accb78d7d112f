"""One small interface with conditional writes, as a folder and as S3."""

from ..base import telemetry
from .base import Entry, Store, check_path
from .folder import FolderStore

__all__ = ["Entry", "FolderStore", "Store", "check_path", "open_store"]


def open_store(location: str) -> Store:
    """The store at a folder path or `s3://bucket/prefix`. Opening touches nothing."""
    store = _store_at(location)
    if not telemetry.requested():
        return store
    from .traced import traced

    return traced(store)


def _store_at(location: str) -> Store:
    if location.startswith("s3://"):
        from .s3 import S3Store

        return S3Store(location)
    if "://" in location:
        from ...schemas.errors import BadInput

        raise BadInput(f"{location} is not a kind of vault. Give a folder, or s3://bucket/prefix.")
    return FolderStore(location)
