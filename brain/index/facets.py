"""Facets are terms that no query can spell. Filters and look-ups by id use the keyword index through them."""

import unicodedata
from typing import Literal

Facet = Literal[
    "kind",
    "type",
    "domain",
    "tag",
    "by",
    "project",
    "name",
    "id",
    "cites",
    "replaces",
    "continues",
    "conversation",
    "within",
    "is",
    "folder",
    "mentions",
    "facts",
]

MARK = "\x01"
FILTERED: tuple[Facet, ...] = ("kind", "domain", "type", "tag", "by", "project")
_LABELS = tuple(f"{MARK}{name}:" for name in (*FILTERED, "within", "is", "folder"))


def facet(name: Facet, value: str) -> str:
    return f"{MARK}{name}:{unicodedata.normalize('NFC', value).casefold()[:200]}"


def is_label(term: str) -> bool:
    """Whether it is a facet to filter by. The others each lead to a few rows."""
    return term.startswith(_LABELS)


def tag_facets(tag: str) -> list[str]:
    """`travel/rail` is also found under `travel`."""
    levels = tag.lstrip("#").split("/", 8)
    return [facet("tag", "/".join(levels[: depth + 1])) for depth in range(len(levels))]


FIGURE = facet("is", "figure")
RECORD = facet("is", "record")  # says what once happened or was, so it ranks a little below the rest
OURS = facet("is", "ours")
CONFINED = facet("is", "confined")  # seen in no project but the one that its `within` facet names
FRAGMENT = facet("is", "fragment")
REWIND = facet("is", "rewind")  # an exchange that takes an earlier one back
UNLISTED = facet("is", "unlisted")  # a result only where its kind or folder is asked for
OPENS = facet("is", "first")  # the row that has its note's card
BOARD = facet("is", "board")  # a page that only one agent is shown
WARNED = facet("is", "warned")  # its card has warnings
