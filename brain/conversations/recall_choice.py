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
from ..text.terms import content_words, is_unspaced
from ..vault.captures.git_commit import parse_commit
from .recall_text import fits, render_recall

# Information is counted in words that the scope has never seen: a word in every passage has none.
_TELLING = 1.5  # A prompt with less could have been typed on any day.
_PAIR = 0.35  # of a word: pairs of Chinese or Japanese characters overlap, and most straddle two words
_VAGUE = 0.12  # the similarity to the empty text from which a prompt is about nothing in particular
_BEARS = 0.25  # the strength that the best passage must have
_RESTRAINT, _MOST_RESTRAINT = 0.005, 0.2  # what each passage already given adds to that, and all of them
_ECHO = 0.6  # the share of words from which two prompts are the same
_FEWEST_SECTIONS = 20  # Among fewer, a word that they all share need not be a common one.
_JUDGED = 5
_COMMIT_SHARES = 1.8  # the information that a commit with no body, or no vector, must share with the prompt

_WEIGHTS = Weights(keywords=0.6, meaning=0.6, note=0.25, date=0.3, name=0.5, exact=0.1)
_READ, _TRIED = 100, 16  # how many candidates are read, and how many of those are tried for size
_LEAST_SHARE = 0.65  # of the best passage's score
_SEQUEL = 0.4  # what an exchange gains from a perfect match just before it
_FADING = 0.85  # what is left of that after each further exchange
_LEAST_LEAD = 0.25  # with this much left, a passage is recalled whatever its own score
_CLOSING = 0.1  # what the end of an exchange gains, where an agent sums up
_SUBJECT = 3  # so many of the best passages say what the subject is
_SAME_SUBJECT = 0.5  # the similarity to them that a later passage must have
_SURE, _AMENDED = 4, 2  # after the first few passages, a few places are kept for later ones


def choose(reader: Reader, prompt: str, given: int = 0) -> list[Section]:
    """The passages to recall, best first, within the size of one block. None for most prompts.

    The more passages the conversation has been `given`, the closer further ones must be.
    """
    embedder = reader.embedder
    vector = embedder.embed_query(prompt) if embedder else None
    evidence = reader.evidence(prompt, vector, CANDIDATES)
    if not len(evidence.refs):
        return []
    scores = fuse(evidence, _WEIGHTS)
    order = in_order(evidence, scores, np.arange(len(scores)))[:_READ]
    vagueness = (
        embedder.vagueness(vector) if embedder and vector is not None else _vagueness_by_words(evidence)
    )
    bearing = _bearing(evidence, order[:_JUDGED], vagueness, min(_RESTRAINT * given, _MOST_RESTRAINT))
    if not bearing.any():
        return []
    sections = [reader.section(ref) for ref in evidence.refs[order].tolist()]
    slight = _slight_commits(evidence, order, sections)
    if not (bearing := bearing & ~slight[:_JUDGED]).any():
        return []
    if vagueness >= _VAGUE and any(_is_echo(prompt, item) for item in sections[:_JUDGED]):
        return []  # The person's routine, which was as empty the last time.
    scores /= max(float(scores[order[0]]), 1e-9)
    leads, closes = _sequels(sections, scores[order])
    scores[order] += _SEQUEL * leads + _CLOSING * closes
    kept = (scores[order] >= _LEAST_SHARE) | (leads >= _LEAST_LEAD)
    kept[:_JUDGED] |= bearing
    kept &= ~slight
    order = in_order(evidence, scores, order[kept])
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
        for section, likeness in (*reader.like(best, _TRIED), *reader.like([first], _TRIED))
        if likeness >= _SAME_SUBJECT and _when(section) > _when(first)
        if _may_amend(section, first) and _still_holds(reader, section)
    ]
    distinct = {section.ref: section for section in later}.values()
    return sorted(distinct, key=lambda section: section.passage.conversation == first.passage.conversation)


def _may_amend(later: Section, first: Section) -> bool:
    """All commits sound alike, so one counts only where it changed a file that the earlier passage names."""
    commit = parse_commit(later.text)
    return commit is None or any(path in first.text for path in commit[1])


def _slight_commits(evidence: Evidence, order: np.ndarray, sections: list[Section]) -> np.ndarray:
    """A history has thousands of commits, so one of them resembles any prompt by chance."""
    information = _information(evidence)
    exact = np.array([term.keyword.exact for term in evidence.terms], bool) & (information > 0.5)
    held = np.where(exact, _COMMIT_SHARES, information) @ evidence.holds[:, order]
    commits = [parse_commit(section.text) for section in sections]
    is_bare = np.array([commit is not None and "\n" not in commit[0] for commit in commits])
    by_words_alone = np.array(list(map(bool, commits))) & np.isnan(evidence.similarity[order])
    return (is_bare | by_words_alone) & (held < min(_COMMIT_SHARES, 0.9 * float(information.sum())))


def _still_holds(reader: Reader, section: Section) -> bool:
    """A capture that was filed is left to its line, which says whether it does."""
    passage = section.passage
    if passage.replaced_by or any(reader.replacing(name) for name in passage.ids):
        return False
    return not (passage.role == "capture" and reader.citing(passage.ids[0]))


def _is_echo(prompt: str, section: Section) -> bool:
    """Whether the section's exchange began with much the same words."""
    earlier = section.heading or section.text.partition("\nAgent:")[0].removeprefix("Person:")
    ours, theirs = set(content_words(prompt)), set(content_words(earlier))
    return section.passage.role == "exchange" and len(ours & theirs) >= _ECHO * len(ours | theirs)


def _when(section: Section) -> tuple[date, float]:
    return section.passage.day or date.min, section.passage.occurred


def _fitting(chosen: list[Section], more: Iterable[Section]) -> list[Section]:
    for section in more:
        is_new = section.words.strip() and all(section.words != other.words for other in chosen)
        if is_new and fits(render_recall([*chosen, section])):
            chosen = [*chosen, section]
    return chosen


def _bearing(evidence: Evidence, best: np.ndarray, vagueness: float, restraint: float) -> np.ndarray:
    """Whether each candidate at `best` is about what the prompt is about.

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
        return np.zeros(len(best), bool)
    # Only these words are stemmed well enough for their absence to mean another subject.
    unknown = [not term.sections and term.keyword.word.isascii() for term in evidence.terms]
    doubt = 0.75 * max(0.0, vagueness) + 0.4 * lack + 0.05 * min(float(information[unknown].sum()), 3)
    support = 0.15 * names_something + 0.05 * np.clip(held - 2, 0, 3)
    by_meaning = similarity + support - doubt >= _BEARS + restraint
    by_words = held - 5 * restraint >= max(0.5 if names_something else 1.2, min(0.2 * total, 3.0))
    return np.where(np.isnan(similarity), by_words, by_meaning)


def _vagueness_by_words(evidence: Evidence) -> float:
    return _VAGUE if _information(evidence).sum() < _TELLING + 1 else 0.0


def _information(evidence: Evidence) -> np.ndarray:
    """For each keyword. A single Chinese or Japanese character is counted in its pairs."""
    shares = [
        (_PAIR if len(term.keyword.term) > 1 else 0) if is_unspaced(term.keyword.term) else 1
        for term in evidence.terms
    ]
    total = max(evidence.sections, _FEWEST_SECTIONS)
    weights = [term.weight / term.rarity * rarity(term.sections, total) for term in evidence.terms]
    return np.array(weights) * shares / rarity(0, total)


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
