"""Disagreements that show at one spot of two sentences, however much else each goes on to say."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from . import english
from .statements import Statement, Word

_GROUPS = [frozenset(group.split("/")) for group in english.EXCLUSIVE.split()]
_GROUPED = frozenset[str]().union(*_GROUPS)
_NEGATING = ("un", "dis")
_DATE_PARTS = ("year", "month", "number")
_BETWEEN_DATE_PARTS = ("on", "in", "of", "the", ",")


def dates_one_event_differently(one: Statement, other: Statement) -> bool:
    """ "Founded in May 1990" and "a firm, founded on 3 May 1991, that…"."""
    ours, theirs = dict(_event_dates(one.said)), dict(_event_dates(other.said))
    return any(theirs.get(part, value) != value for part, value in ours.items())


def describes_oppositely(one: Statement, other: Statement) -> bool:
    """ "The largest port" and "the smallest port"."""
    ours, theirs = (_descriptions(side, besides=rival) for side, rival in ((one, other), (other, one)))
    return any(thing == same and exclude(word, opposite) for word, thing in ours for opposite, same in theirs)


def exclude(one: Word, other: Word) -> bool:
    prefixed = any(prefix + a.text == b.text for prefix in _NEGATING for a, b in ((one, other), (other, one)))
    return prefixed or any(one.text in group and other.text in group for group in _GROUPS)


def has_opposite(word: Word) -> bool:
    """Of two words that exclude each other, this holds for at least one."""
    return word.text in _GROUPED or word.text.startswith(_NEGATING)


def _event_dates(said: Sequence[Word]) -> Iterator[tuple[tuple[str, str], str]]:
    """The year and the month of each thing that happens to a subject only once."""
    for at, event in enumerate(said):
        if event.text in english.ONE_OFF_EVENTS:
            date = takewhile(
                lambda word: word.kind in _DATE_PARTS or word.text in _BETWEEN_DATE_PARTS, said[at + 1 :]
            )
            yield from (
                ((event.text, word.kind), word.key) for word in date if word.kind in ("year", "month")
            )


def _descriptions(statement: Statement, *, besides: Statement) -> list[tuple[Word, str]]:
    """Each word that the other statement lacks, with the word that it describes."""
    pairs = pairwise(statement.said[: statement.asserted])
    return [
        (word, thing.key)
        for word, thing in pairs
        if word.key not in besides.keys and word.kind == thing.kind == "word"
    ]
