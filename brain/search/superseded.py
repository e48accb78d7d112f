"""Turns ranked rows into places: a fact and its own capture share one, and a changed fact comes new value first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from ..index.corpus import Corpus
from ..index.facets import Facet, facet
from ..index.passages import Passage
from ..index.rows import words_of
from ..text.overlap import is_rival, overlap, same_words
from ..vault.captures.stream import day_of

_RIVALS = 8  # how far down the list a newer statement is looked for
_STATEMENT_CHARACTERS = 400
_MAX_CHAIN = 50


@dataclass
class Place:
    row: int
    passage: Passage
    score: float
    held: frozenset[int] = frozenset()  # which of the query's keywords it has, by position
    replaced_by: str | None = None
    likely: bool = False
    remarks: list[str] = field(default_factory=list)


class Arranger:
    def __init__(self, corpus: Corpus, allowed: np.ndarray, readable: np.ndarray, as_of: date | None) -> None:
        self.corpus = corpus
        self.allowed = allowed
        self.readable = readable
        self.as_of = as_of

    def distinct(self, ranked: Sequence[tuple[int, float, frozenset[int]]]) -> Iterator[Place]:
        """One place for each thing said, at the rank of its best form. The filed form is the one shown."""
        held_by_row = {row: held for row, _, held in ranked}
        shown: dict[str, list[Place]] = {}
        for row, score, held in ranked:
            place = Place(row, self.corpus.passage(row), score, held)
            if place.passage.role == "capture":
                filed = (
                    r for r in self._rows("cites", place.passage.ids[0]) if held_by_row.get(r, set()) >= held
                )
                if (fact := next((r for r in filed if r in held_by_row), None)) is not None:
                    place = Place(fact, self.corpus.passage(fact), score, held_by_row[fact])
            names = place.passage.ids or self._memory(place.row)
            if not any(_repeats(place, other) for name in names for other in shown.get(name, ())):
                for name in names:
                    shown.setdefault(name, []).append(place)
                yield place

    def current_first(self, places: Iterator[Place]) -> Iterator[Place]:
        """Put whatever replaced a fact just above it, whether or not that matched the query."""
        done: list[Place] = []
        ids: set[str] = set()
        rows: set[int] = set()
        for place in places:
            chain = self._chain(place)
            if self.as_of and len(chain) > 1:
                chain = chain[-1:] if not chain[0].likely else chain
            for link in reversed(chain):
                earlier = done if ids.intersection(link.passage.ids) else ()
                if (
                    link.row not in rows
                    and self.allowed[link.row]
                    and not any(_repeats(link, o) for o in earlier)
                ):
                    done.append(link)
                    ids.update(link.passage.ids)
                    rows.add(link.row)
                    yield link

    def _chain(self, place: Place) -> list[Place]:
        """The place, what replaced it, what replaced that, and so on, as far as `as_of`."""
        chain = [place]
        while len(chain) < _MAX_CHAIN and (found := self._replacement(chain[-1])):
            address, likely, row = found
            day = day_of(address.partition("#")[0]) if row is None else self.corpus.passage(row).day
            if any(link.row == row for link in chain):
                break
            chain[-1].replaced_by, chain[-1].likely = address, likely
            if self.as_of and day and day > self.as_of:
                chain[-1].remarks.append(f"held on {self.as_of}")
                break
            if row is None:
                break
            chain.append(
                Place(row, self.corpus.passage(row), place.score, remarks=["replaces a fact that matched"])
            )
        return chain

    def _replacement(self, place: Place) -> tuple[str, bool, int | None] | None:
        """The address of what replaced it, whether that is a guess, and its row if it is in the index."""
        passage = place.passage
        if passage.role == "capture":
            filed = [self.corpus.passage(row) for row in self._rows("cites", passage.ids[0])]
            passage = filed[0] if filed and all(fact.replaced_by for fact in filed) else passage
        if not passage.replaced_by or passage.likely:
            for row in (row for name in place.passage.ids for row in reversed(self._rows("replaces", name))):
                name, card = self.corpus.passage(row).ids[0], self.corpus.card_at(row)
                return (
                    f"{card.path}#^{name}" if card.kind == "stream" else card.path,
                    False,
                    self._row_of(name, place),
                )
        if passage.replaced_by:
            return (
                passage.replaced_by,
                passage.likely,
                self._row_of(passage.replaced_by.partition("#^")[2], place),
            )
        return None

    def _row_of(self, capture: str, replaced: Place) -> int | None:
        """A capture's filed fact (of several, the one nearest in wording), else the capture itself."""
        filed = [row for row in self._rows("cites", capture) if self.allowed[row]]
        if filed:
            old = words_of(replaced.passage)
            return max(filed, key=lambda row: overlap(old, words_of(self.corpus.passage(row))))
        return next(iter(self._rows("id", capture)), None)

    def newest_first(self, places: list[Place], essential: frozenset[int]) -> list[Place]:
        """Where the best hit has later rivals that nobody has marked, they go before it, newest first.

        `essential` are the query's names and identifiers: a statement without them is about something else.
        """
        if not places or not _is_statement(best := places[0]):
            return places
        when = {place.row: self._when(place) for place in places[:_RIVALS] if _is_statement(place)}
        rivals = [
            place
            for place in places[1:_RIVALS]
            if place.row in when and when[place.row] > when[best.row] and _rivals(best, place, essential)
        ]
        rivals = sorted(
            (place for place in rivals if not place.replaced_by), key=lambda p: when[p.row], reverse=True
        )
        if rivals:
            rivals[0].remarks.append("the newest statement on this subject")
            for older in (*rivals[1:], best):
                older.remarks.append("a newer statement is above")
        return [*rivals, *(place for place in places if place not in rivals)]

    def _when(self, place: Place) -> tuple[date, float, float, int]:
        """A fact was said when the last capture that it cites was."""
        said = [place.passage]
        if place.passage.role == "fact":
            said += [
                self.corpus.passage(row) for name in place.passage.ids for row in self._rows("id", name)[:1]
            ]
        return max(
            (item.day or date.min, item.occurred, item.captured, item.first_line if item.captured else 0)
            for item in said
        )

    def author(self, place: Place) -> str | None:
        """Who captured it, or what it cites."""
        cited = (self.corpus.passage(row).by for name in place.passage.ids for row in self._rows("id", name))
        return place.passage.by or next(cited, None)

    def _rows(self, relation: Facet, capture: str) -> list[int]:
        rows = self.corpus.rows_with(facet(relation, capture))
        return rows[self.readable[rows]][:20].tolist()

    def _memory(self, row: int) -> tuple[str, ...]:
        card = self.corpus.card_at(row)
        return (card.path,) if card.kind == "memory" else ()


def _repeats(place: Place, other: Place) -> bool:
    """Two different facts drawn from one capture each keep their place."""
    ours, theirs = place.passage, other.passage
    if ours.role == theirs.role == "fact":
        return same_words(words_of(ours), words_of(theirs))
    return ours.ids == theirs.ids or not set(ours.ids).isdisjoint(theirs.ids)


def _is_statement(place: Place) -> bool:
    passage = place.passage
    return bool(passage.day) and passage.role != "figure" and len(words_of(passage)) <= _STATEMENT_CHARACTERS


def _rivals(best: Place, later: Place, essential: frozenset[int]) -> bool:
    return is_rival(words_of(best.passage), words_of(later.passage), best.held, later.held, essential)
