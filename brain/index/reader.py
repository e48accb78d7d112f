"""The index's query interface. Nothing here shows how rows are stored, so the engine behind it can change."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..base.ids import is_our_note
from ..markdown import link_key, stem
from ..models.embedders import Embedder
from ..pages.archive_names import live_path
from ..pages.notes import domain_of
from ..text.terms import keywords
from ..vault.scope import Scope
from ..vault.vault import Vault
from .corpus import Corpus
from .evidence import Evidence, gather
from .facets import Facet, facet
from .matching import bm25, look_up
from .note_metadata import NoteCard
from .passages import Passage
from .rows import embedded_text, words_of
from .selection import Wanted, in_scope, select
from .stored_rows import Sample
from .vectors import Vectors, largest

_CENTROID_ROWS = 300


class Section(NamedTuple):
    """A passage with its note."""

    ref: int
    """Names it to the `Reader` that gave it, and means nothing to another."""
    card: NoteCard
    passage: Passage

    @property
    def path(self) -> str:
        return self.card.path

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
        corpus: Corpus,
        vectors: Vectors | None,
        vault: Vault,
        scope: Scope,
        wanted: Wanted | None = None,
    ) -> None:
        self.scope = scope
        self.wanted = wanted or Wanted()
        self._corpus, self._vectors, self._vault = corpus, vectors, vault

    def within(self, scope: Scope, wanted: Wanted | None = None) -> "Reader":
        """The same moment in another scope."""
        return Reader(self._corpus, self._vectors, self._vault, scope, wanted)

    @property
    def embedder(self) -> Embedder | None:
        """None where only keywords can be searched."""
        return self._vectors.embedder if self._vectors else None

    def by_keywords(self, text: str, count: int) -> list[Found]:
        """The best sections by BM25, best first."""
        scores = bm25(
            self._corpus, look_up(self._corpus, keywords(text), self._visible, self._sample(), respell=False)
        )
        rows = np.flatnonzero((scores > 0) & self._allowed)
        rows = rows[largest(scores[rows], count)]
        return self._found(rows, scores[rows])

    def by_vector(self, vector: np.ndarray, count: int) -> list[Found]:
        """The nearest sections, nearest first, scored by the embedder's `similarity`."""
        if not self._vectors:
            return []
        rows = self._vectors.nearest(vector, self._allowed, count)
        return self._found(rows, self._vectors.similarity(vector, rows))

    def like(self, sections: Iterable[Section], count: int) -> list[Found]:
        """The sections nearest to these as a whole: by meaning, or with no vectors by the words of the first."""
        given = list(sections)
        if self._vectors:
            return self.by_vector(self._vectors.centroid(np.array([item.ref for item in given])), count)
        found = self.by_keywords(given[0].words, count)
        return [Found(section, score / found[0].score) for section, score in found]

    def similarity(self, vector: np.ndarray, sections: Iterable[Section]) -> np.ndarray:
        """For each section; NaN where it has no vector."""
        rows = np.array([section.ref for section in sections], np.int64)
        return self._vectors.similarity(vector, rows) if self._vectors else np.full(len(rows), np.nan)

    def evidence(self, query: str, vector: np.ndarray | None, count: int) -> Evidence:
        """At least `count` candidates by keyword and as many by vector, each measured in several ways."""
        today = self._vault.now().date()
        return gather(
            self._corpus,
            self._vectors,
            query,
            vector,
            today,
            self._visible,
            self._allowed,
            count,
            self._sample(),
        )

    def section(self, ref: int) -> Section:
        return Section(ref, self._corpus.card_at(ref), self._corpus.passage(ref))

    def is_wanted(self, section: Section) -> bool:
        return bool(self._allowed[section.ref])

    def sections(self, paths: Iterable[str]) -> list[Section]:
        """By path, then in the order of the note."""
        corpus, visible = self._corpus, self._visible
        return [
            self.section(row)
            for path in sorted(corpus.cards.keys() & paths)
            for row in sorted(corpus.rows_of[path], key=corpus.position.item)
            if visible[row]
        ]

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
        if not section.passage.conversation:
            return None
        rows = self._corpus.rows_with(facet("conversation", section.passage.conversation))
        rows = rows[self._allowed[rows] & (self._corpus.occurred[rows] > section.passage.occurred)]
        return self.section(int(rows[self._corpus.occurred[rows].argmin()])) if len(rows) else None

    def notes(
        self, *, paths: Iterable[str] | None = None, having: Mapping[str, str | None] | None = None
    ) -> list[NoteCard]:
        """The cards in scope, by path. `having` names properties, each with a value or None for any."""
        corpus = self._corpus
        if paths is None:
            firsts = np.flatnonzero(self._visible)
            firsts = firsts[np.unique(corpus.note[firsts], return_index=True)[1]]
            cards = map(corpus.card_at, firsts.tolist())
        else:
            cards = (corpus.cards[path] for path in set(paths) if self._shows(path))
        return with_properties(cards, having)

    def note(self, path: str) -> NoteCard | None:
        return self._corpus.cards[path] if self._shows(path) else None

    def notes_named(self, path: str) -> list[NoteCard]:
        """The notes whose path is this one, in any letter case or Unicode form."""

        def by_key() -> dict[str, list[str]]:
            found = defaultdict(list)
            for known in self._corpus.cards:
                found[link_key(known)].append(known)
            return found

        return self.notes(paths=self._corpus.derived("paths by key", by_key).get(link_key(path), ()))

    def mentions(self, path: str) -> list[Mention]:
        """The links that end in this file's name. Some may lead to another file of that name."""
        return [item for item, _ in self._links().get(_name(path), ()) if self._shows(item.card.path)]

    def live_note(self, card: NoteCard) -> str | None:
        """The note that an archived original was summarised or merged into, wherever that has moved since."""
        if card.kind != "archive":
            return None
        owners = (
            item.card.path
            for item, key in self._links().get(_name(card.path), ())
            if key in ("sleep_original", "merged_from") and item.card.kind != "archive"
        )
        found = next(owners, None) or live_path(self._vault.layout, card.path)
        return found if found in self._corpus.cards else None

    def domains(self) -> dict[str, Domain]:
        names, number, personal = self._domains
        found = {}
        for at, name in enumerate(names):
            if len(rows := np.flatnonzero((number == at) & self._visible)):
                sample = rows[:: 1 + len(rows) // _CENTROID_ROWS]
                centroid = self._vectors.centroid(sample) if self._vectors else None
                found[name] = Domain(len(rows), name in personal, centroid)
        return found

    def domains_using(self, term: str) -> Counter[str]:
        """How many sections of each domain hold a term."""
        names, number, _ = self._domains
        rows = self._corpus.rows_with(term)
        counts = np.bincount(number[rows[self._visible[rows]]] + 1)[1:]
        return Counter({names[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist()})

    def _sample(self) -> Sample | None:
        """What tells how common a word is, where the corpus is not the whole vault."""
        return None

    @property
    def _visible(self) -> np.ndarray:
        return in_scope(self._corpus, self._vault, self.scope)

    @property
    def _allowed(self) -> np.ndarray:
        return select(self._corpus, self._vault, self.scope, self.wanted)

    @property
    def _domains(self) -> tuple[list[str], np.ndarray, set[str]]:
        """Their names, each row's number among them or -1, and those with a note of the person's."""

        def compute() -> tuple[list[str], np.ndarray, set[str]]:
            numbers, of_row, personal = dict[str, int](), np.full(len(self._corpus), -1, np.int32), set[str]()
            for path, card in self._corpus.cards.items():
                if card.kind == "note" and (domain := domain_of(self._vault.layout, path)):
                    of_row[self._corpus.rows_of[path]] = numbers.setdefault(domain, len(numbers))
                    personal.update([] if is_our_note(card.value("id")) else [domain])
            return list(numbers), of_row, personal

        return self._corpus.derived("domains", compute)

    def _links(self) -> dict[str, list[tuple[Mention, str | None]]]:
        def compute() -> dict[str, list[tuple[Mention, str | None]]]:
            found = defaultdict(list)
            for card in self._corpus.cards.values():
                for link in card.links:
                    found[_name(link.target)].append((Mention(card, link.target, link.line), link.property))
            return found

        return self._corpus.derived("links by name", compute)

    def _shows(self, path: str) -> bool:
        rows = self._corpus.rows_of.get(path)
        return bool(rows and self._visible[rows].any())

    def _linked(self, relation: Facet, value: str, most: int | None = None) -> list[Section]:
        rows = self._corpus.rows_with(facet(relation, value))
        rows = rows[self._visible[rows]]
        rows = rows[np.lexsort((self._corpus.position[rows], self._corpus.note[rows]))]
        return [self.section(row) for row in rows[:most].tolist()]

    def _found(self, rows: np.ndarray, scores: np.ndarray) -> list[Found]:
        order = np.argsort(-scores, kind="stable").tolist()
        return [Found(self.section(int(rows[at])), float(scores[at])) for at in order]


def with_properties(cards: Iterable[NoteCard], having: Mapping[str, str | None] | None) -> list[NoteCard]:
    asked = (having or {}).items()
    chosen = (
        card
        for card in cards
        if all(value in card.values(key) if value else card.values(key) for key, value in asked)
    )
    return sorted(chosen, key=lambda card: card.path)


def _name(path: str) -> str:
    return link_key(stem(path))
