"""A document's title and authors, from the look of its first page and from metadata that the page confirms."""

import re
from collections.abc import Sequence
from statistics import median

from .blocks import TextLine, Word, lines_of, rows_of
from .labels import label_of
from .prose import text_of

_PLACEHOLDER = re.compile(
    r"(?i)untitled|^microsoft |^document\d*$|presentation$|\.\w{2,4}$|^slide \d|^\W*\d*$"
)
_NAME = re.compile(r"(?:[^\W\d_][\w'’.-]*\s){1,3}[^\W\d_][\w'’-]+")
_PARTICLES = frozenset({"van", "von", "de", "der", "den", "di", "da", "del", "la", "le", "bin", "al"})
_NOT_A_PERSON = re.compile(
    r"(?i)@|\b(?:univ\w*|institu\w*|department|dept|school|college|lab\w*|cent(?:er|re)|research|faculty|inc|ltd"
    r"|corporation|company|group|team|sciences?|engineering|technolog\w*|academy|[eé]cole|usa|uk|of|for|the|report)\b"
)
_BODY_BEGINS = re.compile(r"(?i)(?:[1I]\.?\s+)?(?:abstract|summary|introduction|keywords)\b")


def title_and_authors(
    words: Sequence[Word], height: float, stated_title: str = "", stated_authors: str = ""
) -> tuple[str, list[str]]:
    lines = lines_of(word for word in words if not word.vertical)
    heading = _largest_lines(lines, height)
    printed = _letters(" ".join(line.text for line in lines))
    stated_title = "" if _PLACEHOLDER.search(stated_title.strip()) else " ".join(stated_title.split())
    confirmed = len(stated_title) > 12 and _letters(stated_title) in printed
    title = stated_title if confirmed or not heading else text_of(heading).rstrip("*∗†‡ ")
    stated = _names(stated_authors)
    if stated and all(_letters(name.split()[-1]) in printed for name in stated):
        return title, stated
    return title, _authors_below(heading, lines) if heading else []


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _largest_lines(lines: Sequence[TextLine], height: float) -> list[TextLine]:
    upper = [
        line for line in lines if line.box.y0 < 0.6 * height and len(re.findall(r"[^\W\d]", line.text)) > 3
    ]
    if not upper:
        return []
    largest = max(line.size for line in upper)
    found = [next(line for line in upper if line.size > 0.93 * largest)]
    for line in lines[lines.index(found[0]) + 1 :]:
        if line.size > 0.88 * largest and line.box.gap_y(found[-1].box) < largest:
            found.append(line)
    body = median(line.size for line in lines for _ in line.text)
    text = text_of(found)
    return found if largest > 1.15 * body and len(text) < 250 and not label_of(text) else []


def _authors_below(heading: Sequence[TextLine], lines: Sequence[TextLine]) -> list[str]:
    """Names set like the first name under the title, as far as the abstract. Without one, nothing is guessed."""
    below = [line for row in rows_of(lines) for line in row if line.box.y0 > heading[-1].box.middle_y]
    end = next((index for index, line in enumerate(below[:60]) if _BODY_BEGINS.match(line.text)), 0)
    named = [line for line in below[:end] if not _NOT_A_PERSON.search(line.text) and _names(line.text)]
    alike = [line for line in below[:end] if named and abs(line.size - named[0].size) < 0.3]
    texts: list[str] = []
    for line in (line for line in alike if not _NOT_A_PERSON.search(line.text)):
        # A list with commas may break in the middle of a name. Names without them have a line each.
        if texts and texts[-1].count(",") > 1 and "," in line.text:
            texts[-1] += f" {line.text}"
        else:
            texts.append(line.text)
    return list(dict.fromkeys(name for text in texts for name in _names(text)))


def _names(text: str) -> list[str]:
    parts = (
        " ".join(part.split()) for part in re.split(r"\^(?:\(.*?\)|.)|[,;&·\d⁰¹²³⁴-⁹*∗†‡§¶]|\band\b", text)
    )
    return [
        part
        for part in parts
        if _NAME.fullmatch(part) and all(word[0].isupper() or word in _PARTICLES for word in part.split())
    ]
