"""A paper's year, venue and DOI, from the small print of its first page.

The file's own properties are not used: they keep whatever year the template had.
"""

import re
from collections.abc import Sequence
from statistics import median
from typing import Any

import pymupdf

from ....schemas.documents import Paper
from .prose import join_lines
from .text_layer import clean

_YEAR = r"(?<![\d./–-])(?P<year>(?:19|20)\d\d)(?![\d/–-])"
_NAME = r"[A-Z][A-Za-z.&]*(?: (?:[A-Z][A-Za-z.&:-]*|of|on|in|and|for|the|&)){0,11}"
_MEETING = r"(?:Conference|Workshop|Symposium|Meeting|Congress)"
# The surest first.
_IMPRINTS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<venue>Proceedings of [^,.]{{5,160}})[,.].{{0,120}}{_YEAR}",
        rf"(?:Published|Accepted|Presented) (?:as an? \w+ paper )?(?:at|in) "
        rf"(?P<venue>{_NAME}) \(?(?:\d\d/)?(?P<year>20\d\d)",
        rf"(?P<venue>(?:\d+\w\w )?(?:[A-Z]\w+ )*{_MEETING} (?:on|of) [^,.(]{{5,120}})[,(].{{0,80}}?{_YEAR}",
        rf"\({_YEAR}\)\. .{{10,300}}?[.?] (?P<venue>{_NAME}), \d+ ?\(\d+\)",
        rf"^(?P<venue>{_NAME}),? \d+ \({_YEAR}\),? \d+",
        rf"^(?P<venue>{_NAME}) \({_YEAR}\),? \d+ ?[:,(]",
        rf"^(?P<venue>{_NAME}),? {_YEAR}[,;] ?\d+ ?[:,(]",
        rf"^(?P<venue>{_NAME})[ ,|]+(?i:vol)(?:\.|\w*) ?\d+.{{0,50}}?{_YEAR}",
        rf"(?i:published|publication date|available online)(?: online)?:? [\w ,.]{{0,16}}?{_YEAR}",
        rf"(?:©|Copyright)(?: ©)? (?:The Author\(s\),? )?{_YEAR}",
    )
]
_ARXIV = re.compile(r"arXiv:((\d\d)\d\d\.\d{4,5})v\d+ +\[")
_DOI = re.compile(r"(?i)(?:doi:?\s*|doi\.org/ ?)(10\.\d{4,9}/[^\s\"<>]+)")
_OF_OTHERS = re.compile(r"\W?\d{1,2}\W? ?[A-Z]|\[\d+\]")  # a numbered footnote or reference


def imprint_of(page: pymupdf.Page) -> Paper:
    texts = _small_print(page)
    found = [match.groupdict() for pattern in _IMPRINTS for text in texts if (match := pattern.search(text))]
    dois = {doi.rstrip(".,;)").lower() for text in texts for doi in _DOI.findall(text)}
    venue = next((one["venue"] for one in found if one.get("venue")), "")
    paper = Paper(
        year=found[0]["year"] if found else "",
        venue=re.sub(r"(?<=\d) (?=(?:st|nd|rd|th)\b)", "", venue).strip(),
        doi=dois.pop() if len(dois) == 1 else "",
    )
    if not paper.venue and (stamp := next(filter(None, map(_ARXIV.search, texts)), None)):
        return paper.filled_from(Paper(year=f"20{stamp[2]}", venue="arXiv", doi=f"10.48550/arxiv.{stamp[1]}"))
    return paper


def _small_print(page: pymupdf.Page) -> list[str]:
    """The blocks that are not running text: smaller, in the margins, or a line by themselves."""
    content: Any = page.get_text("dict", flags=pymupdf.TEXT_MEDIABOX_CLIP)
    blocks = [block for block in content["blocks"] if block.get("lines")]
    body, height, texts = _size(blocks), page.rect.height, []
    for block in blocks:
        lines = [clean("".join(span["text"] for span in line["spans"])) for line in block["lines"]]
        text = " ".join(join_lines(lines).split())
        at_edge = block["bbox"][3] < 0.13 * height or block["bbox"][1] > 0.84 * height
        apart = _size([block]) < 0.95 * body or (at_edge and len(text) < 400) or len(text) < 100
        if apart and not _OF_OTHERS.match(text) and not text.lower().startswith("abstract"):
            texts += [text, *lines[1:]] if len(text) < 400 else [text]
    return texts


def _size(blocks: Sequence[Any]) -> float:
    spans = (span for block in blocks for line in block["lines"] for span in line["spans"])
    return median([span["size"] for span in spans for _ in span["text"]] or [0])
