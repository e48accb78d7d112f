"""Whether a new statement likely gives another value for what an earlier one states."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from ....text.claims import changes_value
from ....text.claims.statements import read_statement
from ....text.numbers import numbers
from ....text.sentences import sentences
from ....text.stop_words import STOP_WORDS
from ....text.terms import content_words
from ...grounding import CALENDAR, DECISION_CUES, is_negated
from .kinds import without_label
from .matching import CHANGE, is_too_far, spoken
from .networks import chance
from .titles import subject_of

_BEFORE_VALUES = STOP_WORDS | {"under", "within", "below", "above", "around", "every", "least", "roughly"}
_LONGEST_STATEMENT = 400
_SAME_PASSAGE = 0.8
_NAME = re.compile(r"(?<=[\w,:] )(?!I\b)[A-Z][\w.+-]*|[#@`/][\w./-]+|\b[a-z]+[-_.][\w.-]*\w")
_VERB = re.compile(r" (?:is|are|was|were|has|have) ")
_SAME = re.compile(
    r"(?i)\b(?:also|too|as well|another|still|remains?|remind\w+|as (?:before|ever|always)|unchanged)\b"
)
_OPPOSED = [
    set(group.split("/"))
    for group in """production/prod/staging/sandbox/dev/development/test/local internal/external/public/private
    ios/android minimum/maximum/min/max read/write/reads/writes upload/download inbound/outbound free/paid
    weekday/weekend/weekdays/weekends primary/replica/backup mobile/desktop summer/winter domestic/international
    input/output training/evaluation/validation request/limit adult/child/adults/children""".split()  # noqa: SIM905
]


def replacing_chance(old: str, new: str, similarity: float, closest: float) -> float:
    """That `new` gives another value for what `old` states."""
    signs = replacing_signs(old, new, similarity, closest)
    return (signs["one number"] or signs["clash"] or chance("replaces", signs)) if signs else 0


def replacing_signs(old: str, new: str, similarity: float, closest: float) -> dict[str, float] | None:
    """None where it cannot be so, however alike they are."""
    too_far = is_too_far(similarity, closest)
    if too_far or max(len(old), len(new)) > _LONGEST_STATEMENT:
        return None
    changed, old, new = bool(CHANGE.search(new)), without_label(old), without_label(new)
    if similarity < _SAME_PASSAGE and min(len(sentences(old)), len(sentences(new))) > 1:
        if not changed or len(new) > _LONGEST_STATEMENT / 3:
            return None  # Two passages can disagree in passing, about different things.
    before, after = _Wording.of(old), _Wording.of(new)
    alignment = SequenceMatcher(None, spoken(old), spoken(new), autojunk=False)
    edits = [edit for edit in alignment.get_opcodes() if edit[0] != "equal"]
    alike, clashes = alignment.ratio(), changes_value(old, new)
    negated = is_negated(old) != is_negated(new)
    only_adds = before.words <= after.words and not (changed or clashes)
    says_no_other = not negated and (only_adds or after.words <= before.words)
    if says_no_other or not before.words & after.words:
        return None
    if not changed and (_names_another(old, new) or (not clashes and _is_another_matter(old, new))):
        return None
    return {
        "similarity": similarity,
        "behind": 3 * (closest - similarity),
        "change word": changed,
        "sameness word": bool(_SAME.search(new)),
        "clash": clashes,
        "one number": _differs_in_one_number(old, new),
        "negation": negated,
        "decisions": all(map(DECISION_CUES.search, (old, new))),
        "alike": alike,
        "one edit": alike > 0.5 and len(edits) == 1,
        "several edits": alike > 0.5 and len(edits) > 1 and not changed,
        "early edit": alike > 0.4
        and any(edit[0] == "replace" and edit[1] <= 2 for edit in edits)
        and not changed,
        "opposed": any(before.all & pair and after.all & pair - before.all for pair in _OPPOSED),
        **_compared("words", before.plain, after.plain),
        **_compared("numbers", before.numbers, after.numbers),
        **_compared("names", before.names, after.names),
        **_compared("days", before.days, after.days),
        **_compared("units", before.units, after.units),
        "old subject": _share(before.subject, after.words),
        "new subject": _share(after.subject, before.words),
        "new plain words": min(len(after.plain - before.plain), 6) / 3,
        "lost plain words": min(len(before.plain - after.plain), 6) / 3,
    }


class _Wording(NamedTuple):
    all: set[str]
    words: set[str]
    """Stems, without stop words."""
    plain: set[str]
    """Those that are no value."""
    subject: set[str]
    numbers: set[str]
    names: set[str]
    days: set[str]
    units: set[str]

    @staticmethod
    @lru_cache(maxsize=256)
    def of(text: str) -> "_Wording":
        words, names = set(content_words(text)), {name.casefold().rstrip(".") for name in _NAME.findall(text)}
        values = content_words(" ".join(names))
        return _Wording(
            all=set(re.findall(r"[a-z]+", text.lower())),
            words=words,
            plain={word for word in words.difference(values) if not word[0].isdigit()},
            subject=set(content_words(subject_of(text))),
            numbers=numbers(text),
            names=names,
            days={day.lower() for day in CALENDAR.findall(text)},
            units=set(re.findall(r"\d ?([a-z%]+)", text.lower())),
        )


def _compared(name: str, before: set[str], after: set[str]) -> dict[str, float]:
    return {
        f"{name} kept": _share(before, after),
        f"{name} known": _share(after, before),
        f"{name} swapped": bool(before - after and after - before),
        f"{name} on one side": bool(before) != bool(after),
    }


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / max(1, len(part))


def _names_another(old: str, new: str) -> bool:
    """The same words about another thing: `server 3` and `server 4`, `the capital of A` and `of B`."""
    ours, theirs = (_VERB.split(text, 1)[0] for text in (old, new))
    if ours == old or theirs == new:
        return False
    before, after = (numbers(part) | set(_NAME.findall(part)) for part in (ours, theirs))
    return bool(before - after and after - before)


def _is_another_matter(old: str, new: str) -> bool:
    """The old one is about a name that the new one lacks, or the two share nothing but a subject."""
    if not (one := read_statement(old)) or not (other := read_statement(new)):
        return False
    names = [word.key for word in one.subject[1:] if word.kind == "name"]
    if names and not other.keys.issuperset(names) and any(word.kind == "name" for word in other.subject[1:]):
        return True
    before, after = _Wording.of(old), _Wording.of(new)
    measured = (before.numbers and after.numbers) or (before.days and after.days)
    return not measured and not (one.keys & other.keys) - {
        word.key for word in (*one.subject, *other.subject)
    }


def _differs_in_one_number(old: str, new: str) -> bool:
    """After a small word or a verb a number is a value. After a noun it is a name: `server 3`, `server 4`."""
    before, after = spoken(old), spoken(new)
    changed = [at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]]
    if len(before) != len(after) or len(changed) != 1 or (at := changed[0]) < 2 or before[0] in ("i", "we"):
        return False
    if CALENDAR.match(before[at]) and CALENDAR.match(after[at]):
        return True
    led = before[at - 1] in _BEFORE_VALUES or before[at - 1].endswith("s")
    return led and before[at].lstrip("$€£")[:1].isdigit() and after[at].lstrip("$€£")[:1].isdigit()
