"""The index's query interface. Nothing that it gives shows how sections are stored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..base.ids import is_our_note
from ..markdown import Link
from ..models.embedders import Embedder
from ..pages.archive_names import live_path
from ..pages.notes import domain_of
from ..text.terms import keywords
from ..vault.scope import Scope
from ..vault.vault import Vault
from .candidates import Candidates, distinct
from .columns import Wanted, both, condition, has, mention_facet, number
from .evidence import Closeness, Evidence, measure, read_question
from .facets import OPENS, Facet, facet
from .matching import match
from .note_metadata import NoteCard
from .passages import Passage
from .rows import Row, embedded_text, words_of
from .selection import Selection
from .stored_rows import Sample, StoredRows
from .vectors import StoredVectors

_CENTROID_ROWS = 300
_DOMAIN_ROWS = 10_000
_NEXT_EXCHANGES = 3
_RELATIONS: tuple[Facet, ...] = ("id", "cites", "replaces")


@dataclass(frozen=True)
class Section:
    """A passage with its note."""

    ref: int
    """Names it to the `Reader` that gave it, and means nothing to another."""
    path: str
    kind: str
    passage: Passage
    _card_of: Callable[[str], NoteCard] = field(repr=False, compare=False)

    @property
    def card(self) -> NoteCard:
        return self._card_of(self.path)

    @property
    def heading(self) -> str:
        return self.passage.heading

    @property
    def lines(self) -> tuple[int, int]:
        return self.passage.first_line, self.passage.last_line

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def words(self) -> str:
        """The text without citations and marks."""
        return words_of(self.passage)

    @property
    def embedded(self) -> str:
        """The text that its vector is made from."""
        return embedded_text(self.passage)


class Found(NamedTuple):
    section: Section
    score: float


class Domain(NamedTuple):
    """A folder of notes."""

    sections: int
    has_personal_notes: bool
    centroid: np.ndarray | None


class Mention(NamedTuple):
    """A link, with the note that it stands in."""

    card: NoteCard
    target: str
    line: int


class Reader:
    """The index at one moment, within one scope. It is valid inside the `with` block that gave it."""

    def __init__(
        self,
        stored: StoredRows,
        vectors: StoredVectors | None,
        vault: Vault,
        scope: Scope,
        wanted: Wanted | None = None,
    ) -> None:
        self.scope = scope
        self.wanted = wanted or Wanted()
        self._stored, self._vectors, self._vault = stored, vectors, vault
        self._in_scope = condition(vault.layout, scope)
        self._selection = Selection(stored, vault, scope, self.wanted)
        self._candidates = Candidates(stored, self._selection, vault.layout, scope, self.wanted)
        self._rows: dict[int, Row] = {}
        self._cards: dict[str, NoteCard] = {}
        # A query costs about as much for a dozen as for one, so each also fetches what is likely to be asked next.
        self._likely_cards: set[str] = set()
        self._likely_links: set[str] = set()

    def within(self, scope: Scope, wanted: Wanted | None = None) -> "Reader":
        """The same moment in another scope."""
        return Reader(self._stored, self._vectors, self._vault, scope, wanted)

    @property
    def embedder(self) -> Embedder | None:
        """None where only keywords can be searched."""
        return self._vectors.embedder if self._vectors else None

    def by_keywords(self, text: str, count: int) -> list[Found]:
        """The best sections by BM25, best first."""
        asked = keywords(text)
        rows = distinct(self._candidates.by_keywords(asked, count))
        scores = match(asked, rows, self._sample, respell=False).bm25()
        return self._best(rows, np.where(scores > 0, scores, np.nan), count)

    def by_vector(self, vector: np.ndarray, count: int) -> list[Found]:
        """The nearest sections, nearest first, scored by the embedder's `similarity`."""
        rows = distinct(self._near(vector, count))
        return self._best(rows, self._closeness(vector, rows).similarity, count)

    def like(self, sections: Iterable[Section], count: int) -> list[Found]:
        """The sections nearest to these as a whole: by meaning, or with no vectors by the words of the first."""
        given = list(sections)
        if (centroid := self._centroid([self._rows[item.ref] for item in given])) is not None:
            return self.by_vector(centroid, count)
        found = self.by_keywords(given[0].words, count)
        return [Found(section, score / found[0].score) for section, score in found]

    def similarity(self, vector: np.ndarray, sections: Iterable[Section]) -> np.ndarray:
        """For each section; NaN where it has no vector."""
        return self._closeness(vector, [self._rows[section.ref] for section in sections]).similarity

    def evidence(self, query: str, vector: np.ndarray | None, count: int) -> Evidence:
        """About `count` candidates by keyword and as many by vector, each measured in several ways."""
        question, candidates = read_question(query, self._vault.now().date()), self._candidates
        worded = candidates.by_keywords(question.keywords, count)
        rows = distinct(
            worded,
            self._near(vector, count),
            candidates.by_rare_words(question.keywords, worded, self._sample, count),
            candidates.by_name(question.name, question.keywords, worded, count) if question.name else (),
            candidates.by_date(question.keywords, question.periods, count),
        )
        self._rows.update((row.ref, row) for row in rows)
        return measure(question, rows, self._closeness(vector, rows), self._sample)

    def section(self, ref: int) -> Section:
        return self._section(self._rows[ref])

    def expect(self, refs: Iterable[int]) -> None:
        """Say which candidates are likely to be shown, so that their notes and links are fetched together."""
        for ref in refs:
            self.section(ref)

    def is_wanted(self, section: Section) -> bool:
        return bool(self._selection.allowed([self._rows[section.ref]]))

    def sections(self, paths: Iterable[str]) -> list[Section]:
        """By path, then in the order of the note."""
        sections = list(map(self._section, self._selection.visible(self._stored.of_notes(paths))))
        self._fetch_cards()  # Callers keep these after the moment has passed.
        return sections

    def citing(self, capture: str) -> list[Section]:
        """The filed lines that cite a capture."""
        return self._linked("cites", capture)

    def captured(self, capture: str, most: int | None = None) -> list[Section]:
        """The passages of the capture itself."""
        return self._linked("id", capture, most)

    def replacing(self, capture: str) -> list[Section]:
        """The passages of the captures that name this one in `replaces`."""
        return self._linked("replaces", capture)

    def next_exchange(self, section: Section) -> Section | None:
        """The first passage of what followed this one's exchange in its conversation."""
        if not (talk := section.passage.conversation):
            return None
        after = section.passage.occurred
        rows = self._selection.allowed(distinct(self._stored.following(number(talk), after, _NEXT_EXCHANGES)))
        later = [row for row in rows if row.passage.conversation == talk and row.passage.occurred > after]
        return self._section(min(later, key=lambda row: row.passage.occurred)) if later else None

    def notes(
        self, *, paths: Iterable[str] | None = None, having: Mapping[str, str | None] | None = None
    ) -> list[NoteCard]:
        """The cards in scope, by path. `having` names properties, each with a value or None for any."""
        if paths is not None:
            asked = set(paths)
            cards = self._shown([card for card in self._stored.cards_named(asked) if card.path in asked])
        elif self._is_by_section:
            visible = self._selection.visible(self._stored.where(self._in_scope))
            cards = list(map(self._card, [self._section(row).path for row in visible]))
        else:
            typed = has(facet("type", name.strip("[]"))) if (name := (having or {}).get("type")) else ""
            cards = self._shown(self._stored.cards(both(self._in_scope, typed)))
        chosen = {card.path: card for card in cards if _has_properties(card, having or {})}
        return [chosen[path] for path in sorted(chosen)]

    def note(self, path: str) -> NoteCard | None:
        return next(iter(self.notes(paths=[path])), None)

    def notes_named(self, path: str) -> list[NoteCard]:
        """The notes whose path is this one, in any letter case or Unicode form."""
        return sorted(self._shown(self._stored.cards_named([path])), key=lambda card: card.path)

    def mentions(self, path: str) -> list[Mention]:
        """The links that end in this file's name. Some may lead to another file of that name."""
        linking = self._shown(self._stored.cards_with(mention_facet(path)))
        return [Mention(card, link.target, link.line) for card, link in _links_to(path, linking)]

    def live_note(self, card: NoteCard) -> str | None:
        """The note that an archived original was summarised or merged into, wherever that has moved since."""
        if card.kind != "archive":
            return None
        for owner, link in _links_to(card.path, self._stored.cards_with(mention_facet(card.path))):
            if link.property in ("sleep_original", "merged_from") and owner.kind != "archive":
                return owner.path
        found = live_path(self._vault.layout, card.path)
        return found if found and found in (card.path for card in self._stored.cards_named([found])) else None

    def domains(self) -> dict[str, Domain]:
        by_domain = self._rows_by_domain
        cards = self._stored.cards(both(self._in_scope, has(facet("kind", "note"))))
        personal = {
            domain_of(self._vault.layout, card.path) for card in cards if not is_our_note(card.value("id"))
        }
        return {
            name: Domain(
                len(rows), name in personal, self._centroid(rows[:: 1 + len(rows) // _CENTROID_ROWS])
            )
            for name, rows in by_domain.items()
        }

    def domains_using(self, term: str) -> Counter[str]:
        """How many sections of each domain hold a term."""
        return Counter({name: terms[term] for name, terms in self._terms_by_domain.items() if term in terms})

    @cached_property
    def _rows_by_domain(self) -> dict[str, list[Row]]:
        """The first section of every note, so that no domain is missed, and a sample of the rest."""
        notes, found = both(self._in_scope, has(facet("kind", "note"))), defaultdict[str, list[Row]](list)
        rows = distinct(
            *map(self._stored.where, (both(notes, has(OPENS)), self._stored.some(notes, _DOMAIN_ROWS)))
        )
        for row in self._selection.visible(rows):
            if row.kind == "note" and (domain := domain_of(self._vault.layout, row.path)):
                found[domain].append(row)
        return found

    @cached_property
    def _terms_by_domain(self) -> dict[str, Counter[str]]:
        by_domain = self._rows_by_domain.items()
        return {name: Counter(chain.from_iterable(row.counts for row in rows)) for name, rows in by_domain}

    @property
    def _sample(self) -> Sample:
        return self._stored.sample(self._in_scope)

    @property
    def _is_by_section(self) -> bool:
        """Whether the scope can admit a part of a note."""
        return self.scope.project is not None or bool(self.scope.since or self.scope.until)

    def _shown(self, cards: list[NoteCard]) -> list[NoteCard]:
        if not self._is_by_section:
            return [card for card in cards if self._selection.shows(card.path, card.kind)]
        paths = {
            row.path for row in self._selection.visible(self._stored.of_notes(card.path for card in cards))
        }
        return [card for card in cards if card.path in paths]

    def _near(self, vector: np.ndarray | None, count: int) -> list[Row]:
        return (
            self._candidates.by_vector(self._vectors, vector, count)
            if self._vectors and vector is not None
            else []
        )

    def _closeness(self, vector: np.ndarray | None, rows: Sequence[Row]) -> Closeness:
        found = Closeness(np.full(len(rows), np.nan, np.float32), np.zeros(len(rows), np.float32))
        if self._vectors and vector is not None and (known := self._vectors.of(row.key for row in rows)):
            has_vector, scaled = [row.key in known for row in rows], self._vectors.embedder.similarity
            matrix = np.array([known[row.key] for row in rows if row.key in known])
            found.similarity[has_vector] = scaled(np.einsum("ij,j->i", matrix, vector))
            to_mean = scaled(np.einsum("ij,j->i", matrix, matrix.mean(axis=0)))
            found.typicality[has_vector] = to_mean - to_mean.mean()
        return found

    def _centroid(self, rows: Sequence[Row]) -> np.ndarray | None:
        if not self._vectors:
            return None
        total = sum(
            self._vectors.of(row.key for row in rows).values(),
            np.zeros_like(self._vectors.embedder.signature),
        )
        return total / max(float(np.linalg.norm(total)), 1e-9)

    def _best(self, rows: Sequence[Row], scores: np.ndarray, count: int) -> list[Found]:
        order = np.argsort(-scores, kind="stable")[:count].tolist()
        return [Found(self._section(rows[at]), float(scores[at])) for at in order if not np.isnan(scores[at])]

    def _linked(self, relation: Facet, value: str, most: int | None = None) -> list[Section]:
        likely, self._likely_links = self._likely_links, set()
        rows = self._stored.linked([name := facet(relation, value), *likely])[name]
        return list(map(self._section, self._selection.visible(rows)[:most]))

    def _section(self, row: Row) -> Section:
        self._rows[row.ref] = row
        self._likely_cards.add(row.path)
        self._likely_links.update(
            facet(relation, name) for name in row.passage.ids for relation in _RELATIONS
        )
        return Section(row.ref, row.path, row.kind, row.passage, self._card)

    def _card(self, path: str) -> NoteCard:
        if path not in self._cards:
            self._fetch_cards()
        return self._cards[path]

    def _fetch_cards(self) -> None:
        likely, self._likely_cards = self._likely_cards, set()
        self._cards.update(
            (card.path, card) for card in self._stored.cards_named(likely - self._cards.keys())
        )


def _has_properties(card: NoteCard, having: Mapping[str, str | None]) -> bool:
    return all(value in card.values(key) if value else card.values(key) for key, value in having.items())


def _links_to(path: str, cards: Iterable[NoteCard]) -> list[tuple[NoteCard, Link]]:
    name = mention_facet(path)
    by_path = sorted(cards, key=lambda card: card.path)
    return [(card, link) for card in by_path for link in card.links if mention_facet(link.target) == name]
