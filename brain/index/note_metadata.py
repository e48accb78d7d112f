"""What the index remembers about a whole note, so that nobody has to read 10,000 files again."""

import json
from datetime import date
from typing import NamedTuple

from ..base.ids import is_our_note
from ..markdown import Heading, Link, Note, Value, stem
from ..markdown.note import values_of
from ..store import Entry
from ..text.links import links_as_words, without_citations
from ..text.periods import day_in
from ..text.tokens import clip, estimate_tokens

_OWN_DATES = ("date", "occurred", "created", "published")
_SUMMARY_TOKENS = 40


class NoteCard(NamedTuple):
    path: str
    version: str
    modified: float
    kind: str
    title: str
    aliases: list[str]
    tags: list[str]
    properties: dict[str, Value]
    summary: str  # the `summary` or `description` property, else the first words
    tokens: int
    block_ids: list[str]
    warnings: list[str]
    day: date | None  # the note's own date: from its properties, else its name or title
    dates: dict[str, date]
    links: list[Link]
    headings: list[Heading]

    def value(self, key: str) -> str | None:
        return next(iter(self.values(key)), None)

    def values(self, key: str) -> list[str]:
        return values_of(self.properties, key)

    @property
    def type(self) -> str | None:
        return self.value("type")

    @property
    def domain(self) -> list[str]:
        return self.values("domain")

    @property
    def owner(self) -> str | None:
        return self.value("owner")

    @property
    def project(self) -> str | None:
        """The project that a note of ours belongs to. A person's own may appear in any, whatever it says."""
        return self.value("project") if is_our_note(self.value("id")) else None

    @property
    def open_when(self) -> str | None:
        return self.value("open_when")

    def to_json(self) -> str:
        return json.dumps(self, default=date.isoformat, separators=(",", ":"))

    @classmethod
    def from_json(cls, stored: str) -> "NoteCard":
        *plain, day, dates, links, headings = json.loads(stored)
        return cls._make(
            [
                *plain,
                day and date.fromisoformat(day),
                {key: date.fromisoformat(value) for key, value in dates.items()},
                list(map(Link._make, links)),
                [Heading(text, level, tuple(path), *lines) for text, level, path, *lines in headings],
            ]
        )


def make_card(note: Note, lines: list[str], entry: Entry, kind: str) -> NoteCard:
    dates = {key.lower(): day for key, day in note.dates.items()}
    stated = next((dates[key] for key in _OWN_DATES if key in dates), None)
    return NoteCard(
        path=note.path,
        version=entry.version,
        modified=entry.modified,
        kind=kind,
        title=note.title,
        aliases=note.aliases,
        tags=note.tags,
        properties=note.properties,
        summary=_summary(note, lines),
        tokens=estimate_tokens(note.text),
        block_ids=list(note.block_ids),
        warnings=note.warnings,
        day=stated or day_in(stem(note.path)) or day_in(note.title) or dates.get("updated"),
        dates=note.dates,
        links=note.links,
        headings=note.headings,
    )


def _summary(note: Note, lines: list[str]) -> str:
    openings = (
        " ".join(lines[block.line - 1 : block.end]).lstrip("-*+> ")
        for block in note.blocks
        if block.kind in ("paragraph", "item", "quote")
    )
    current = (opening for opening in openings if not opening.startswith("~~"))
    text = note.value("summary") or note.value("description") or next(current, "")
    plain = links_as_words(without_citations(text[:1500]))
    return clip(" ".join(plain.split()), _SUMMARY_TOKENS)
