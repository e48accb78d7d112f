"""Text to keywords. Notes and queries go through the same rules, and no character is syntax.

A word becomes its stem. An identifier such as `src/retry_queue.py` also becomes each run of its parts, marked
`=`, so that it is found whole or in part. Scripts written without spaces become characters and pairs of them.
"""

import re
import threading
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from .stop_words import BASE_FORMS, STOP_WORDS

EXACT = "="
MAX_TERM_LENGTH = 128
MAX_QUERY_WORDS = 64

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
)
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_WORD = rf"{_LETTERS}(?:'{_LETTERS})?"
_TOKEN = re.compile(
    rf"[{_UNSPACED}]+|{_WORD}(?:(?:[-./@]|_{{1,2}}|::?){_WORD})*(?:\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_JOINER = re.compile(r"([-./@_:]+)")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d](?<![иИ]\u0306)"
)  # й is a letter
_PLAIN_LETTERS = str.maketrans(
    {
        "’": "'",
        "ø": "o",
        "Ø": "O",
        "ł": "l",
        "Ł": "L",
        "đ": "d",
        "ı": "i",
        "æ": "ae",
        "œ": "oe",
        "\u2010": "-",
    }
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$|^(?:[cdjlmnst]|qu)'")
_INITIALS = re.compile(r"[a-z](?:\.[a-z])+")
_VERSION = re.compile(r"^v(?=\d+\.\d)")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,64}|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{4,6}|[a-f]{7,64}")
_LONGEST_RUN = 5
_PAIR = 0.35  # of a word, since most pairs straddle two
_stemmers = threading.local()


class Keyword(NamedTuple):
    """One thing that a query asks for."""

    term: str
    word: str  # as the query spelled it
    weight: float = 1.0
    exact: bool = False  # an identifier: a passage that holds it comes before those that hold its parts


def fold(text: str) -> str:
    """Without accents, ligatures and full-width forms. Letter case is kept, for camelCase."""
    text = _COLOUR_CODE.sub("", text) if "\x1b" in text else text
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def stem(word: str) -> str:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
        _stemmers.russian = Stemmer.Stemmer("russian", 0)
    if "\u0430" <= word[-1:] <= "\u044f":
        return _stemmers.russian.stemWord(word)[:MAX_TERM_LENGTH]
    if len(word) > 6 and is_hash(word):
        return word
    word = _CLITIC.sub("", word) if "'" in word else word
    return _stemmers.english.stemWord(BASE_FORMS.get(word, word))[:MAX_TERM_LENGTH]


def count_terms(text: str) -> tuple[Counter[str], int]:
    """How often each term occurs, and the text's length in words that carry meaning."""
    found, length = list[str](), 0
    for token in _TOKEN.findall(fold(text)):
        terms, words = _analyse(token) if len(token) < 40 else _analyse.__wrapped__(token)
        found += terms
        length += words
    return Counter(found), length


def content_words(text: str) -> list[str]:
    """The stems in order, without stop words. An identifier is one word."""
    return [word for token in _TOKEN.findall(fold(text)) for word in _content(token[:MAX_TERM_LENGTH])]


@lru_cache(maxsize=100_000)
def _content(token: str) -> tuple[str, ...]:
    if _IS_UNSPACED.match(token):
        return tuple(_pairs(token) or token)
    return () if _is_stop_word(token) else (stem(token.casefold()),)


@lru_cache(maxsize=100_000)
def _analyse(token: str) -> tuple[tuple[str, ...], int]:
    if _IS_UNSPACED.match(token):
        return (*token, *_pairs(token)), (len(token) + 1) // 2
    pieces = _JOINER.split(_spelling(token))
    words = _JOINER.split(token.rstrip("+#"))[::2]
    terms = [stem(word.casefold()) for word in words]
    terms += [stem(hump.lower()) for word in words for hump in _humps(word)]
    runs = {
        "".join(pieces[start : stop + 1])
        for start in range(0, len(pieces), 2)
        for stop in range(start + 2, min(len(pieces), start + 2 * _LONGEST_RUN), 2)
    }
    if len(pieces) > 1 or token[-1] in "+#":
        runs.add("".join(pieces))
    if token[-1] in "+#":
        runs.add(pieces[-1])
    terms += [EXACT + _VERSION.sub("", run)[:MAX_TERM_LENGTH] for run in sorted(runs)]
    return tuple(terms), sum(not _is_stop_word(word) for word in words)


def _spelling(token: str) -> str:
    return token.casefold().removesuffix("'s")


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _humps(word: str) -> list[str]:
    """The parts of a camelCase word, and nothing for any other."""
    if word[1:].islower() or word.isupper() or not word.isascii() or len(word) > 60:
        return []
    humps = _HUMP.findall(word)
    return humps if len(humps) > 1 else []


def _is_stop_word(word: str) -> bool:
    lower = word.casefold()
    return lower in STOP_WORDS or ("'" in lower and _CLITIC.sub("", lower) in STOP_WORDS)


def is_unspaced(term: str) -> bool:
    """Whether it is a character or a pair of them, from a script that is written without spaces."""
    return bool(_IS_UNSPACED.match(term))


def share_of_word(term: str) -> float:
    """How much of a word a term is. Pairs of unspaced characters overlap, and one alone is counted in its pairs."""
    return _PAIR * (len(term) > 1) if is_unspaced(term) else 1


def is_hash(term: str) -> bool:
    return bool(_HASH.fullmatch(term))


def keywords(query: str) -> list[Keyword]:
    """What to look for. Stop words count only where they look like names (`Will`, `IT`) or are all there is."""
    tokens = _TOKEN.findall(fold(query))
    found: dict[str, Keyword] = {}
    only_stop_words = all(map(_is_stop_word, tokens))
    for at, token in enumerate(tokens):
        named = len(token) > 1 and "'" not in token and (token.isupper() or (at > 0 and token.istitle()))
        if only_stop_words or not _is_stop_word(token):
            asked = _asked_by(token)
        else:
            asked = [Keyword(stem(token.casefold()), token, 0.5)] if named else []
        for keyword in asked:
            found.setdefault(keyword.term, keyword)
    if len(found) > MAX_QUERY_WORDS:  # Single characters and parts of identifiers are the first to go.
        return sorted(found.values(), key=lambda word: word.weight < 0.4)[:MAX_QUERY_WORDS]
    return list(found.values())


def _asked_by(token: str) -> list[Keyword]:
    if _IS_UNSPACED.match(token):
        characters = [Keyword(char, char, 1.0 if len(token) == 1 else 0.2) for char in token]
        return [*(Keyword(pair, pair) for pair in _pairs(token)), *characters]
    spelling = _spelling(token)
    if is_hash(spelling):
        return [Keyword(spelling, token, exact=True)]
    words = _JOINER.split(token.rstrip("+#"))[::2]
    if len(words) == 1 and token[-1] not in "+#":
        humps = [Keyword(stem(hump.lower()), hump, 0.3) for hump in _humps(token)]
        coded = any(map(str.isdigit, token)) and token[0].isalpha() and len(token) > 3
        return [Keyword(stem(spelling), token, exact=coded), *humps]
    # `self-care` is as well written `self care`; `ERR-4012` and `std::variant` are not.
    ordinary = all(word.isalpha() for word in re.split("[-/]", spelling)) or bool(
        _INITIALS.fullmatch(spelling)
    )
    whole = EXACT + _VERSION.sub("", spelling)[:MAX_TERM_LENGTH]
    parts = [
        Keyword(stem(word.casefold()), word, 0.8 if ordinary else 0.3)
        for word in words
        if not _is_stop_word(word)
    ]
    return [Keyword(whole, token, 0.4 if ordinary else 1.0, exact=not ordinary), *parts]
