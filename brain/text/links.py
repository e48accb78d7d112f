"""The patterns for links, for text that is not worth parsing whole. `markdown.parse_note` also skips code."""

import re

WIKILINK = re.compile(r"(?<!\\)(!?)\[\[((?:[^\[\]\n]|\[(?!\[)|\](?!\])){1,1000})\]\]")
"""The groups are the `!` of an embed, and all that is between the brackets."""
_LABEL = r"(?<!\\)(!?)\[((?:[^\[\]]|\[[^\[\]]{0,1000}\]){0,1000})\]"
_ADDRESS = r"(?:<([^<>\n]{0,2000})>|((?:[^\s()]|\([^\s()]{0,200}\)){1,2000}))"
MARKDOWN_LINK = re.compile(
    _LABEL + r"\(\s?" + _ADDRESS + r"""(?:\s{1,9}(?:"[^"]{0,999}"|'[^']{0,999}'))?\s?\)"""
)
"""The groups are the `!` of a picture, the label, and the address with or without angle brackets."""
CITATION = re.compile(r"\[\[([^\[\]|#\n]{0,300})#\^([A-Za-z0-9-]{1,80})(?:\\?\|[^\[\]\n]{0,200})?\]\]")
"""A wikilink to a block. The groups are the page and the block's id."""


def link_parts(inside: str) -> tuple[str, str, str]:
    """The page, the heading or `^block`, and the label, from what is between a wikilink's brackets."""
    address, bar, label = inside.partition("|")
    page, _, part = (address.removesuffix("\\") if bar else address).partition("#")
    return page.strip(), part.strip(), label.strip()


def without_wikilinks(text: str, to: str = "") -> str:
    """Remove each wikilink that holds `to`, with the space before it: `#^` for blocks, `#` for sections too."""
    kept, position = [], 0
    for link in WIKILINK.finditer(text) if "[[" in text else ():
        if to in link[2].partition("|")[0]:
            kept.append(text[position : link.start()].removesuffix(" "))
            position = link.end()
    return "".join([*kept, text[position:]])


def without_citations(text: str) -> str:
    """Remove each link to a block."""
    return without_wikilinks(text, "#^")


def links_as_words(text: str) -> str:
    """Put in place of each link the words that a reader sees."""

    def words(link: re.Match[str]) -> str:
        page, part, label = link_parts(link[2])
        return label or " > ".join(filter(None, (page, part)))

    text = WIKILINK.sub(words, text) if "[[" in text else text
    return MARKDOWN_LINK.sub(r"\2", text) if "](" in text else text
