"""The notes that a person wrote, and the sources that they keep, found again by name in what they say."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ...base.ids import is_our_note
from ...index.note_metadata import NoteCard
from ...markdown import stem
from ...pages.source_links import surname_of
from ...text.links import WIKILINK, link_parts
from ...text.stop_words import GERMAN_STOP_WORDS, STOP_WORDS
from ...text.terms import fold

REMARKS = "Remarks"
"""The note of a domain that takes what is said about such a subject, so that it gets no second page."""
MOST_LINKS = 3
_LONGEST_NAME = 12
_LONGEST_REMARK = 600
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
Name = tuple[str, ...]


class Subjects:
    def __init__(self, cards: Callable[[], Iterable[NoteCard]], is_hidden: Callable[[str], bool]) -> None:
        """The path of a note that `is_hidden` must not be written on a shared page."""
        self._cards, self.is_hidden = cards, is_hidden

    def note_called(self, title: str) -> str | None:
        return next(iter(self._paths.get(_name(title), ())), None)

    def named_in(self, text: str, *, exactly: bool = False) -> list[str]:
        """Paths, in the order of the text. With `exactly`, a name of one word needs its capital."""
        words, found, at = _WORD.findall(fold(text[:_LONGEST_REMARK])), list[str](), 0
        lowered = tuple(word.casefold() for word in words)
        while at < len(words):
            sizes = range(min(_LONGEST_NAME, len(words) - at), 0, -1)
            size = next((size for size in sizes if lowered[at : at + size] in self._paths), 0)
            if size and (size > 1 or not exactly or not words[at].islower()):
                paths = self._paths[lowered[at : at + size]]
                found += paths if len(paths) == 1 else ()  # Of two notes with one name, neither is guessed.
            at += size or 1
        return list(dict.fromkeys(found))

    def to_link(self, text: str, *, exactly: bool) -> tuple[str, ...]:
        """Those that the text names but does not link to."""
        linked = {self.note_called(stem(link_parts(link[2])[0])) for link in WIKILINK.finditer(text)}
        paths = (path for path in self.named_in(text, exactly=exactly) if path not in linked)
        return tuple(path for path in paths if not (re.search(r"[#|^\[\]]", path) or self.is_hidden(path)))[
            :MOST_LINKS
        ]

    @cached_property
    def _paths(self) -> dict[Name, list[str]]:
        """A person's note outranks a source of the same name."""
        paths: dict[str, dict[Name, list[str]]] = {"source": {}, "note": {}}
        for card in self._cards():
            if card.kind == "source" or not is_our_note(card.value("id")):
                for name in filter(_tells, set(map(_name, _names_of(card)))):
                    paths[card.kind].setdefault(name, []).append(card.path)
        return paths["source"] | paths["note"]


def _names_of(card: NoteCard) -> Iterator[str]:
    yield from (stem(card.path), *card.aliases)
    if card.kind == "source" or stem(card.path).casefold() in ("index", "readme") or card.value("title"):
        yield card.title
    if card.kind == "source" and (authors := card.value("authors") or card.value("author")):
        surname = surname_of(re.split(r";| and ", authors)[0])
        year = card.value("year") or "paper"
        yield from (f"{surname} {ending}" for ending in (year, "et al", f"et al {year}", "paper", "s paper"))


def _name(title: str) -> Name:
    return tuple(word.casefold() for word in _WORD.findall(fold(title)))


def _tells(name: Name) -> bool:
    """Not a date, a small word or a single letter."""
    words = [
        word
        for word in name
        if not word.isdigit() and word not in STOP_WORDS and word not in GERMAN_STOP_WORDS
    ]
    return sum(len(word.encode()) for word in words) > (3 if words and len(words[0]) == 1 else 2)
