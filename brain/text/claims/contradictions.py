"""Find the statements that disagree, in a pair of texts or among many."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from ...base.progress import beat
from ..sentences import sentences
from .negations import denies
from .pairing import pairs_to_compare
from .statements import Statement, read_statement
from .subjects import refers_back, same_subject
from .value_changes import differ_in_value

_MAX_SENTENCES = 40


class Clash(NamedTuple):
    kind: Literal["value", "negation"]
    first: str
    second: str
    """The sentence of each text that disagrees with the other."""


def clash(one: str, other: str) -> Clash | None:
    """The first disagreement between two sentences or short texts. Their order does not matter.

    The two are taken to be on one matter, so "it" or "the service" in one may stand for a name in the other.
    """
    theirs = _statements(other)
    pairs = (_compare(first, second) for first in _statements(one) for second in theirs)
    return next(filter(None, pairs), None)


def changes_value(old: str, new: str) -> bool:
    return clash(old, new) is not None


def find_clashes(texts: Sequence[str]) -> list[tuple[int, int, Clash]]:
    """Pairs of positions, the earlier first. Each statement meets only a few, so the time is linear.

    The texts may be on any matters, so only statements that name the same subject meet.
    """
    by_subject: defaultdict[tuple[str, ...], list[tuple[int, Statement]]] = defaultdict(list)
    named = set[tuple[str, ...]]()
    for at, text in enumerate(texts):
        for statement in filter(_stands_alone, _statements(text)):
            by_subject[subject := tuple(word.key for word in statement.subject)].append((at, statement))
            if statement.subject[-1].kind == "name" and subject[-1].isalpha():
                named.add(subject)
    for subject in sorted(subject for subject in named if len(subject) > 1):
        # A name may be given in part, so its last word will do.
        by_subject[subject[-1:]] += by_subject.pop(subject)
    found: dict[tuple[int, int], Clash] = {}
    for group in (group for group in by_subject.values() if len(group) > 1):
        beat()
        group.sort(key=itemgetter(0))
        for first, second in pairs_to_compare([statement for _, statement in group]):
            (earlier_at, earlier), (at, statement) = group[first], group[second]
            specific = statement.subject[-1].kind == "name" or len(earlier.keys & statement.keys) > 1
            if earlier_at != at and specific and (disagreement := _compare(earlier, statement)):
                found.setdefault((earlier_at, at), disagreement)
    return [(*pair, disagreement) for pair, disagreement in sorted(found.items())]


def _statements(text: str) -> list[Statement]:
    beat()
    return [found for sentence in sentences(text)[:_MAX_SENTENCES] if (found := read_statement(sentence))]


def _stands_alone(statement: Statement) -> bool:
    """ "It costs 5" and "Price: 5" are about whatever their own note is about."""
    return not refers_back(statement) and statement.said[0].text not in (":", "=")


def _compare(one: Statement, other: Statement) -> Clash | None:
    if not same_subject(one, other):
        return None
    if denies(one, other) or denies(other, one):
        return Clash("negation", one.sentence, other.sentence)
    return Clash("value", one.sentence, other.sentence) if differ_in_value(one, other) else None
