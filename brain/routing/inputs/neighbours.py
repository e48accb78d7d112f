"""What in the vault resembles a text, and which domain that points to. It reads the index, never the notes."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ...base.ids import is_our_note
from ...index.note_metadata import NoteCard
from ...index.reader import Reader, Section
from ...pages.cited import CitedLine
from ...pages.facts import parse_fact
from ...pages.notes import domain_of
from ...text.terms import content_words, keywords
from ...vault.layout import Layout
from ...vault.scope import Scope
from .planner_input import Neighbour, Surroundings

READ_CHARACTERS = 2000
_CANDIDATES = 40
_VOTERS = 10
_SHOWN = 12
_KINDS = ("note", "memory", "source")
_KEYWORD_DIMENSIONS = 2048


class Signs(NamedTuple):
    """Evidence for each domain. As weights, how much each kind counts towards the odds."""

    vote: np.ndarray | float
    centroid: np.ndarray | float
    wording: np.ndarray | float
    named: np.ndarray | float
    size: np.ndarray | float


# Fitted on filed notes that were left out of their vault, then scaled down a little to err on the side of doubt.
_WITH_VECTORS = Signs(vote=1.8, centroid=9.3, wording=0.74, named=2.0, size=0.6)
_WITHOUT_VECTORS = Signs(vote=3.0, centroid=0.0, wording=1.27, named=3.15, size=0.9)


def keyword_vectors(texts: Sequence[str]) -> np.ndarray:
    """Stands in for an embedder: texts are alike as far as they share words."""
    vectors = np.zeros((len(texts), _KEYWORD_DIMENSIONS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        vector[[crc32(word.encode()) % _KEYWORD_DIMENSIONS for word in content_words(text)]] = 1
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


def as_neighbour(
    card: NoteCard, similarity: float = 0.0, text: str = "", line: CitedLine | None = None
) -> Neighbour:
    ours = is_our_note(card.value("id"))
    return Neighbour(card.path, similarity, text, ours, card.type, card.tokens, line, card.value("project"))


class Neighbourhood:
    """Finds the notes and domains nearest to a text, while its reader is open."""

    def __init__(self, layout: Layout, reader: Reader) -> None:
        self._layout, self._reader, self._embedder = layout, reader, reader.embedder
        self._notes = reader.within(Scope(kinds=_KINDS))
        domains = self._notes.domains()
        self.domains = {name: domain.has_personal_notes for name, domain in domains.items()}
        self._names = list(domains)
        self._name_words = [set(content_words(name.replace("-", " ").replace("_", " "))) for name in domains]
        self._sizes = np.array([domain.sections for domain in domains.values()])
        self._centroids = np.array([domain.centroid for domain in domains.values()])

    def likeness(self, cosines: np.ndarray) -> np.ndarray:
        return self._embedder.similarity(cosines) if self._embedder else cosines

    def around(self, text: str, vector: np.ndarray, project: str | None = None) -> Surroundings:
        """Find what in the vault is closest to a capture. Only what `project` may see is a neighbour."""
        text = text[:READ_CHARACTERS]
        sections, similarity, closeness = self._candidates(text, vector, project)
        closest = np.argsort(-similarity, kind="stable")[:_SHOWN]
        neighbours = [_neighbour(sections[at], float(similarity[at])) for at in closest]
        if not self._names:
            return Surroundings(vector, neighbours, [])
        weights = _WITH_VECTORS if self._embedder else _WITHOUT_VECTORS
        odds = np.array(weights) @ np.array(self._signs(text, vector, sections, closeness))
        chances = np.exp(odds - odds.max())
        chances /= chances.sum()
        likeliest = np.argsort(-chances, kind="stable")[:5]
        return Surroundings(vector, neighbours, [(self._names[at], float(chances[at])) for at in likeliest])

    def citing(self, capture: str) -> list[CitedLine]:
        lines = (_neighbour(section, 0).line for section in self._reader.citing(capture))
        return [line for line in lines if line and not line.is_struck]

    def _candidates(
        self, text: str, vector: np.ndarray, project: str | None
    ) -> tuple[list[Section], np.ndarray, np.ndarray]:
        """The sections, their similarities, and how close each is by meaning and words together."""
        reader = self._reader.within(Scope(project=project, kinds=_KINDS))
        worded = reader.by_keywords(text, _CANDIDATES if self._embedder else 2 * _SHOWN)
        found = {item.section.ref: item.section for item in (*worded, *reader.by_vector(vector, _CANDIDATES))}
        sections, scores = list(found.values()), {item.section.ref: item.score for item in worded}
        similarity = reader.similarity(vector, sections)
        if len(bare := np.flatnonzero(np.isnan(similarity))):
            own, *others = keyword_vectors([text, *(sections[at].words for at in bare)])
            similarity[bare] = np.array(others) @ own
        by_words = np.array([scores.get(ref, 0.0) for ref in found])
        return sections, similarity, _scaled(by_words) + _scaled(similarity)

    def _signs(self, text: str, vector: np.ndarray, sections: list[Section], closeness: np.ndarray) -> Signs:
        words = set(content_words(text)) | set(content_words(text.replace("-", " ").replace(".", " ")))
        return Signs(
            vote=self._vote(sections, closeness),
            centroid=self.likeness(self._centroids @ vector)
            if self._embedder
            else np.zeros(len(self._names)),
            wording=self._wording(text),
            named=np.array([bool(name) and name <= words for name in self._name_words], np.float32),
            size=np.log1p(self._sizes),
        )

    def _wording(self, text: str) -> np.ndarray:
        """How much likelier each domain is than the whole vault to use these words."""
        wording, known = np.zeros(len(self._names)), 0
        for keyword in keywords(text):
            if using := self._notes.domains_using(keyword.term):
                usual = using.total() / self._sizes.sum()
                share = (np.array([using[name] for name in self._names]) + 30 * usual) / (self._sizes + 30)
                wording += keyword.weight * np.log(share / usual)
                known += 1
        return wording / np.sqrt(max(1, known))

    def _vote(self, sections: list[Section], closeness: np.ndarray) -> np.ndarray:
        domains = (domain_of(self._layout, item.path) if item.kind == "note" else None for item in sections)
        placed = [
            (close, domain) for close, domain in zip(closeness.tolist(), domains, strict=True) if domain
        ]
        votes = np.zeros(len(self._names))
        for close, domain in sorted(placed, reverse=True)[:_VOTERS]:
            votes[self._names.index(domain)] += close**3
        return votes / max(float(votes.sum()), 1e-9)


def _neighbour(section: Section, similarity: float) -> Neighbour:
    fact = parse_fact(section.text) if section.passage.role == "fact" else None
    line = fact and CitedLine(section.path, section.lines[0], fact)
    return as_neighbour(section.card, similarity, section.words, line)


def _scaled(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0) / max(float(values.max(initial=0)), 1e-9)
