"""Running text to sentences."""

import re

from .links import MARKDOWN_LINK, WIKILINK

_END = re.compile(
    r"""(?<=[.!?؟।])["'”’»)*_]*\s+(?=\S)"""
    # Chinese and Japanese put no space after a sentence. A quotation before と or って is part of a longer one.
    r"""|(?:(?<=[。｡！？])|(?<=[!?])(?=[\u3040-\u30ff\u4e00-\u9fff]))[」』）”’")*_]*+"""
    r"(?![。！？!?])(?!(?<=[」』])[とっ])\s*|\n+"
)
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b(?:e\.g|i\.e|vs|al|cf|Mr|Mrs|Ms|Dr|Prof|St|Jr|[Ff]igs?|Eq|approx)|^[ \t]*\d\d?)\s?\.$",
    re.MULTILINE,
)
# Before a small letter or a digit, these go on too: "wait... then", "9 a.m. on", "No. 5", "etc. and".
_GOES_ON = re.compile(
    r"(?i)(?:\.\.|\b(?:[^\W\d]|no|pp|vol|sec|ch|etc|incl|excl|min|max|ca|resp|esp|inc|ltd|co|dept|bzw|usw"
    r"|jan|feb|aug|sept?|oct|nov|dec))\.$"
)
_CODE = re.compile(r"`[^`\n]+`")


def sentences(text: str) -> list[str]:
    """Each as it was written. A line break ends one; a full stop inside a link or code does not."""
    return [sentence for part in split_sentences(text) if (sentence := part.strip())]


def split_sentences(text: str) -> list[str]:
    """The sentences with the space that follows each, so that joining them gives the text back."""
    masked = text
    for sign, inline in (("`", _CODE), ("[[", WIKILINK), ("](", MARKDOWN_LINK)):
        if sign in masked:
            masked = inline.sub(lambda span: span[0] if "\n" in span[0] else "X" * len(span[0]), masked)
    stops = [end.end() for end in _END.finditer(masked) if _ends_sentence(masked, end)]
    return [
        text[start:stop] for start, stop in zip([0, *stops], [*stops, len(text)], strict=True) if start < stop
    ]


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if "\n" in end[0] or text[end.start() - 1] in "。｡！？":
        return True
    before, following = (max(0, end.start() - 9), end.start()), text[end.end() : end.end() + 1]
    if following.islower() and end[0].strip():  # "Why?" he asked.
        return False
    if (following.islower() or following.isdigit()) and _GOES_ON.search(text, *before):
        return False
    return not _ABBREVIATION.search(text, *before)
