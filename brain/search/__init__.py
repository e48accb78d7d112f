"""The section index and search. Names load on first use, so importing this package is cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...schemas.search import Filters
    from ..index.note_metadata import NoteCard
    from ..index.reader import Section
    from ..models.embedders import Embedder, load_embedder
    from .index import Index, open_index

__all__ = ["Embedder", "Filters", "Index", "NoteCard", "Section", "load_embedder", "open_index"]

_HOMES = {
    "Embedder": "..models.embedders",
    "Filters": "...schemas.search",
    "Index": ".index",
    "NoteCard": "..index.note_metadata",
    "Section": "..index.reader",
    "load_embedder": "..models.embedders",
    "open_index": ".index",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
