"""What in the vault resembles a text, and which domain that points to. It reads the index, never the notes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ..base.ids import is_our_note
from ..index.corpus import Corpus
from ..index.facets import facet
from ..index.note_metadata import NoteCard
from ..index.rows import ONCE, words_of
from ..index.vectors import ABSENT, VectorCache, largest
from ..pages.cited import Line
from ..pages.facts import parse_fact
from ..pages.notes import domain_of
from ..search.matching import rarity, saturated
from ..text.terms import content_words, keywords
from ..vault.layout import Layout
from .planner_input import Neighbour, Surroundings

READ_CHARACTERS = 2000
_CANDIDATES = 40
_VOTERS = 10
_SHOWN = 12
_CENTROID_ROWS = 300
_KEYWORD_DIMENSIONS = 2048


class Signs(NamedTuple):
    """Evidence for each domain. As weights, how much each kind counts towards the odds."""

    vote: np.ndarray | float
    centroid: np.ndarray | float
    wording: np.ndarray | float
    named: np.ndarray | float
    size: np.ndarray | float


# Fitted by leaving out each of 1,271 filed notes in turn, then scaled by 0.9 to err on the side of doubt.
_WITH_VECTORS = Signs(vote=1.8, centroid=8.2, wording=0.62, named=1.55, size=0.71)
_WITHOUT_VECTORS = Signs(vote=3.0, centroid=0.0, wording=1.27, named=3.15, size=0.9)


def keyword_vectors(texts: Sequence[str]) -> np.ndarray:
    """Stands in for an embedder: texts are alike as far as they share words."""
    vectors = np.zeros((len(texts), _KEYWORD_DIMENSIONS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        vector[[crc32(word.encode()) % _KEYWORD_DIMENSIONS for word in content_words(text)]] = 1
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


def as_neighbour(
    card: NoteCard, similarity: float = 0.0, text: str = "", line: Line | None = None
) -> Neighbour:
    return Neighbour(card.path, similarity, text, is_our_note(card.value("id")), card.type, card.tokens, line)


class Neighbourhood:
    """Valid while the index is held for reading. Without `cache`, vectors are `keyword_vectors`."""

    def __init__(
        self, layout: Layout, corpus: Corpus, cache: VectorCache | None, slots: np.ndarray | None
    ) -> None:
        self._corpus, self._cache = corpus, cache
        self._slots = np.full(len(corpus), ABSENT) if slots is None or cache is None else slots
        self._allowed = corpus.mask_of(facet("kind", kind) for kind in ("note", "memory", "source"))
        self._embedded = np.flatnonzero(self._allowed & (self._slots != ABSENT))
        self._relative = corpus.length / max(1.0, float(corpus.length.sum()) / max(1, len(corpus)))
        self.domains: dict[str, bool] = {}
        numbers: dict[str, int] = {}
        self._domain = np.full(len(corpus), -1, np.int32)
        for path, card in corpus.cards.items():
            if card.kind == "note" and (domain := domain_of(layout, path)):
                rows = corpus.rows_of[path]
                self._domain[rows.start : rows.stop] = numbers.setdefault(domain, len(numbers))
                self.domains[domain] = self.domains.get(domain) or not is_our_note(card.value("id"))
        self._names = list(numbers)
        self._name_words = [set(content_words(name.replace("-", " ").replace("_", " "))) for name in numbers]
        self._sizes = np.bincount(self._domain[self._domain >= 0], minlength=len(numbers))

    def likeness(self, cosines: np.ndarray) -> np.ndarray:
        return self._cache.embedder.similarity(cosines) if self._cache else cosines

    def around(self, text: str, vector: np.ndarray) -> Surroundings:
        rows, similarity, signs = self.measure(text[:READ_CHARACTERS], vector)
        closest = np.argsort(-similarity, kind="stable")[:_SHOWN]
        neighbours = [self._neighbour(int(rows[at]), float(similarity[at])) for at in closest]
        if not self._names:
            return Surroundings(vector, neighbours, [])
        weights = _WITH_VECTORS if self._cache else _WITHOUT_VECTORS
        odds = np.array(weights) @ np.array(signs)
        chances = np.exp(odds - odds.max())
        chances /= chances.sum()
        likeliest = np.argsort(-chances, kind="stable")[:5]
        return Surroundings(vector, neighbours, [(self._names[at], float(chances[at])) for at in likeliest])

    def citing(self, capture: str) -> list[Line]:
        rows = self._corpus.rows_with(facet("cites", capture)).tolist()
        return [line for row in rows if (line := self._neighbour(row, 0).line) and not line.is_struck]

    def measure(self, text: str, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, Signs]:
        """The candidate rows, their similarities, and the evidence for each domain."""
        scores, wording = self._by_keywords(text)
        found = np.flatnonzero(scores > 0)
        rows = found[largest(scores[found], _CANDIDATES if self._cache else 2 * _SHOWN)]
        if self._cache:
            nearest = self._cache.nearest(vector, self._slots[self._embedded], _CANDIDATES)
            rows = np.union1d(rows, self._embedded[nearest])
        similarity, embedded = np.zeros(len(rows), np.float32), self._slots[rows] != ABSENT
        if self._cache:
            similarity[embedded] = self.likeness(self._cache.at(self._slots[rows[embedded]]) @ vector)
        if not embedded.all():
            own, *others = keyword_vectors(
                [text, *(words_of(self._corpus.passage(row)) for row in rows[~embedded].tolist())]
            )
            similarity[~embedded] = np.array(others) @ own
        closeness = _scaled(scores[rows]) + _scaled(similarity)
        words = set(content_words(text)) | set(content_words(text.replace("-", " ").replace(".", " ")))
        signs = Signs(
            vote=self._vote(rows, closeness),
            centroid=self.likeness(self._centroids @ vector) if self._cache else np.zeros(len(self._names)),
            wording=wording,
            named=np.array([bool(name) and name <= words for name in self._name_words], np.float32),
            size=np.log1p(self._sizes),
        )
        return rows, similarity, signs

    def _by_keywords(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's BM25, and how much likelier each domain is than the whole vault to use these words."""
        scores, wording, known = np.zeros(len(self._corpus), np.float32), np.zeros(len(self._names)), 0
        total = max(1, int(self._sizes.sum()))
        for keyword in keywords(text):
            rows, counts = self._corpus.postings.find(keyword.term)
            rows, counts = rows[kept := self._allowed[rows]], counts[kept] / ONCE
            weight = keyword.weight * rarity(len(rows), len(self._corpus.cards) + len(rows))
            scores[rows] += weight * saturated(counts, self._relative[rows])
            if len(domains := self._domain[rows][self._domain[rows] >= 0]):
                usual = len(domains) / total
                share = (np.bincount(domains, minlength=len(self._names)) + 30 * usual) / (self._sizes + 30)
                wording += keyword.weight * np.log(share / usual)
                known += 1
        return scores, wording / np.sqrt(max(1, known))

    def _vote(self, rows: np.ndarray, closeness: np.ndarray) -> np.ndarray:
        placed = np.flatnonzero(self._domain[rows] >= 0)
        voters = placed[largest(closeness[placed], _VOTERS)]
        votes = np.bincount(self._domain[rows[voters]], closeness[voters] ** 3, len(self._names))
        return votes / max(float(votes.sum()), 1e-9)

    @cached_property
    def _centroids(self) -> np.ndarray:
        assert self._cache is not None
        centroids = np.zeros((len(self._names), self._cache.embedder.dimensions), np.float32)
        rows = self._embedded[np.argsort(self._domain[self._embedded], kind="stable")]
        bounds = np.searchsorted(self._domain[rows], np.arange(len(self._names) + 1))
        for number, centroid in enumerate(centroids):
            members = rows[bounds[number] : bounds[number + 1]]
            centroid += self._cache.at(self._slots[members[:: 1 + len(members) // _CENTROID_ROWS]]).sum(
                axis=0
            )
        return centroids / np.maximum(np.linalg.norm(centroids, axis=1, keepdims=True), 1e-9)

    def _neighbour(self, row: int, similarity: float) -> Neighbour:
        card, passage = self._corpus.card_at(row), self._corpus.passage(row)
        fact = parse_fact(passage.text) if passage.role == "fact" else None
        return as_neighbour(
            card, similarity, words_of(passage), fact and Line(card.path, passage.first_line, fact)
        )


def _scaled(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0) / max(float(values.max(initial=0)), 1e-9)
