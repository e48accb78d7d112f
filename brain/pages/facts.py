"""A filed line: words, the citations that they came from, and what has since replaced them.

- The limit is 40 a minute. [[Stream/2026/2026-03-04#^k7f3q2m9xw0a|4 Mar]]
- ~~The limit is 40 a minute.~~ [[…]] (replaced by [[…]])
- The limit is 40 a minute. [[…]] (likely replaced by [[…]])
- [ ] Raise the limit. [[…]] (provisional) 📅 2026-03-09
- Ines lands on Friday at 9. (about [[People/Ines|Ines]]) [[…]] ⏰ 09:00 📅 2026-03-06
"""

import re
from datetime import date
from typing import NamedTuple

from ..text.links import CITATION
from ..text.task_fields import Due, due_of, split_fields
from ..vault.captures.stream import day_of

_LINK = r"\[\[[^\[\]\n]{1,600}\]\]"
_LONGEST_ENDING = 700


class Citation(NamedTuple):
    path: str
    id: str
    day: date | None


class Fact(NamedTuple):
    words: str
    citations: tuple[str, ...]
    """Each a whole link, as written: to a stream block, or to a section of a source or a note."""
    replaced_by: str | None = None
    likely: bool = False
    """The replacement is a guess, so the words are not struck out."""
    marks: tuple[str, ...] = ()
    """Any of "provisional" and "stale"."""
    done: bool | None = None
    """None unless the line is a task."""
    about: tuple[str, ...] = ()
    """Whole links to the person's notes, and the sources, that it names."""
    fields: str = ""
    """Its dates, and whatever else Obsidian Tasks keeps at the end of a line."""

    @property
    def due(self) -> Due | None:
        return due_of(self.fields) if self.fields else None


def block_citations(text: str) -> list[Citation]:
    """Every link to a block in `text`."""
    return [
        Citation(f"{page}.md", block, day_of(f"{page}.md")) for page, block in CITATION.findall(text) if page
    ]


def render_fact(fact: Fact) -> str:
    """One line, without its line end."""
    words = " ".join(fact.words.split())
    parts = ["-" if fact.done is None else "- [x]" if fact.done else "- [ ]"]
    parts += [f"~~{words}~~" if fact.replaced_by and not fact.likely else words]
    parts += [f"(about {', '.join(fact.about)})"] * bool(fact.about) + [*fact.citations]
    if fact.replaced_by:
        parts.append(f"({'likely ' if fact.likely else ''}replaced by {fact.replaced_by})")
    return " ".join(parts + [f"({mark})" for mark in fact.marks] + [fact.fields] * bool(fact.fields))


def parse_fact(line: str) -> Fact | None:
    """The fact on a list line, or None if the line is not a list item that ends in a citation."""
    if not (item := re.match(r"\s*[-*+] +(?:\[([ xX])\] +)?", line)):
        return None
    (rest, fields), marks, citations = split_fields(line[item.end() :].rstrip()), list[str](), list[str]()
    while ending := _ending(r" \((provisional|stale)\)", rest):
        rest = rest[: ending.start()]
        marks.insert(0, ending[1])
    if replaced := _ending(rf" \((likely )?replaced by ({_LINK})\)", rest):
        rest = rest[: replaced.start()]
    while (ending := _ending(rf" ({_LINK})", rest)) and "#" in ending[1]:
        rest = rest[: ending.start()]
        citations.insert(0, ending[1])
    if not citations:
        return None
    about = tuple[str, ...]()
    if rest.endswith("]])") and (ending := _ending(rf" \(about ({_LINK}(?:, {_LINK})*)\)", rest)):
        rest, about = rest[: ending.start()], tuple(re.findall(_LINK, ending[1]))
    likely = bool(replaced and replaced[1])
    words = rest.removeprefix("~~").removesuffix("~~") if replaced and not likely else rest
    done = None if item[1] is None else item[1] != " "
    return Fact(
        words, tuple(citations), replaced[2] if replaced else None, likely, tuple(marks), done, about, fields
    )


def _ending(pattern: str, text: str) -> re.Match[str] | None:
    return re.compile(pattern + "$").search(text, max(0, len(text) - _LONGEST_ENDING))
