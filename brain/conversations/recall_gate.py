"""Whether a prompt needs a recall at all. Most do not.

Closeness alone cannot tell: nothing is closer to "run the tests" than the last time that it was typed. So a
passage's similarity is lowered for a prompt that says little, and raised for the rare words that they share.

Information is counted in words that the scope has never seen: a word in every passage has none.
"""

import numpy as np

from ..index.evidence import Evidence
from ..index.matching import rarity
from ..index.reader import Section
from ..text.terms import content_words, share_of_word
from ..vault.captures.git_commit import parse_commit

VAGUE = 0.12  # the similarity to the empty text from which a prompt is about nothing in particular
_TELLING = 1.5  # A prompt with less information could have been typed on any day.
_BEARS = 0.25  # the strength that a passage must have
_RESTRAINT, _MOST_RESTRAINT = 0.005, 0.2  # what each passage already given adds to that, and all of them
_RARE = 0.5  # the information from which an identifier names something
_ECHO = 0.6  # the share of words from which two prompts are the same
_FEWEST_SECTIONS = 20  # Among fewer, a word that they all share need not be a common one.
_COMMIT_SHARES = 1.8  # the information that a commit with no body, or no vector, must share with the prompt


def bearing(evidence: Evidence, best: np.ndarray, vagueness: float, given: int) -> np.ndarray:
    """Whether each candidate at `best` is about what the prompt is about.

    The more passages the conversation has been `given`, the closer further ones must be.
    """
    information, restraint = _information(evidence), min(_RESTRAINT * given, _MOST_RESTRAINT)
    total, held = float(information.sum()), information @ evidence.holds[:, best]
    names_something = bool(evidence.holds[_identifiers(evidence)][:, best].any())
    lack = 0.0 if names_something else max(0.0, 1 - total / _TELLING)
    if lack and vagueness >= VAGUE:
        return np.zeros(len(best), bool)
    # Only these words are stemmed well enough for their absence to mean another subject.
    unknown = [not term.sections and term.keyword.word.isascii() for term in evidence.terms]
    doubt = 0.75 * max(0.0, vagueness) + 0.4 * lack + 0.05 * min(float(information[unknown].sum()), 3)
    support = 0.15 * names_something + 0.05 * np.clip(held - 2, 0, 3)
    similarity = evidence.similarity[best]
    by_meaning = similarity + support - doubt >= _BEARS + restraint
    by_words = held - 5 * restraint >= max(0.5 if names_something else 1.2, min(0.2 * total, 3.0))
    return np.where(np.isnan(similarity), by_words, by_meaning)


def vagueness_by_words(evidence: Evidence) -> float:
    """What stands in for the embedder's measure where there is none."""
    return VAGUE if _information(evidence).sum() < _TELLING + 1 else 0.0


def is_echo(prompt: str, section: Section) -> bool:
    """Whether the section's exchange began with much the same words."""
    earlier = section.heading or section.text.partition("\nAgent:")[0].removeprefix("Person:")
    ours, theirs = set(content_words(prompt)), set(content_words(earlier))
    return section.passage.role == "exchange" and len(ours & theirs) >= _ECHO * len(ours | theirs)


def chance_commits(evidence: Evidence, order: np.ndarray, sections: list[Section]) -> np.ndarray:
    """Which sections are commits that share too little with the prompt. Among thousands, one resembles any."""
    information = _information(evidence)
    held = np.where(_identifiers(evidence), _COMMIT_SHARES, information) @ evidence.holds[:, order]
    commits = [parse_commit(section.text) for section in sections]
    is_bare = np.array([commit is not None and "\n" not in commit[0] for commit in commits])
    by_words_alone = np.array(list(map(bool, commits))) & np.isnan(evidence.similarity[order])
    return (is_bare | by_words_alone) & (held < min(_COMMIT_SHARES, 0.9 * float(information.sum())))


def _identifiers(evidence: Evidence) -> np.ndarray:
    """Which keywords are rare identifiers, such as the name of a file or a function."""
    return np.array([term.keyword.exact for term in evidence.terms], bool) & (_information(evidence) > _RARE)


def _information(evidence: Evidence) -> np.ndarray:
    """For each keyword."""
    shares = [share_of_word(term.keyword.term) for term in evidence.terms]
    total = max(evidence.sections, _FEWEST_SECTIONS)
    weights = [term.weight / term.rarity * rarity(term.sections, total) for term in evidence.terms]
    return np.array(weights) * shares / rarity(0, total)
