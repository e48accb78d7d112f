"""The page that lists which captures were corrected, dropped or moved. The stream itself keeps what was said.

Under the heading for each, a line is `- words ([[capture]]) → [[correction]]`. It has words only where a part
of the capture is meant. Words that end in ` …` are how a turn of an exchange opens, and stand for that turn.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...schemas.errors import Unavailable
from ..text.links import CITATION
from .layout import Layout
from .vault import Vault

CORRECTED, DROPPED, MOVED = "Corrected", "Dropped", "Moved"
MOVING = "Move a capture to "
"""How the reason of a move starts. The note's path follows."""
_LINE = re.compile(rf"[-*+] +(.*?) ?\({CITATION.pattern}\)(?: →(?: {CITATION.pattern})?)?\s*")
_FIRST_WORDS = 12
_ONWARDS = " …"


class Mended(NamedTuple):
    how: str
    capture: str
    quote: str
    correction: str | None
    line: int

    def stands_in(self, text: str) -> bool:
        """Whether a passage of its capture holds the words that were mended."""
        return re.search(_pattern(self.quote, _FIRST_WORDS), text) is not None


def page_of(layout: Layout) -> str:
    return f"{layout.archive}/Mended.md"


def render(quote: str, citation: str, correction: str | None) -> str:
    return " ".join(filter(None, ["-", quote, f"({citation})", correction and f"→ {correction}"]))


def opening(turn: str) -> str:
    """What stands for a whole turn. Empty for one so short that any conversation might have it."""
    words = re.findall(r"\w+", turn)[:_FIRST_WORDS]
    return " ".join(words) + _ONWARDS if len("".join(words).encode()) > 12 else ""


def parse(text: str) -> Iterator[Mended]:
    how = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("## "):
            how = line[3:].strip()
        elif how in (CORRECTED, DROPPED, MOVED) and (found := _LINE.fullmatch(line)):
            yield Mended(how, found[3], found[1], found[5], number)


def load(vault: Vault) -> list[Mended]:
    try:
        return list(parse(vault.text(page_of(vault.layout)) or "")) if vault.reachable else []
    except Unavailable:  # A brief or a search is still worth having.
        return []


def withdrawn(vault: Vault) -> list[Mended]:
    """The words that no run is to be given again."""
    return [item for item in load(vault) if item.how != MOVED]


def without_withdrawn(text: str, records: Iterable[Mended]) -> str:
    """`text` with a remark in place of each quoted part."""
    for item in records:
        if re.search(r"\w", item.quote):
            pattern = _pattern(item.quote)
            pattern = rf"(?s)\A\W*{pattern}.*" if item.quote.endswith(_ONWARDS) else pattern
            text = re.sub(pattern, f"[since {item.how.lower()}]", text)
    return text


def _pattern(quote: str, most: int | None = None) -> str:
    return r"\W+".join(re.findall(r"\w+", quote)[:most])
