"""Recognise a capture's words where they carry no citation: in a title, a summary, a plan or a report."""

import re
from collections.abc import Iterable, Iterator

from ..text.stop_words import STOP_WORDS

GAP = "(forgotten)"

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")
_CHUNK = re.compile(r"[^\s\"'`()\[\]{}<>|,;]{5,}")
_DATE_OR_WORDS = re.compile(r"\d{4}-\d\d(-\d\d)?|\d\d?:\d\d|[^\W\d]+([-’/][^\W\d]+)*")
_FILE_NAME = re.compile(r"[a-z_/-]+(?:\.[a-z_-]+)*\.(?:md|json|toml|ya?ml|txt|py|[jt]sx?|go|rs)(?::\d+)?")
_PHRASE = 3
_LONG = 400
"""In characters. A longer text, such as an exchange, shares everyday phrases and file names with any page."""


class Traces:
    """Finds a capture's words in other text. A phrase or an odd token is a trace only if no other capture has it."""

    def __init__(self, text: str, others: Iterable[str]) -> None:
        words = words_in(text)
        self._size = max(1, min(_PHRASE, len(words)))
        self._own_words = set(words) - STOP_WORDS
        least = 2 if len(text) > _LONG else 1
        self._phrases = {
            phrase
            for phrase in _phrases(words, self._size)
            if sum(word not in STOP_WORDS for word in phrase) >= least
        }
        self._phrases = self._phrases or set(_phrases(words, self._size))
        tokens = odd_tokens(text)
        for other in others:
            said = words_in(other)
            self._own_words -= set(said)
            self._phrases -= set(_phrases(said, self._size))
            tokens = {token for token in tokens if token not in other.casefold()}
        spelled = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
        self._tokens = re.compile(rf"(?i)(?<![^\W_])(?:{spelled})(?![^\W_])") if tokens else None

    def found_in(self, text: str) -> bool:
        return bool(self._spans(text))

    def blanked(self, text: str) -> str:
        for start, end in reversed(self._spans(text)):
            text = text[:start] + GAP + text[end:]
        return text

    def own_words_blanked(self, text: str) -> str:
        return _WORD.sub(lambda word: "…" if word[0].casefold() in self._own_words else word[0], text)

    def without_own_words(self, text: str) -> str:
        """Drop each word that only the capture has. In a title made from it, even one may be the secret."""
        kept = (chunk for chunk in text.split() if self._own_words.isdisjoint(words_in(chunk)))
        return " ".join(kept)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans = [found.span() for found in self._tokens.finditer(text)] if self._tokens else []
        if not self._phrases.isdisjoint(_phrases(words_in(text), self._size)):
            found = list(_WORD.finditer(text))
            for index, phrase in enumerate(_phrases([word[0].casefold() for word in found], self._size)):
                if phrase in self._phrases:
                    spans.append((found[index].start(), found[index + self._size - 1].end()))
        merged: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1] + 1:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged


def odd_tokens(text: str) -> set[str]:
    """What looks like a password, a number or an address, and not like a word or a date."""
    chunks = (chunk.strip(".:!?*_~").casefold() for chunk in _CHUNK.findall(text))
    odd = {chunk for chunk in chunks if len(chunk) >= 5 and not _DATE_OR_WORDS.fullmatch(chunk)}
    return {chunk for chunk in odd if not _FILE_NAME.fullmatch(chunk)} if len(text) > _LONG else odd


def words_in(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _phrases(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)
