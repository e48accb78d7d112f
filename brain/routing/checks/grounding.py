"""What code can tell of a line and its sources, in any language. What the line means is left to a model."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import takewhile

from ....schemas.capture import Capture
from ...text.numbers import numbers
from ...text.quotes import comparable, stands_in
from ...text.terms import content_words
from ...text.when import dates_in
from ...vault.captures.exchange import is_exchange, is_fragment, parse_exchange
from ...vault.captures.quotation import own_words

_IDENTIFIER = re.compile(
    r"--[a-z][\w-]*|\w+(?:(?:[_@]|://?/?|\.(?=[a-z]{2}))[\w/-]+)+|\b[a-z]+[A-Z]\w*|\b(?=[\w-]*\d)[A-Za-z][\w-]*",
    re.ASCII,
)
_CODE = re.compile(r"`([^`]+)`")
_PLACEHOLDER = re.compile(r"<[^<>]*>")
_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]{2,}")
_SPEECH = re.compile(r'"([^"]*)"|[“„]([^“”]*)[”“]|「([^」]*)」|«([^»]*)»')
_SHORTEST_SPEECH = 8
_STEM = 5
_CAPITALISED_NOUNS = 0.2
"""Where more words than this start with a capital, as in German, a capital does not mark a name."""


def persons_words(capture: Capture) -> str:
    """What may make a rule or a decision. A capture that was made on purpose speaks for the person."""
    if is_exchange(capture):
        turns = parse_exchange(capture.text).said_by("person")
        return "\n".join(own_words(capture._replace(text=turn, source=None)) for turn in turns)
    if is_fragment(capture):
        return capture.text if (capture.source or "").endswith("user") else ""
    return own_words(capture)


def inventions(text: str, sources: Iterable[Capture], context: str = "", *, names: bool = True) -> list[str]:
    """The numbers, identifiers, names and quotations in `text` that its sources, taken together, lack.

    `context` is what else it may draw on, such as the line that it replaces.
    """
    known = context
    for source in sources:
        day = source.occurred.date()
        text = re.sub(rf"{day}|{day:%Y/%m/%d}|{day.year}年{day.month}月{day.day}日", " ", text)
        labels = [source.agent, source.project or "", source.source or "", *source.tags]
        if re.search(rf"{day:%b}\w* {day.day}\b|\b{day.day} {day:%b}", text):
            labels.append(f"{day.day} {day:%B %Y}")
        for when in () if is_exchange(source) else dates_in(source.text, source.occurred):
            text = text.replace(str(when.day), " ")
        known += " ".join(["", source.text, *labels])
    plain = comparable(known)
    found = sorted(numbers(text) - numbers(known) - _numerals(known))
    code = (re.findall(r"\w[\w-]*", _PLACEHOLDER.sub(" ", span)) for span in _CODE.findall(text))
    words = [*_IDENTIFIER.findall(_PLACEHOLDER.sub(" ", text)), *(word for span in code for word in span)]
    found += [word for word in words if comparable(word) not in plain]
    if names and (capitals := _capitalised(text)) and not _capitalises_nouns(known):
        stems = set(content_words(known))
        found += [
            word
            for word in capitals
            if comparable(word)[:_STEM] not in plain and not stems.issuperset(content_words(word))
        ]
    spoken = ("".join(groups).strip(" .,;:!?。") for groups in _SPEECH.findall(_CODE.sub(" ", text)))
    found += [f"“{said}”" for said in spoken if len(said) >= _SHORTEST_SPEECH and not stands_in(said, plain)]
    return list(dict.fromkeys(found))


def _numerals(text: str) -> set[str]:
    """Numbers that are written as one character of another script, such as 三."""
    values = (unicodedata.numeric(letter, None) for letter in set(text) if not letter.isascii())
    return {f"{value:g}" for value in values if value is not None}


def _capitalised(text: str) -> list[str]:
    """A name ends where a script without capitals begins, as in "VODで"."""
    words = (word for word in _INNER_WORD.findall(text) if word[0].isupper())
    return ["".join(takewhile(lambda letter: letter.isupper() or letter.islower(), word)) for word in words]


def _capitalises_nouns(text: str) -> bool:
    words = _INNER_WORD.findall(text)
    return len(words) >= 20 and sum(word.istitle() for word in words) > _CAPITALISED_NOUNS * len(words)
