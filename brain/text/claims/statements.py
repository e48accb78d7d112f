"""A sentence as a subject and what is said of it, found by word shape and position."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ..comments import without_comments
from ..dates import MONTHS, WEEKDAYS
from ..links import links_as_words, without_citations
from ..stop_words import BASE_FORMS, STOP_WORDS
from ..terms import fold, stem
from . import english

MAX_WORDS = 80
LIGHT = frozenset(map(stem, english.LIGHT_WORDS))
SORTS = {stem(word): sort for sort, line in enumerate(english.SORTS.splitlines()) for word in line.split()}

Kind = Literal["stop", "word", "name", "number", "year", "month", "weekday", "ordinal"]

_NOT_SAID = re.compile(r" \(\)|\s\^[\w-]+$|~~.*?~~")
_MARKER = re.compile(r"^[\s>]*(?:[-*+]|\d+[.)])\s+")
_CONTRACTION = re.compile(r"\b(?:(can)(?:no|')t|(won)'t|(\w+?) ?n't)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:(?:unable|yet|refused|failed|declined|ceased) to|incapable of|no longer)\b")
_FORMER_VALUE = re.compile(r"\bfrom (?:\S+ ){1,3}(?=to )|,? \b(?:instead of|rather than) .*|, not .*")
_LIFE = re.compile(r"([^();]*\d{4}) ?(?:--|[-–—−]) ?([^();]*[A-Za-z][^();]*\d{4}\))")
_COMMA_IN_A_DATE = re.compile(r"([a-z] \d\d?(?:st|nd|rd|th)?), (?=\d{4}\b)")
_TOKEN = re.compile(r"`[^`]+`|\w+(?:(?:[.:/@_-]|,(?=\d{3}))\w+)*[+#]*|[(),;:=]")
_NUMBER = re.compile(r"v?(\d[\d.,:/-]*)(?:st|nd|rd|th)?([a-z]{0,3})")
_BEFORE_A_NOUN = english.ARTICLES | english.PREPOSITIONS
_IGNORED = english.FILLERS | english.RESTRICTIONS
_SMALL_WORDS = STOP_WORDS | _IGNORED | english.HEDGES | english.ORDINALS | set(english.NUMBERS)
_PAST = frozenset(form for form in BASE_FORMS if form not in ("children", "men", "women", "people", "feet"))


class Word(NamedTuple):
    text: str
    """In lower case."""
    key: str
    kind: Kind


class Statement(NamedTuple):
    sentence: str
    subject: tuple[Word, ...]
    """Without stop words."""
    said: tuple[Word, ...]
    """From the verb on, followed by any opening phrase and asides."""
    keys: frozenset[str]
    """Every word that carries meaning."""
    asserted: int
    """How much of `said` is the claim. The rest only says which subject is meant."""
    negated: int | None
    """Where in `said` a negation stands."""
    announces_change: bool
    has_value: bool
    """Whether a name, a number or a date is said of the subject."""


@lru_cache(maxsize=20_000)
def read_statement(sentence: str) -> Statement | None:
    """Parse a sentence into its subject and what it says.

    None for a question, an instruction, a supposition, or a sentence whose subject is elsewhere.
    """
    if len(sentence) > MAX_WORDS * 25 or sentence.rstrip().endswith(("?", ":")):
        return None
    tokens = _TOKEN.findall(_plain(sentence))
    titled = [at > 0 and _is_in_a_title(token, tokens[at - 1]) for at, token in enumerate(tokens)]
    lowered = {token.lower() for token, named in zip(tokens, titled, strict=True) if not named}
    if not 2 < len(tokens) <= MAX_WORDS or lowered & english.HEDGES:
        return None
    words: list[Word] = []
    for token, named in zip(tokens, titled, strict=True):
        if named:
            words.append(Word(token, token.lower(), "name"))
        elif token.lower() not in _IGNORED:
            words += _read(token)
    main, asides, glosses = _without_asides(words)
    if (verb := _find_verb(main)) is None:
        return None
    subject = tuple(word for word in main[:verb] if word.kind != "stop" or word.text in english.SPEAKERS)
    if main[0].text in english.PRONOUNS and not subject:
        subject = (main[0],)
    elif not subject or main[0].text in english.POINTERS or main[0].text in english.NEGATIONS:
        return None
    said = (*main[verb:], *asides, *glosses)
    negated = next((at for at, word in enumerate(said) if word.text in english.NEGATIONS), None)
    keys = frozenset(word.key for word in words if word.kind != "stop")
    asserted = len(said) - len(glosses) * all(word.kind == "name" for word in subject)
    has_value = any(word.kind not in ("stop", "word") for word in said)
    return Statement(
        sentence, subject, said, keys, asserted, negated, bool(lowered & english.CHANGES), has_value
    )


def _is_in_a_title(token: str, before: str) -> bool:
    """A small word with a capital after another capital, as in "Stand By Me", is part of a name."""
    small = token.lower() in _SMALL_WORDS and len(token) > 1
    return small and token[0].isupper() and before[0].isupper()


def _plain(sentence: str) -> str:
    text = _NOT_SAID.sub("", without_citations(_MARKER.sub("", fold(without_comments(sentence)))))
    text = links_as_words(text)
    text = _CONTRACTION.sub(lambda short: f"{short[1] or short[3] or 'will'} not", text)
    text = _COMMA_IN_A_DATE.sub(r"\1 ", text.replace("[", "(").replace("]", ")"))
    if "(" in text:  # Two dates in brackets are those of a life.
        text = _LIFE.sub(r" born \1, died \2", text)
    text = _DENIAL.sub("not", re.sub(r" ?'s\b|\bnot (?:only|just)\b|^(?:Correction|Update|Note):", "", text))
    changed = not english.CHANGES.isdisjoint(text.lower().split())
    return _FORMER_VALUE.sub(lambda old: old[0] if old[0].startswith("from") and not changed else "", text)


@lru_cache(maxsize=100_000)
def _read(token: str) -> tuple[Word, ...]:
    text = token.lower().strip("`")
    if number := _NUMBER.fullmatch(english.NUMBERS.get(text, text)):
        value = number[1].replace(",", "")
        kind = "year" if re.fullmatch(r"1[5-9]\d\d|20\d\d", number[1]) else "number"
        return (Word(text, value, kind), *([Word(number[2], number[2], "word")] if number[2] else []))
    if "-" in token and token.replace("-", "").isalpha():
        return tuple(word for part in token.split("-") for word in _read(part))
    if text in MONTHS and token[0].isupper():
        return (Word(text, text, "month"),)
    if text.removesuffix("s") in WEEKDAYS:
        return (Word(text, text.removesuffix("s"), "weekday"),)
    if text in english.ORDINALS:
        return (Word(text, text, "ordinal"),)
    grammar = text in STOP_WORDS or text in english.NEGATIONS or text in english.PREPOSITIONS
    if (grammar and not (token.isupper() and len(token) > 1)) or token in "(),;:=":
        return (Word(text, text, "stop"),)
    return (Word(text, stem(text), "word" if token.isalpha() and token == text else "name"),)


def _without_asides(words: list[Word]) -> tuple[list[Word], list[Word], list[Word]]:
    """The main clause; an opening phrase such as "In 2004,"; and what follows the subject in brackets or commas."""
    opening: list[Word] = []
    while words and words[0].text in english.PREPOSITIONS:
        texts = [word.text for word in words]
        if "," not in texts:
            break
        comma = texts.index(",")
        opening += [words[comma], *_read(words[0].text), *words[1:comma]]
        words = words[comma + 1 :]
    main: list[Word] = []
    glosses: list[Word] = []
    depth = 0
    for word in words:
        depth += word.text == "(" and (depth > 0 or all(map(_names_something, main)))
        (glosses if depth else main).append(word)
        depth -= word.text == ")" and depth > 0
    commas = [at for at, word in enumerate(main[:-1]) if word.text == ","]
    if commas and all(map(_names_something, main[: commas[0]])):
        if close := next((at for at in commas[1:] if main[at + 1].text in english.AUXILIARIES), None):
            return [*main[: commas[0]], *main[close + 1 :]], opening, [*glosses, *main[commas[0] : close]]
    return main, opening, glosses


def _names_something(word: Word) -> bool:
    return word.kind == "name" or word.text in ("the", "of", "a")


def _find_verb(words: list[Word]) -> int | None:
    for at in range(1, min(len(words), 20)):
        word, before = words[at], words[at - 1]
        after = words[at + 1] if at + 1 < len(words) else None
        if word.text in english.AUXILIARIES and word.kind == "stop":
            if not _in_relative_clause(words, at):
                return at
        elif word.text in english.NEGATIONS:
            return at
        elif word.kind == "word" and before.text not in _BEFORE_A_NOUN:
            if after and (after.text in english.AUXILIARIES or after.text == "of"):
                continue
            inflected = word.text.endswith("s") and not word.text.endswith(("ss", "us", "is"))
            plural = before.text.endswith("s") or before.text in english.SPEAKERS
            if inflected or is_past(word) or (plural and word.text in english.PLAIN_VERBS):
                if not _in_relative_clause(words, at):
                    return at
    return None


def _in_relative_clause(words: list[Word], at: int) -> bool:
    """Whether this is the first verb after "where" or the like, with the sentence's own still to come."""
    opened = any(word.text in ("that", "where", "which", "who") for word in words[:at])
    return opened and any(word.text in english.COPULAS for word in words[at + 1 :])


def content(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.kind != "stop"]


def is_past(word: Word) -> bool:
    return (word.text.endswith("ed") and not word.text.endswith("eed")) or word.text in _PAST
