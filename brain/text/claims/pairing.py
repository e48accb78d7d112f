"""Which of many statements on one subject are worth comparing, so that the time stays linear."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple

from .negations import affirmed_keys, denied_words, forms_of
from .statements import LIGHT, Statement
from .value_changes import has_opposite

_NEIGHBOURS = 6


class _Stance(NamedTuple):
    """Enough of a statement to tell at once that most of its neighbours cannot disagree with it."""

    keys: frozenset[str]
    denied: frozenset[str] | None = None
    """For a negation, the forms of the last word that it covers."""
    affirmed: frozenset[str] = frozenset()
    has_rivals: bool = False
    """Whether it holds anything that a rule for values looks at."""


def pairs_to_compare(statements: Sequence[Statement]) -> list[tuple[int, int]]:
    """The pairs worth comparing among statements on one matter, the earlier first."""
    stances = [_stance(statement) for statement in statements]
    if len(statements) <= _NEIGHBOURS + 1:
        pairs = combinations(range(len(statements)), 2)
        return [pair for pair in pairs if _may_clash(stances[pair[0]], stances[pair[1]])]
    uses = Counter(chain.from_iterable(statement.keys for statement in statements))
    latest: defaultdict[object, deque[int]] = defaultdict(partial(deque, maxlen=_NEIGHBOURS))
    pairs = []
    for number, (statement, stance) in enumerate(zip(statements, stances, strict=True)):
        shared = sorted([(uses[key], key) for key in statement.keys if uses[key] > 1])
        subject = tuple([word.key for word in statement.subject])
        frame = [word.key for word in statement.subject + statement.said if word.kind == "word"]
        near: set[int] = set()
        for label in (subject, (subject, *frame), *[key for _, key in shared[:3]]):
            near.update(latest[label])
            latest[label].append(number)
        pairs += [(other, number) for other in sorted(near) if _may_clash(stances[other], stance)]
    return pairs


def _stance(statement: Statement) -> _Stance:
    if statement.negated is not None:
        forms = (form for word in denied_words(statement)[-1:] for form in forms_of(word))
        return _Stance(statement.keys, denied=frozenset(forms))
    has_rivals = (
        statement.has_value
        or len(statement.subject) > 2
        or all(word.kind != "word" for word in statement.subject)
        or any(word.text == "of" or has_opposite(word) for word in statement.said)
    )
    return _Stance(statement.keys, None, affirmed_keys(statement) - LIGHT, has_rivals)


def _may_clash(one: _Stance, other: _Stance) -> bool:
    """False only where the two cannot disagree."""
    if one.denied is None:
        if other.denied is None:
            return one.has_rivals or other.has_rivals
        return not other.denied.isdisjoint(one.keys) or one.affirmed <= other.keys
    return other.denied is None and _may_clash(other, one)
