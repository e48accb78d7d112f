"""The words that a PDF page carries as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pymupdf

from .blocks import Word
from .geometry import Box

_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
# TeX writes an accent as a character of its own, before its letter.
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "˚": "\u030a"}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_UNREADABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")


def words_of(page: pymupdf.Page) -> list[Word]:
    words: list[Word] = []
    seen: set[tuple[str, int, int]] = set()
    for run, line in enumerate(_lines(page, "rawdict")):
        for word in _split(line, run):
            # Some producers fake bold type by printing a word twice.
            if (place := (word.text, round(word.box.x0 / 2), round(word.box.y0 / 2))) not in seen:
                seen.add(place)
                words.append(word)
    return words


def plain_paragraphs(page: pymupdf.Page) -> list[list[str]]:
    """Each paragraph's lines in the file's own order: a hundred times quicker than the layout model."""
    blocks: Any = page.get_text("blocks", flags=_FLAGS)
    return [[clean(line) for line in block[4].splitlines()] for block in blocks]


def is_garbled(page: pymupdf.Page) -> bool:
    """Fonts with no Unicode table give placeholders in place of letters."""
    text = "".join(str(page.get_text(flags=_FLAGS)).split())
    return len(_UNREADABLE.findall(text)) > 0.3 * len(text)


def turn_to_read(page: pymupdf.Page) -> int:
    """The clockwise rotation, in degrees, at which most of the unrotated page's text is level."""
    letters: Counter[int] = Counter()
    for line in _lines(page, "dict"):
        turn = {(0, -1): 90, (-1, 0): 180, (0, 1): 270}.get((round(line["dir"][0]), round(line["dir"][1])), 0)
        letters[0 if line["wmode"] else turn] += sum(len(span["text"]) for span in line["spans"])
    turn, count = (letters.most_common(1) or [(0, 0)])[0]
    return turn if count > 0.7 * letters.total() and count > 40 else 0


def clean(text: str) -> str:
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", _UNREADABLE.sub("", text)).strip()


def _lines(page: pymupdf.Page, form: str) -> Iterator[dict[str, Any]]:
    content: Any = page.get_text(form, flags=_FLAGS)
    return (line for block in content["blocks"] for line in block.get("lines", ()))


def _split(line: dict[str, Any], run: int) -> Iterator[Word]:
    vertical = abs(line["dir"][0]) < 0.7
    letters: list[tuple[str, dict[str, Any], dict[str, Any]]] = []
    for span in line["spans"]:
        raised = span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT
        for char in span["chars"]:
            if char["c"].isspace():
                yield from _word(letters, run, vertical)
                letters = []
            elif raised and letters and (letters[-1][0].isalnum() or letters[-1][0] in "⁺⁻"):
                letters.append((char["c"].translate(_RAISED), char, span))  # 10² must not become 102
            else:
                letters.append((char["c"], char, span))
    yield from _word(letters, run, vertical)


def _word(
    letters: list[tuple[str, dict[str, Any], dict[str, Any]]], run: int, vertical: bool
) -> Iterator[Word]:
    if not (text := clean("".join(letter for letter, _, _ in letters))):
        return
    _, first, span = max(letters, key=lambda letter: letter[2]["size"])
    x0, y0, x1, y1 = zip(*(char["bbox"] for _, char, _ in letters), strict=True)
    box = Box(min(x0), min(y0), max(x1), max(y1))
    # Type 3 fonts state no usable size, and maths fonts claim far more height than they use.
    size = span["size"] if span["size"] > 2 else max(1.0, box.width / len(text) * 2)
    if not vertical:
        box = box._replace(y0=first["origin"][1] - 0.8 * size, y1=first["origin"][1] + 0.22 * size)
    yield Word(box, text, size, run, bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED), vertical)
