"""Turns ranked sections into places: a fact and its own capture share one, and a changed fact comes new value first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from ..index.evidence import Evidence
from ..index.passages import Passage
from ..index.reader import Reader, Section
from ..index.rows import words_of
from ..text.overlap import is_rival, overlap, same_words
from ..vault.captures.stream import day_of

_RIVALS = 8  # how far down the list a newer statement is looked for
_STATEMENT_CHARACTERS = 400
_MAX_CHAIN = 50


@dataclass
class Place:
    section: Section
    score: float
    held: frozenset[int] = frozenset()  # which of the query's keywords it has, by position
    replaced_by: str | None = None
    likely: bool = False
    remarks: list[str] = field(default_factory=list)

    @property
    def passage(self) -> Passage:
        return self.section.passage


class Arranger:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.as_of = reader.wanted.filters.as_of

    def places(self, evidence: Evidence, scores: np.ndarray, order: np.ndarray) -> Iterator[Place]:
        """The candidates at the positions in `order`, each thing once, and under whatever replaced it."""
        refs, holds = evidence.refs.tolist(), (evidence.holds.T >= 1).tolist()
        ranked = {
            refs[at]: (float(scores[at]), frozenset(number for number, held in enumerate(holds[at]) if held))
            for at in order.tolist()
        }
        return self._current_first(self._distinct(ranked))

    def _distinct(self, ranked: dict[int, tuple[float, frozenset[int]]]) -> Iterator[Place]:
        """One place for each thing said, at the rank of its best form.

        A filed line takes the place of its capture, and goes above its exchange, which says more.
        """
        shown: dict[str, list[Place]] = {}
        for ref, (score, held) in ranked.items():
            found = [own := Place(self.reader.section(ref), score, held)]
            if own.passage.role in ("capture", "exchange"):
                filed = (item for item in self.reader.citing(own.passage.ids[0]) if item.ref in ranked)
                lines = [Place(item, score, ranked[item.ref][1]) for item in filed]
                if own.passage.role == "exchange":
                    found = [*(line for line in lines if 2 * ranked[line.section.ref][0] >= score), own]
                else:
                    found = [next((line for line in lines if line.held >= held), own)]
            for place in found:
                section = place.section
                names = place.passage.ids or ((section.path,) if section.kind == "memory" else ())
                if not any(_repeats(place, other) for name in names for other in shown.get(name, ())):
                    for name in names:
                        shown.setdefault(name, []).append(place)
                    yield place

    def _current_first(self, places: Iterator[Place]) -> Iterator[Place]:
        """Put whatever replaced a fact just above it, whether or not that matched the query."""
        done: list[Place] = []
        ids: set[str] = set()
        refs: set[int] = set()
        for place in places:
            chain = self._chain(place)
            if self.as_of and len(chain) > 1:
                chain = chain[-1:] if not chain[0].likely else chain
            for link in reversed(chain):
                earlier = done if ids.intersection(link.passage.ids) else ()
                if (
                    link.section.ref not in refs
                    and self.reader.is_wanted(link.section)
                    and not any(_repeats(link, o) for o in earlier)
                ):
                    done.append(link)
                    ids.update(link.passage.ids)
                    refs.add(link.section.ref)
                    yield link

    def _chain(self, place: Place) -> list[Place]:
        """The place, what replaced it, what replaced that, and so on, as far as `as_of`."""
        chain = [place]
        while len(chain) < _MAX_CHAIN and (found := self._replacement(chain[-1])):
            address, likely, section = found
            day = day_of(address.partition("#")[0]) if section is None else section.passage.day
            if section and any(link.section.ref == section.ref for link in chain):
                break
            chain[-1].replaced_by, chain[-1].likely = address, likely
            if self.as_of and day and day > self.as_of:
                chain[-1].remarks.append(f"held on {self.as_of}")
                break
            if section is None:
                break
            chain.append(Place(section, place.score, remarks=["replaces a fact that matched"]))
        return chain

    def _replacement(self, place: Place) -> tuple[str, bool, Section | None] | None:
        """The address of what replaced it, whether that is a guess, and its section if it is in the index."""
        passage = place.passage
        if passage.role == "capture":
            filed = [item.passage for item in self.reader.citing(passage.ids[0])]
            passage = filed[0] if filed and all(fact.replaced_by for fact in filed) else passage
        if not passage.replaced_by or passage.likely:
            for newer in (item for name in place.passage.ids for item in self.reader.replacing(name)[-1:]):
                name = newer.passage.ids[0]
                address = f"{newer.path}#^{name}" if newer.kind == "stream" else newer.path
                return address, False, self._section_of(name, place)
        if passage.replaced_by:
            return (
                passage.replaced_by,
                passage.likely,
                self._section_of(passage.replaced_by.partition("#^")[2], place),
            )
        return None

    def _section_of(self, capture: str, replaced: Place) -> Section | None:
        """A capture's filed fact (of several, the one nearest in wording), else the capture itself."""
        if filed := list(filter(self.reader.is_wanted, self.reader.citing(capture))):
            return max(filed, key=lambda item: overlap(replaced.section.words, item.words))
        return next(iter(self.reader.captured(capture, 1)), None)

    def newest_first(self, places: list[Place], essential: frozenset[int]) -> list[Place]:
        """Where the best hit has later rivals that nobody has marked, they go before it, newest first.

        `essential` are the query's names and identifiers: a statement without them is about something else.
        """
        if not places or not _is_statement(best := places[0]):
            return places
        when = {place.section.ref: self._when(place) for place in places[:_RIVALS] if _is_statement(place)}
        rivals = [
            place
            for place in places[1:_RIVALS]
            if place.section.ref in when
            and when[place.section.ref] > when[best.section.ref]
            and _rivals(best, place, essential)
        ]
        rivals = sorted(
            (place for place in rivals if not place.replaced_by),
            key=lambda p: when[p.section.ref],
            reverse=True,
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
            said += [item.passage for name in place.passage.ids for item in self.reader.captured(name, 1)]
        return max(
            (item.day or date.min, item.occurred, item.captured, item.first_line if item.captured else 0)
            for item in said
        )

    def author(self, place: Place) -> str | None:
        """Who captured it, or what it cites."""
        cited = (item.passage.by for name in place.passage.ids for item in self.reader.captured(name, 1))
        return place.passage.by or next(cited, None)


def _repeats(place: Place, other: Place) -> bool:
    """Two different facts drawn from one capture each keep their place, and so does each part of an exchange."""
    ours, theirs = place.passage, other.passage
    if "exchange" in (ours.role, theirs.role):
        return ours.text == theirs.text
    if ours.role == theirs.role == "fact":
        return same_words(words_of(ours), words_of(theirs))
    return ours.ids == theirs.ids or not set(ours.ids).isdisjoint(theirs.ids)


def _is_statement(place: Place) -> bool:
    passage = place.passage
    is_one_thing = passage.role not in ("figure", "exchange")
    return bool(passage.day) and is_one_thing and len(words_of(passage)) <= _STATEMENT_CHARACTERS


def _rivals(best: Place, later: Place, essential: frozenset[int]) -> bool:
    return is_rival(words_of(best.passage), words_of(later.passage), best.held, later.held, essential)
