"""The cited lines of a page, and edits that touch one line and no other."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..base.ids import short_id
from ..markdown import bare_lines, line_ending, split_lines
from ..text.fences import mark_fenced
from .facts import Fact, block_citations, parse_fact
from .state_text import subject_of

_CODE_OR_MARKUP = re.compile(r"(``.+?``|`[^`]+`)|(<(?=[!/A-Za-z])(?!https?:)|%%|~~|!(?=\[)|\[\[(?=[^\]]*#))")
_EMBED = re.compile(r" ?!\[\[[^\[\]]+\]\]$")

_fact_on = lru_cache(maxsize=4096)(parse_fact)


class CitedLine(NamedTuple):
    path: str
    number: int
    """From 1."""
    fact: Fact

    @property
    def handle(self) -> str:
        """How a plan names the line. It follows from the words, so a plan for an edited line finds nothing."""
        return short_id(self.path, self.fact.words)[:6]

    @property
    def cited(self) -> list[str]:
        return [citation.id for citation in block_citations(" ".join(self.fact.citations))]

    @property
    def subject(self) -> str:
        return subject_of(self.fact.words)

    @property
    def statement(self) -> str:
        """The words without a state line's subject or an embedded capture."""
        return _EMBED.sub("", self.fact.words.removeprefix(f"**{self.subject}**: "))

    @property
    def is_struck(self) -> bool:
        return bool(self.fact.replaced_by) and not self.fact.likely


def lines_of(path: str, text: str | None) -> list[CitedLine]:
    found = []
    for number, (line, fenced) in enumerate(mark_fenced(bare_lines(text or "")), 1):
        if not fenced and "]]" in line and (fact := _fact_on(line)):
            found.append(CitedLine(path, number, fact))
    return found


def find_line(lines: Sequence[CitedLine], name: str) -> CitedLine | None:
    """Find a line by its handle, or by the capture that it alone cites. Of two, the current one; never a struck one."""
    live = sorted(
        (line for line in lines if not line.is_struck), key=lambda line: bool(line.fact.replaced_by)
    )
    citing = [line for line in live if name in line.cited]
    return next((line for line in live if line.handle == name), citing[0] if len(citing) == 1 else None)


def with_lines(text: str, number: int, new: Sequence[str]) -> str:
    """`text` with `new` in place of one line, at that line's indent."""
    lines, ending = split_lines(text), line_ending(text)
    old = lines[number - 1]
    indent = old[: len(old) - len(old.lstrip(" \t"))]
    return "".join([*lines[: number - 1], *(indent + line + ending for line in new), *lines[number:]])


def as_text(words: str) -> str:
    """Someone's words on one line, where they cannot hide the rest of it or pass for a citation."""
    flat = re.sub(r"^(?:\[[ xX]\](?: |$))+", "", " ".join(words.split())) or "…"
    flat = re.sub(
        r"^(?:```(?=[^`]*$|`+[^`]*$)|#+ |>|\[[xX]\])", r"\\\g<0>", flat
    )  # A fence, heading, quote or tick.
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or "".join(f"\\{mark}" for mark in found[2]), flat)


def with_subject(subject: str, words: str) -> str:
    name = subject.replace("*", "").strip()
    return f"**{as_text(name)[:100]}**: {words}" if name else words
