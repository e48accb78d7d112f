"""Which passages to recall for a prompt: the best matches, what followed them, and what amended them."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import islice

import numpy as np

from ..index.reader import Reader, Section
from ..search.query import in_order
from ..search.ranking import CANDIDATES, Weights, fuse, sequels
from ..search.superseded import Arranger, Place
from ..vault.captures.git_commit import parse_commit
from .recall_gate import VAGUE, bearing, chance_commits, is_echo, vagueness_by_words
from .recall_text import fits, render_recall

# A whole conversation's score would fill the block with passages of one, and `sequels` gives their context.
_WEIGHTS = Weights(
    keywords=0.6, meaning=0.6, typicality=0, note=0, date=0.3, name=0.5, exact=0.1, sequel=0.4, closing=0.1
)
_READ, _JUDGED, _TRIED = 100, 5, 16  # how many candidates are read, asked if they bear, and tried for size
_LEAST_SHARE = 0.65  # of the best passage's score
_SURE_SHARE = 0.85  # A match with as much goes before any amendment, which only resembles the best.
_LEAST_LEAD = 0.25  # after such a match, a passage is recalled whatever its own score
_FILED = 0.3  # what a filed line gains: it is short, was judged worth keeping, and follows no exchange
_SUBJECT = 3  # so many of the best passages say what the subject is
_SAME_SUBJECT = 0.5  # the similarity to them that a later passage must have
_FOR_A_CORRECTION = 150  # characters that are kept free for what the person said next
_AMENDED = 1  # how many amendments go before the weaker matches


def choose(reader: Reader, prompt: str, given: int = 0) -> list[Section]:
    """The passages to recall, best first, within the size of one block. None for most prompts.

    `given` is how many the conversation has had.
    """
    if not (ranked := _matches(reader, prompt, given)):
        return []
    matches = [place.section for place in ranked]
    sure = [place.section for place in ranked if place.score >= _SURE_SHARE]
    later = _amendments(reader, matches[:_SUBJECT])
    chosen = _fitting([], [*sure, *later[:_AMENDED], *matches, *later], _FOR_A_CORRECTION)
    last = {item.passage.conversation: item for item in sorted(chosen, key=_when)}
    for name in dict.fromkeys(item.passage.conversation for item in (matches[0], *later[:1])):
        # A correction such as "no, seven" shares no word with anything.
        if name in last and (following := reader.next_exchange(last[name])):
            whole = _fitting(chosen, [following])
            chosen = whole if whole != chosen else _fitting(chosen, [_prompt_of(following)])
    return chosen


def _matches(reader: Reader, prompt: str, given: int) -> list[Place]:
    """What bears on the prompt, best first. A score is a share of the best match's."""
    embedder = reader.embedder
    vector = embedder.embed_query(prompt) if embedder else None
    evidence = reader.evidence(prompt, vector, CANDIDATES)
    if not len(evidence.refs):
        return []
    scores = fuse(evidence, _WEIGHTS)
    order = in_order(evidence, scores, np.arange(len(scores)))[:_READ]
    vagueness = (
        embedder.vagueness(vector) if embedder and vector is not None else vagueness_by_words(evidence)
    )
    if not (bears := bearing(evidence, order[:_JUDGED], vagueness, given)).any():
        return []
    sections = [reader.section(ref) for ref in evidence.refs[order].tolist()]
    by_chance = chance_commits(evidence, order, sections)
    is_routine = vagueness >= VAGUE and any(is_echo(prompt, item) for item in sections[:_JUDGED])
    if is_routine or not (bears & ~by_chance[:_JUDGED]).any():
        return []
    scores /= max(float(scores[order[0]]), 1e-9)
    leads, closes = sequels(evidence, scores, order)
    is_filed = np.array([section.passage.role == "fact" for section in sections])
    scores[order] += _WEIGHTS.sequel * leads + _WEIGHTS.closing * closes + _FILED * is_filed
    kept = (scores[order] >= _LEAST_SHARE) | (leads >= _LEAST_LEAD)
    kept[:_JUDGED] |= bears
    places = Arranger(reader).places(evidence, scores, in_order(evidence, scores, order[kept & ~by_chance]))
    # What replaced a fact comes just before it, and is given in its place.
    return [place for place in islice(places, _TRIED) if place.likely or not place.replaced_by]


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


def _still_holds(reader: Reader, section: Section) -> bool:
    """A capture that was filed is left to its line, which says whether it does."""
    passage = section.passage
    if passage.replaced_by or any(reader.replacing(name) for name in passage.ids):
        return False
    return not (passage.role == "capture" and reader.citing(passage.ids[0]))


def _prompt_of(section: Section) -> Section:
    """The opening passage of an exchange, without the reply."""
    return replace(section, passage=section.passage._replace(text=section.text.partition("\nAgent:")[0]))


def _when(section: Section) -> tuple[date, float]:
    return section.passage.day or date.min, section.passage.occurred


def _fitting(chosen: list[Section], more: Iterable[Section], spare: int = 0) -> list[Section]:
    """`chosen`, and those of `more` that are new and fit."""
    for section in more:
        is_new = section.words.strip() and all(section.words != other.words for other in chosen)
        if is_new and fits(render_recall([*chosen, section]), spare):
            chosen = [*chosen, section]
    return chosen
