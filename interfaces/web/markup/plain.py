"""Markdown as bare words, for excerpts."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from ....brain.markdown import stem
from ....brain.pages.source_note import unescaped
from ....brain.text.links import MARKDOWN_LINK, WIKILINK

_HIDDEN = re.compile(r"<!--.{0,5000}?-->|</?small>|(?:^|\s)\^[A-Za-z0-9-]+$", re.MULTILINE)
_MARKS = re.compile(r"^[ \t]{0,20}(?:[-*+] +(?:\[.\] +)?|#{1,6} +|> ?)|\*\*|~~|`+", re.MULTILINE)
_WORD = re.compile(r"(\w+)")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


def plain_words(markdown: str) -> str:
    """Citations are left out, and other links leave their labels."""

    def label(link: re.Match[str]) -> str:
        address, _, name = link[2].partition("|")
        return "" if "#^" in address else name or stem(address)

    text = MARKDOWN_LINK.sub(r"\2", WIKILINK.sub(label, _HIDDEN.sub("", markdown)))
    text = unescaped(_MARKS.sub("", text)).replace(" ()", "").replace(" (replaced by )", "")
    return "\n".join(filter(None, map(str.strip, text.replace(" (likely replaced by )", "").splitlines())))


def highlighted(text: str, query: str) -> Markup:
    """`text` with the words marked that the index takes for words of `query`."""
    from ....brain.text.terms import content_words

    wanted = set(content_words(query))
    runs = sorted(map(re.escape, _UNSPACED.findall(query)), key=len, reverse=True)

    def pieces(word: str) -> Iterable[tuple[str, bool]]:
        if _UNSPACED.search(word):
            parts = re.split(f"({'|'.join(runs)})", word) if runs else [word]
            return ((part, at % 2 == 1) for at, part in enumerate(parts))
        return [(word, not wanted.isdisjoint(content_words(word)))]

    return Markup("").join(
        Markup("<mark>{}</mark>").format(piece) if found else escape(piece)
        for word in _WORD.split(text)
        for piece, found in pieces(word)
    )
