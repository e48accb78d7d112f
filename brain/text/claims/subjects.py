"""Whether two statements have one subject."""

from . import english
from .statements import SORTS, Statement, content


def same_subject(one: Statement, other: Statement) -> bool:
    """The same words, or one name with and without its first or middle parts."""
    if one.subject == other.subject:
        return _topic(one) not in english.PRONOUNS
    if refers_back(one) != refers_back(other):
        named, unnamed = (other, one) if refers_back(one) else (one, other)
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


def refers_back(statement: Statement) -> bool:
    """ "It", "she" or "the film": a subject that was named earlier."""
    first = statement.subject[0]
    general = first.kind == "word" and first.key in SORTS and statement.sentence.startswith("The ")
    return first.text in english.PRONOUNS or (general and len(statement.subject) == 1)


def _topic(statement: Statement) -> str:
    return statement.subject[-1].key


def _speaks_of(unnamed: Statement, named: Statement) -> bool:
    """With no subject to go by, the two must share what they say."""
    return any(word.key in unnamed.keys for word in content(named.said))


def _one_says_more(one: Statement, other: Statement) -> bool:
    """Prose goes on with a surname alone. Two bare facts about "Virginia" and "West Virginia" do not."""
    short, long = sorted((one, other), key=lambda side: len(side.subject))
    return len(short.keys) > len(long.keys)
