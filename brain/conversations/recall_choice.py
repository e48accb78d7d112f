"""Whether anything in the vault bears on a prompt, and which passages do."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import islice

import numpy as np

from ..index.evidence import Evidence
from ..index.matching import rarity
from ..index.reader import Reader, Section
from ..search.query import in_order
from ..search.ranking import CANDIDATES, Weights, fuse
from ..search.superseded import Arranger
from ..text.terms import is_unspaced
from .recall_text import fits, render_recall

# Information is counted in words that the scope has never seen: a word in every passage has none.
_TELLING = 1.5  # A prompt with less could have been typed on any day.
_PAIR = 0.35  # of a word: pairs of Chinese or Japanese characters overlap, and most straddle two words
_VAGUE = 0.12  # the similarity to the empty text from which a prompt is about nothing in particular
_BEARS = 0.24  # the strength that the best passage must have
_JUDGED = 5

_WEIGHTS = Weights(keywords=0.6, meaning=0.6, note=0.25, date=0.3, name=0.5, exact=0.1)
_SEQUEL, _FADING, _CLOSING = 0.4, 0.85, 0.1
_LEAST_SHARE = 0.65  # of the best passage's score
_LEAST_LEAD = 0.25
_SUBJECT, _SAME_SUBJECT = 3, 0.5
_SURE, _AMENDED = 4, 2
_READ, _TRIED = 100, 16


def choose(reader: Reader, prompt: str) -> list[Section]:
    """The passages to recall, best first, within the size of one block. None for most prompts."""
    embedder = reader.embedder
    vector = embedder.embed_query(prompt) if embedder else None
    evidence = reader.evidence(prompt, vector, CANDIDATES)
    if not len(evidence.refs):
        return []
    scores = fuse(evidence, _WEIGHTS)
    order = in_order(evidence, scores, np.arange(len(scores)))[:_READ]
    vagueness = embedder.vagueness(vector) if embedder and vector is not None else 0.0
    if not bears(evidence, order[:_JUDGED], vagueness):
        return []
    sections = [reader.section(ref) for ref in evidence.refs[order].tolist()]
    scores /= max(float(scores[order[0]]), 1e-9)
    leads, closes = _sequels(sections, scores[order])
    scores[order] += _SEQUEL * leads + _CLOSING * closes
    order = in_order(evidence, scores, order[(scores[order] >= _LEAST_SHARE) | (leads >= _LEAST_LEAD)])
    places = islice(Arranger(reader).places(evidence, scores, order), _TRIED)
    # What replaced a fact comes just before it, and is given in its place.
    ranked = [place.section for place in places if place.likely or not place.replaced_by]
    if not ranked:
        return []
    later = _amendments(reader, ranked[:_SUBJECT])
    chosen = _fitting([], [*ranked[:_SURE], *later[:_AMENDED], *ranked[_SURE:], *later[_AMENDED:]])
    # A correction such as "no, seven" shares no word with anything.
    last = {item.passage.conversation: item for item in sorted(chosen, key=_when)}
    talks = dict.fromkeys(item.passage.conversation for item in (ranked[0], *later[:1]))
    return _fitting(
        chosen, filter(None, (reader.next_exchange(last[name]) for name in talks if name in last))
    )


def _amendments(reader: Reader, best: list[Section]) -> list[Section]:
    """What was said later on the subject of the best passages. It need not resemble the prompt at all."""
    first = best[0]
    later = [
        section
        for section, likeness in reader.like(best, _TRIED)
        if likeness >= _SAME_SUBJECT and _when(section) > _when(first) and not section.passage.replaced_by
        # A capture that was filed is given as its line, which says whether it still holds.
        if not (section.passage.role == "capture" and reader.citing(section.passage.ids[0]))
    ]
    return sorted(later, key=lambda section: section.passage.conversation == first.passage.conversation)


def _when(section: Section) -> tuple[date, float]:
    return section.passage.day or date.min, section.passage.occurred


def _fitting(chosen: list[Section], more: Iterable[Section]) -> list[Section]:
    for section in more:
        is_new = section.words.strip() and all(section.words != other.words for other in chosen)
        if is_new and fits(render_recall([*chosen, section])):
            chosen = [*chosen, section]
    return chosen


def bears(evidence: Evidence, best: np.ndarray, vagueness: float) -> bool:
    """Whether one of the candidates at `best` is about what the prompt is about.

    Closeness alone cannot tell: nothing is closer to "run the tests" than the last time that it was typed.
    """
    information = _information(evidence)
    total, similarity = float(information.sum()), evidence.similarity[best]
    held = information @ evidence.holds[:, best]
    names_something = any(
        term.keyword.exact and worth > 0.5 and evidence.holds[at, best].any()
        for at, (term, worth) in enumerate(zip(evidence.terms, information, strict=True))
    )
    lack = 0.0 if names_something else max(0.0, 1 - total / _TELLING)
    if lack and vagueness >= _VAGUE:
        return False
    # Only these words are stemmed well enough for their absence to mean another subject.
    unknown = [not term.sections and term.keyword.word.isascii() for term in evidence.terms]
    doubt = 0.75 * max(0.0, vagueness) + 0.4 * lack + 0.05 * min(float(information[unknown].sum()), 3)
    support = 0.15 * names_something + 0.05 * np.clip(held - 2, 0, 3)
    by_meaning = similarity + support - doubt >= _BEARS
    by_words = (held >= (0.5 if names_something else _TELLING)) & (held >= 0.25 * total)
    return bool(np.where(np.isnan(similarity), by_words, by_meaning).any())


def _information(evidence: Evidence) -> np.ndarray:
    """For each keyword. A single Chinese or Japanese character is counted in its pairs."""
    shares = [
        (_PAIR if len(term.keyword.term) > 1 else 0) if is_unspaced(term.keyword.term) else 1
        for term in evidence.terms
    ]
    return np.array([term.weight for term in evidence.terms]) * shares / rarity(0, evidence.sections)


def _sequels(sections: Sequence[Section], scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each section, how well the exchanges just before it matched, and whether it closes its own.

    A prompt matches the place where its problem last came up. The answer, or its correction, came after.
    """
    leads, closes = np.zeros((2, len(sections)))
    conversations: dict[str, dict[float, list[int]]] = {}
    for at, section in enumerate(sections):
        if name := section.passage.conversation:
            conversations.setdefault(name, {}).setdefault(section.passage.occurred, []).append(at)
    for exchanges in conversations.values():
        lead = 0.0
        for _, parts in sorted(exchanges.items()):
            leads[parts] = lead
            closes[max(parts, key=lambda at: sections[at].lines)] = 1
            lead = _FADING * max(lead, float(scores[parts].max()) ** 3)
    return leads, closes
