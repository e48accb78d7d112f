"""Whether two statements give one subject different values."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from ..terms import stem
from . import english
from .statements import LIGHT, SORTS, Statement, Word, content, is_past

_GROUPS = [frozenset(group.split("/")) for group in english.EXCLUSIVE.split()]
_GROUPED = frozenset[str]().union(*_GROUPS)
_NEGATING = ("un", "dis")
_LONGEST_VALUE = 8
_MANY_VALUED = frozenset(map(stem, english.MANY_VALUED))
_NO_VALUE = frozenset(map(stem, english.CHANGES)) | LIGHT
_DATE_PARTS = ("year", "month", "number")
_BETWEEN_DATE_PARTS = ("on", "in", "of", "the", ",")
_MEASURES = ("number", "year", "month", "weekday", "ordinal")


def differ_in_value(one: Statement, other: Statement) -> bool:
    if one.negated is not None or other.negated is not None or _is_episode(one) or _is_episode(other):
        return False
    mutual = (_ends_differently, _describe_oppositely, _date_one_event_differently)
    one_way = (_fills_slot_differently, _is_another_sort)
    return any(rule(one, other) for rule in (*mutual, *one_way)) or any(rule(other, one) for rule in one_way)


def has_opposite(word: Word) -> bool:
    """Of two words that exclude each other, this holds for at least one."""
    return word.text in _GROUPED or word.text.startswith(_NEGATING)


def _is_episode(statement: Statement) -> bool:
    """ "I ran 5 km" and "I ran 7 km" can both be true."""
    told = statement.subject[0].text in english.SPEAKERS and is_past(statement.said[0])
    return told and not statement.announces_change


def _ends_differently(one: Statement, other: Statement) -> bool:
    """Word for word the same from the verb up to a value, which ends both sentences."""
    shared = 0
    while shared < min(len(one.said), len(other.said)) and one.said[shared].key == other.said[shared].key:
        shared += 1
    last = one.said[shared - 1].text
    if not shared or not (one.has_value or last == "of" or last in english.COPULAS):
        return False
    frame, values = one.said[:shared], (one.said[shared:], other.said[shared:])
    ours, theirs = ({word.key for word in content(value)} for value in values)
    if not ours or not theirs or ours <= theirs or theirs <= ours:
        return False
    if not all(map(_is_bare_value, values)) or _takes_many(frame):
        return False
    kinds = [content(value)[0].kind for value in values]
    if any(kind in _MEASURES for kind in kinds):
        return False  # a measure has a unit and a scope, which the slot rule compares
    if frame[-1].text in english.COPULAS:
        # "The capital of X is …" names one thing; "X is …" has many endings that are all true.
        role = len(one.subject) > 1 and any(word.kind == "word" for word in one.subject)
        plain = len(one.subject) > 2 and all(_is_noun_phrase(value) for value in values)
        return role and (kinds == ["name", "name"] or plain)
    named = kinds == ["name", "name"] and one.subject[0].text not in english.SPEAKERS
    return bool(content(frame)) and (named or (frame[-1].text == "of" and len(content(frame)) > 1))


def _takes_many(frame: Sequence[Word]) -> bool:
    """ "Wrote X" and "wrote Y" agree; "was written by X" and "was written by Y" do not."""
    active = bool(frame) and frame[0].text not in english.COPULAS
    return active and any(word.key in _MANY_VALUED for word in frame)


def _is_another_sort(claim: Statement, other: Statement) -> bool:
    """ "X is a film" and "X is a book", where X is a name."""
    if any(word.kind == "word" for word in claim.subject):
        return False
    ours, theirs = _sort_of(claim), _sort_of(other)
    return None not in (ours, theirs) and all(SORTS.get(word.key) != ours for word in other.said)


def _sort_of(statement: Statement) -> int | None:
    """By the last word of the noun phrase after "is a"."""
    said = statement.said
    if len(said) < 3 or said[0].text not in english.COPULAS or said[1].text not in ("a", "an", "the"):
        return None
    ends = (at for at in range(3, len(said)) if said[at].kind == "stop" or is_past(said[at]))
    head = said[next(ends, len(said)) - 1]
    return SORTS.get(head.key) if head.kind == "word" else None


def _is_bare_value(words: Sequence[Word]) -> bool:
    """A name or a short phrase, with no clause of its own."""
    clause = any(word.text in english.AUXILIARIES or word.text == ";" for word in words)
    plain = sum(word.kind == "word" for word in words)
    return len(words) <= _LONGEST_VALUE and not clause and plain <= 2


def _is_noun_phrase(words: Sequence[Word]) -> bool:
    return all(word.kind != "stop" and not is_past(word) and not word.text.endswith("ing") for word in words)


def _fills_slot_differently(claim: Statement, other: Statement) -> bool:
    """The other says all that the claim does but for one value, and has a rival in that value's place."""
    changed = claim.announces_change or other.announces_change
    if not claim.has_value and len(claim.keys - other.keys - _NO_VALUE) > 1 + changed:
        return False  # Only a single plain word can have an opposite.
    verb = next((word for word in claim.said[:2] if word.kind == "word"), None) if changed else None
    missing = [
        at
        for at, word in enumerate(claim.said[: claim.asserted])
        if word.kind != "stop"
        and word.key not in other.keys
        and word is not verb
        and word.key not in _NO_VALUE
    ]
    if missing and _other_nationality(claim, missing, other):
        return True
    if not missing or any(
        word.kind != "stop" and word.key in other.keys for word in _between(claim, missing)
    ):
        return False
    value = claim.said[missing[0]]
    rivals = [at for at, word in enumerate(other.said) if word.kind != "stop" and word.key not in claim.keys]
    if len(missing) == 1 and any(_exclude(value, other.said[at]) for at in rivals):
        return True
    if any(claim.said[at].kind == "word" for at in missing) or _is_rough(claim.said, missing[0]):
        return False
    if value.kind == "name" and _takes_many(claim.said[: missing[0]]):
        return False
    return any(
        _same_kind(value, other.said[at])
        and not _is_rough(other.said, at)
        and _same_place(claim, missing, other, at, changed)
        for at in rivals
    )


def _other_nationality(claim: Statement, missing: list[int], other: Statement) -> bool:
    ours, theirs = _nationality(claim), _nationality(other)
    return (
        ours is not None
        and theirs is not None
        and ours in missing
        and other.said[theirs].key not in claim.keys
    )


def _nationality(statement: Statement) -> int | None:
    """Where "French" stands in "is a French …"."""
    for at, word in enumerate(statement.said[:6] if statement.said[0].text in english.COPULAS else ()):
        if word.kind == "name" and word.text.endswith(("an", "ese", "ish", "ench", "i")):
            return at
        if at > 1 and word.kind == "stop":
            break
    return None


def _between(claim: Statement, positions: list[int]) -> Sequence[Word]:
    return claim.said[positions[0] : positions[-1]]


def _same_kind(one: Word, other: Word) -> bool:
    if one.kind == "name" and one.text.isalpha() and one.text[:4] == other.text[:4]:
        return False  # Europe, European
    return one.kind == other.kind or {one.kind, other.kind} == {"number", "year"}


def _is_rough(words: Sequence[Word], at: int) -> bool:
    return words[at].kind == "number" and at > 0 and words[at - 1].text in english.APPROXIMATIONS


def _same_place(claim: Statement, missing: list[int], other: Statement, at: int, changed: bool) -> bool:
    """Whether the words around the claim's value are those around the rival at `at`."""
    value, rival = claim.said[missing[0]], other.said[at]
    before, after = (_plain(words) for words in (claim.said[: missing[0]], claim.said[missing[-1] + 1 :]))
    rival_before, rival_after = _plain(other.said[:at]), _plain(other.said[at + 1 :])
    follows = bool(before) and before[-1:] == rival_before[-1:]
    if value.kind == "name":
        leads = claim.said[missing[0] - 1], other.said[at - 1 - (other.said[at - 1].text == "the")]
        leads_in = leads[0].key == leads[1].key or {leads[0].text, leads[1].text} <= {
            "in",
            "from",
            "at",
            "on",
        }
        if claim.subject[0].text in english.SPEAKERS and not (after or changed):
            return False
        # "Is a song by A" and "is a song that was recorded by B": the same link word, a few words on.
        nearby = (
            bool(before) and before[-1] in rival_before[-4:] and leads[0].text in ("by", "from", "on", "at")
        )
        return ((follows or nearby) and leads_in) or (changed and after == rival_after)
    if value.kind != rival.kind:
        return follows and after[:1] == rival_after[:1]
    if value.kind in ("number", "ordinal"):
        return (
            after[0] in rival_after[:2]
            if after and not follows
            else follows or changed or not (before or rival_before)
        )
    return follows or sum(word.kind == value.kind for word in other.said) == 1


def _plain(words: Sequence[Word]) -> list[str]:
    return [word.key for word in words if word.kind == "word"]


def _describe_oppositely(one: Statement, other: Statement) -> bool:
    """ "The largest port" and "the smallest port"."""
    ours, theirs = (_descriptions(side, besides=rival) for side, rival in ((one, other), (other, one)))
    return any(
        thing == same and _exclude(word, opposite) for word, thing in ours for opposite, same in theirs
    )


def _exclude(one: Word, other: Word) -> bool:
    prefixed = any(prefix + a.text == b.text for prefix in _NEGATING for a, b in ((one, other), (other, one)))
    return prefixed or any(one.text in group and other.text in group for group in _GROUPS)


def _descriptions(statement: Statement, *, besides: Statement) -> list[tuple[Word, str]]:
    """Each word that the other statement lacks, with the word that it describes."""
    pairs = pairwise(statement.said[: statement.asserted])
    return [
        (word, thing.key)
        for word, thing in pairs
        if word.key not in besides.keys and word.kind == thing.kind == "word"
    ]


def _date_one_event_differently(one: Statement, other: Statement) -> bool:
    """ "Founded in May 1990" and "a firm, founded on 3 May 1991, that…"."""
    ours, theirs = dict(_event_dates(one.said)), dict(_event_dates(other.said))
    return any(theirs.get(part, value) != value for part, value in ours.items())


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
