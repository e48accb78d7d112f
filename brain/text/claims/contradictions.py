"""The three ways in which two statements about one subject disagree."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import chain, combinations
from operator import itemgetter
from typing import Literal, NamedTuple

from ...base.progress import beat
from ..sentences import sentences
from ..terms import stem
from . import english
from .statements import Statement, Word, is_past, read_statement
from .value_changes import dates_one_event_differently, describes_oppositely, exclude, has_opposite

_MAX_SENTENCES = 40
_NEIGHBOURS = 6
_LONGEST_VALUE = 8
_MANY_VALUED = frozenset(map(stem, english.MANY_VALUED))
_CHANGES = frozenset(map(stem, english.CHANGES))
_LIGHT = frozenset(map(stem, english.LIGHT_WORDS))
_NO_VALUE = _CHANGES | _LIGHT
_SORTS = {stem(word): sort for sort, line in enumerate(english.SORTS.splitlines()) for word in line.split()}
_MEASURES = ("number", "year", "month", "weekday", "ordinal")


class Clash(NamedTuple):
    kind: Literal["value", "negation"]
    first: str
    second: str
    """The sentence of each text that disagrees with the other."""


class _Stance(NamedTuple):
    """Enough of a statement to tell at once that most of its neighbours cannot disagree with it."""

    keys: frozenset[str]
    denied: frozenset[str] | None = None
    """For a negation, the forms of the last word that it covers."""
    affirmed: frozenset[str] = frozenset()
    has_rivals: bool = False
    """Whether it holds anything that a rule for values looks at."""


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
        for first, second in _neighbours([statement for _, statement in group]):
            (earlier_at, earlier), (at, statement) = group[first], group[second]
            specific = statement.subject[-1].kind == "name" or len(earlier.keys & statement.keys) > 1
            if earlier_at != at and specific and (disagreement := _compare(earlier, statement)):
                found.setdefault((earlier_at, at), disagreement)
    return [(*pair, disagreement) for pair, disagreement in sorted(found.items())]


def _neighbours(statements: Sequence[Statement]) -> list[tuple[int, int]]:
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


def _statements(text: str) -> list[Statement]:
    beat()
    return [found for sentence in sentences(text)[:_MAX_SENTENCES] if (found := read_statement(sentence))]


def _stands_alone(statement: Statement) -> bool:
    """ "It costs 5" and "Price: 5" are about whatever their own note is about."""
    return not _refers_back(statement) and statement.said[0].text not in (":", "=")


def _stance(statement: Statement) -> _Stance:
    if statement.negated is not None:
        forms = (form for word in _denied(statement)[-1:] for form in _forms(word))
        return _Stance(statement.keys, denied=frozenset(forms))
    has_rivals = (
        statement.has_value
        or len(statement.subject) > 2
        or all(word.kind != "word" for word in statement.subject)
        or any(word.text == "of" or has_opposite(word) for word in statement.said)
    )
    return _Stance(statement.keys, None, _affirmed(statement) - _LIGHT, has_rivals)


def _may_clash(one: _Stance, other: _Stance) -> bool:
    """False only where `_compare` would find nothing."""
    if one.denied is None:
        if other.denied is None:
            return one.has_rivals or other.has_rivals
        return not other.denied.isdisjoint(one.keys) or one.affirmed <= other.keys
    return other.denied is None and _may_clash(other, one)


def _topic(statement: Statement) -> str:
    return statement.subject[-1].key


def _compare(one: Statement, other: Statement) -> Clash | None:
    if not _same_subject(one, other):
        return None
    if _denies(one, other) or _denies(other, one):
        return Clash("negation", one.sentence, other.sentence)
    if one.negated is not None or other.negated is not None or _is_episode(one) or _is_episode(other):
        return None
    mutual = (_ends_differently, dates_one_event_differently, describes_oppositely)
    one_way = (_fills_slot_differently, _is_another_sort)
    if any(rule(one, other) for rule in mutual) or any(
        rule(one, other) or rule(other, one) for rule in one_way
    ):
        return Clash("value", one.sentence, other.sentence)
    return None


def _same_subject(one: Statement, other: Statement) -> bool:
    """The same words, or one name with and without its first or middle parts."""
    if one.subject == other.subject:
        return _topic(one) not in english.PRONOUNS
    if _refers_back(one) != _refers_back(other):
        named, unnamed = (other, one) if _refers_back(one) else (one, other)
        return named.subject[-1].kind == "name" and _speaks_of(unnamed, named)
    if _topic(one) != _topic(other) or _topic(one) in english.PRONOUNS:
        return False
    short, long = sorted(([word.key for word in side.subject] for side in (one, other)), key=len)
    if short == long:
        return True
    names = all(word.kind == "name" and word.text.isalpha() for word in (*one.subject, *other.subject))
    if not names or len(long) > 5:
        return False
    if len(short) == 1:
        return len(long) > 1 and _one_says_more(one, other)
    return set(short) < set(long) or (len(short) < len(long) and long[0].startswith(short[0]))  # Tim, Timothy


def _refers_back(statement: Statement) -> bool:
    """ "It", "she" or "the film": a subject that was named earlier."""
    first = statement.subject[0]
    general = first.kind == "word" and first.key in _SORTS and statement.sentence.startswith("The ")
    return first.text in english.PRONOUNS or (general and len(statement.subject) == 1)


def _speaks_of(unnamed: Statement, named: Statement) -> bool:
    """With no subject to go by, the two must share what they say."""
    return any(word.key in unnamed.keys for word in _content(named.said))


def _one_says_more(one: Statement, other: Statement) -> bool:
    """Prose goes on with a surname alone. Two bare facts about "Virginia" and "West Virginia" do not."""
    short, long = sorted((one, other), key=lambda side: len(side.subject))
    return len(short.keys) > len(long.keys)


def _is_episode(statement: Statement) -> bool:
    """ "I ran 5 km" and "I ran 7 km" can both be true."""
    told = statement.subject[0].text in english.SPEAKERS and is_past(statement.said[0])
    return told and not statement.announces_change


def _content(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.kind != "stop"]


def _denies(denial: Statement, other: Statement) -> bool:
    """The other affirms everything that this one's negation covers."""
    if denial.negated is None or other.negated is not None:
        return False
    denied = _denied(denial)
    if denied and all(not other.keys.isdisjoint(_forms(word)) for word in denied):
        return True
    # "Runs on Linux but not on Windows" denies "runs on Windows".
    affirmed = _affirmed(other)
    scope = {word.key for word in _content(denial.said[denial.negated : denial.negated + 6])[:2]}
    return (
        bool(scope)
        and affirmed - _LIGHT <= denial.keys
        and len(scope & affirmed) >= min(2, len(affirmed), len(scope)) > 0
    )


def _denied(denial: Statement) -> list[Word]:
    after = enumerate(denial.said[(start := (denial.negated or 0) + 1) :], start)
    ends = (at for at, word in after if word.text in (";", "because"))
    denied = _content(denial.said[: next(ends, denial.asserted)])
    return [word for word in denied if word.key not in _LIGHT] or denied


def _affirmed(statement: Statement) -> frozenset[str]:
    return frozenset(word.key for word in _content(statement.said[: statement.asserted]))


def _forms(word: Word) -> list[str]:
    """Also as another part of speech, which stemming does not join: "write" and "writer"."""
    return [word.key + ending for ending in (("", "r", "er", "or") if word.kind == "word" else ("",))]


def _ends_differently(one: Statement, other: Statement) -> bool:
    """Word for word the same from the verb up to a value, which ends both sentences."""
    shared = 0
    while shared < min(len(one.said), len(other.said)) and one.said[shared].key == other.said[shared].key:
        shared += 1
    last = one.said[shared - 1].text
    if not shared or not (one.has_value or last == "of" or last in english.COPULAS):
        return False
    frame, values = one.said[:shared], (one.said[shared:], other.said[shared:])
    ours, theirs = ({word.key for word in _content(value)} for value in values)
    if not ours or not theirs or ours <= theirs or theirs <= ours:
        return False
    if not all(map(_is_bare_value, values)) or _takes_many(frame):
        return False
    kinds = [_content(value)[0].kind for value in values]
    if any(kind in _MEASURES for kind in kinds):
        return False  # a measure has a unit and a scope, which the slot rule compares
    if frame[-1].text in english.COPULAS:
        # "The capital of X is …" names one thing; "X is …" has many endings that are all true.
        role = len(one.subject) > 1 and any(word.kind == "word" for word in one.subject)
        plain = len(one.subject) > 2 and all(_is_noun_phrase(value) for value in values)
        return role and (kinds == ["name", "name"] or plain)
    named = kinds == ["name", "name"] and one.subject[0].text not in english.SPEAKERS
    return bool(_content(frame)) and (named or (frame[-1].text == "of" and len(_content(frame)) > 1))


def _takes_many(frame: Sequence[Word]) -> bool:
    """ "Wrote X" and "wrote Y" agree; "was written by X" and "was written by Y" do not."""
    active = bool(frame) and frame[0].text not in english.COPULAS
    return active and any(word.key in _MANY_VALUED for word in frame)


def _is_another_sort(claim: Statement, other: Statement) -> bool:
    """ "X is a film" and "X is a book", where X is a name."""
    if any(word.kind == "word" for word in claim.subject):
        return False
    ours, theirs = _sort_of(claim), _sort_of(other)
    return None not in (ours, theirs) and all(_SORTS.get(word.key) != ours for word in other.said)


def _sort_of(statement: Statement) -> int | None:
    """By the last word of the noun phrase after "is a"."""
    said = statement.said
    if len(said) < 3 or said[0].text not in english.COPULAS or said[1].text not in ("a", "an", "the"):
        return None
    ends = (at for at in range(3, len(said)) if said[at].kind == "stop" or is_past(said[at]))
    head = said[next(ends, len(said)) - 1]
    return _SORTS.get(head.key) if head.kind == "word" else None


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
    if len(missing) == 1 and any(exclude(value, other.said[at]) for at in rivals):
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
