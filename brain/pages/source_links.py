"""How a line cites a source: a link to the section, labelled with the authors and the page."""

from collections.abc import Callable

from ..markdown import wikilink
from ..text.tokens import clip

_TITLE_TOKENS = 10


def surname_of(name: str) -> str:
    """Of `David Blei` or `Blei, David`."""
    return name.partition(",")[0].strip().rpartition(" ")[2]


def source_name(title: str, values: Callable[[str], list[str]]) -> str:
    """`Blei et al. 2003`, as far as the properties that `values` reads allow; else the start of the title."""
    surnames = list(filter(None, map(surname_of, values("authors"))))
    if not surnames:
        return clip(title, _TITLE_TOKENS)
    authors = f"{surnames[0]} et al." if len(surnames) > 2 else " and ".join(surnames)
    return " ".join([authors, *values("year")[:1]])


def source_link(path: str, name: str, heading: str, page: int | None) -> str:
    """`heading` may be a whole `A#B`. What stands under none is cited with a bare `#`, which marks a citation."""
    label, part = f"{name}, p. {page}" if page else name, heading.rpartition("#")[2]
    return wikilink(path, label, part) if part else wikilink(path, label).replace("|", "#|", 1)
