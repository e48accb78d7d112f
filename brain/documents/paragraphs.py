"""Rejoin the paragraphs that a PDF breaks at the foot of a column or a page."""

import re
from collections.abc import Sequence

from ..text.sentences import split_sentences
from .content import Page, Passage, Picture
from .pdf.prose import join_lines

_FINISHED = re.compile(r"[.?!:。！？][\"”’)\]⁰¹²³⁴-⁹]*$")
_MARKUP = ("- ", "|", "```", ">", "#")


def rejoin_paragraphs(pages: Sequence[Page]) -> None:
    """Footnotes, figures and margins in between come to stand after the paragraph.

    From the next page only the rest of the sentence moves, so that the others are still cited by their own page.
    """
    last: Passage | None = None
    last_page = None
    for page in pages:
        for part in page.parts if page.number else ():
            if isinstance(part, Picture):
                last = None if part.is_equation else last
            elif part.kind == "heading":
                last = None
            elif part.kind == "text" and not (last and part.size < last.size - 0.7):
                if last and part.text and _goes_on(last, part):
                    cut = len(part.text if page is last_page else split_sentences(part.text)[0])
                    last.text, part.text = join_lines([last.text, part.text[:cut]]), part.text[cut:]
                    last.ends_full = part.ends_full
                if part.text:
                    last, last_page = part, page
        page.parts = [part for part in page.parts if isinstance(part, Picture) or part.text]


def _goes_on(first: Passage, second: Passage) -> bool:
    if (
        _FINISHED.search(first.text[-9:])
        or first.text.startswith(_MARKUP[1:])
        or second.text.startswith(_MARKUP)
    ):
        return False
    if abs(first.size - second.size) > 0.7 or re.match(r"\(?\w{1,3}[.)] ", second.text):
        return False
    if len(second.text) < 30 and not _FINISHED.search(second.text):
        return False
    in_lower_case = second.text[0].islower()
    if in_lower_case and re.search(r"[a-z]{2}-$", first.text[-3:]):
        return True
    if in_lower_case:
        return first.ends_full or len(first.text) > 40
    return first.ends_full and bool(re.search(r"(?:\b[a-z]+|[,;])$", first.text[-30:]))
