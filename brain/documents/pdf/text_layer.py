"""The words that a PDF page carries as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pymupdf
from pymupdf import mupdf

from ..notation import lowered, raised
from .blocks import Word
from .geometry import Box
from .glyphs import Corrections, corrected

_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP
_Letter = tuple[str, dict[str, Any], dict[str, Any]]  # what is read, its character, and its span
# TeX writes an accent as a character of its own, before its letter.
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "˚": "\u030a"}
_ACCENTS["¯"] = "\u0304"
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zıα-ω])")
_HANGING_FONT = re.compile(r"(?i)(?:^|\+)(?:CMEX|LMMathExtension|[tp]xex)")
"""TeX's large brackets and operators hang from their origin, which is well above the line that they belong to."""
_UNREADABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")


def words_of(page: pymupdf.Page, corrections: Corrections | None = None) -> list[Word]:
    words: list[Word] = []
    seen: set[tuple[str, int, int]] = set()
    for run, line in enumerate(_lines(page, "rawdict", _FLAGS | pymupdf.TEXT_COLLECT_STYLES)):
        for word in _split(line, run, corrections or {}):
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
    text = re.sub("\u0338 ?([=∈≡⊂⊆])", "\\1\u0338", text)  # and the stroke of ≠ before its sign
    return unicodedata.normalize("NFC", _UNREADABLE.sub("", text)).strip()


def _lines(page: pymupdf.Page, form: str, flags: int = _FLAGS) -> Iterator[dict[str, Any]]:
    content: Any = page.get_text(form, flags=flags)
    return (line for block in content["blocks"] for line in block.get("lines", ()))


def _split(line: dict[str, Any], run: int, corrections: Corrections) -> Iterator[Word]:
    vertical = abs(line["dir"][0]) < 0.7
    letters: list[_Letter] = []
    for span in line["spans"]:
        for char in span["chars"]:
            read = char["c"]
            if corrections and not (read == " " and char.get("synthetic")):
                read = corrected(corrections, span["font"], char["origin"], read)
            if _HANGING_FONT.search(span["font"]) and read not in _ACCENTS:
                char["origin"] = (char["origin"][0], char["origin"][1] + 0.75 * span["size"])
            if read.isspace() or (letters and _stands_apart(letters[-1], (read, char, span))):
                yield from _word(letters, run, vertical)
                letters = []
            if read.strip():
                letters.append((read, char, span))
    yield from _word(letters, run, vertical)


def _stands_apart(before: _Letter, letter: _Letter) -> bool:
    """MuPDF puts no space after a mathematical sign, however wide the gap. Struck words are words of their own."""
    gap = letter[1]["bbox"][0] - before[1]["bbox"][2]
    if "\u2000" < before[1]["c"] < "\u2e80" and gap > 0.19 * letter[2]["size"]:
        return True
    return letter[0].isalnum() and _is_struck(letter[2]) != _is_struck(before[2])


def _is_struck(span: dict[str, Any]) -> bool:
    return bool(span["char_flags"] & mupdf.FZ_STEXT_STRIKEOUT)


def _spelled(letters: list[_Letter], vertical: bool) -> str:
    """10² must not become 102."""
    _, base, base_span = letters[0]

    def shift(letter: _Letter) -> int:
        rise = (base["origin"][1] - letter[1]["origin"][1]) / max(1.0, base_span["size"])
        if vertical or letter[2]["size"] > 0.9 * base_span["size"] or not -0.5 < rise < 0.8:
            return 0
        return (rise > 0.2) - (rise < -0.08)

    runs = ((way, "".join(letter[0] for letter in run)) for way, run in groupby(letters, key=shift))
    return "".join((str, raised, lowered)[way](text) for way, text in runs)


def _word(letters: list[_Letter], run: int, vertical: bool) -> Iterator[Word]:
    if not (letters and (text := clean(_spelled(letters, vertical)))):
        return
    _, first, span = max(letters, key=lambda letter: letter[2]["size"])
    x0, y0, x1, y1 = zip(*(char["bbox"] for _, char, _ in letters), strict=True)
    box = Box(min(x0), min(y0), max(x1), max(y1))
    # Type 3 fonts state no usable size, and maths fonts claim far more height than they use.
    size = span["size"] if span["size"] > 2 else max(1.0, box.width / len(text) * 2)
    if not vertical:
        box = box._replace(y0=first["origin"][1] - 0.8 * size, y1=first["origin"][1] + 0.22 * size)
    yield Word(
        box, text, size, run, bool(span["flags"] & pymupdf.TEXT_FONT_MONOSPACED), vertical, _is_struck(span)
    )
