"""Prepare one page for reading: upright, with its words from the text layer, from OCR, or from both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
import pymupdf

from . import ocr
from .blocks import Block, Word, fill
from .geometry import Box
from .glyphs import corrections_for
from .ink_mask import Ink
from .labels import label_of
from .layout import regions_of
from .text_layer import is_garbled, turn_to_read, words_of

INK_DPI = 100
OCR_DPI = 200
FIGURE_DPI = 216
OCR_SIDE = 3000  # pixels; a poster or an 81-megapixel scan is rendered down to this
FEW_LETTERS = 400  # a stamp or a header on a scan stays under this
_FEW_MARKS = 40


@dataclass(frozen=True)
class PreparedPage:
    crop: Callable[[Box], np.ndarray]
    blocks: list[Block]
    ink: Ink
    scanned: bool
    back: pymupdf.Matrix  # from this upright page to the page as a viewer shows it
    has_hidden_text: bool = False

    def in_original(self, box: Box) -> Box:
        return Box(*(pymupdf.Rect(box) * self.back))


def prepare(page: pymupdf.Page) -> PreparedPage:
    """Make a PDF page ready for reading. `page` must be a private copy: it is changed."""
    back = _stand_upright(page)
    pixels = render(page, INK_DPI)
    corrections, hidden = corrections_for(page, pixels)
    words = [] if is_garbled(page) else words_of(page, corrections)
    imaged = _image_share(page) > 0.85
    ink = Ink(pixels, Box(*page.rect), scanned=imaged)
    if _needs_ocr(words, ink, imaged):
        pixels = render(page, OCR_DPI)
        prepared = recognise(pixels, pixels.shape[1] / page.rect.width, words, back)
        if not words or sum(len(line.words) for block in prepared.blocks for line in block.lines) > len(
            words
        ):
            return prepared
    return PreparedPage(
        partial(render, page, FIGURE_DPI),
        fill(regions_of(page) if words else [], words),
        ink,
        False,
        back,
        hidden,
    )


def render(page: pymupdf.Page, dpi: float, clip: Box | None = None) -> np.ndarray:
    area = pymupdf.Rect(clip) if clip else page.rect
    zoom = min(dpi / 72, OCR_SIDE / max(area.width, area.height))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), clip=area)
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)


def _stand_upright(page: pymupdf.Page) -> pymupdf.Matrix:
    shown = page.rotation_matrix
    if str(page.get_text()).strip():
        page.set_rotation(turn_to_read(page))
    back = page.derotation_matrix * shown
    page.remove_rotation()
    return back


def _image_share(page: pymupdf.Page) -> float:
    whole = Box(*page.rect)
    return sum(Box(*image["bbox"]).clipped(whole).area for image in page.get_image_info()) / whole.area


def _needs_ocr(words: list[Word], ink: Ink, imaged: bool) -> bool:
    """A scan, or text drawn as curves: the page is marked, and its text layer explains little of that."""
    if not words:
        return ink.share() > 0.00005
    known = [word.box.grown(1) for word in words]
    if ink.share(without=known) <= 0.7 * ink.share():
        return False
    pairs = (f"{word.text} {following.text}" for word, following in pairwise(words))
    if not imaged and any(label.name for label in map(label_of, pairs) if label):
        return False  # a large figure, whose words are read later
    # Writing is many small marks; a form's boxes and a photograph are a few large ones.
    small = sum(3 < mark.height < 30 for mark in ink.marks(without=known, join=1))
    if sum(len(word.text) for word in words) > FEW_LETTERS:
        return small > 5 * _FEW_MARKS
    return imaged or small > _FEW_MARKS


def recognise(pixels: np.ndarray, zoom: float, known: list[Word], back: pymupdf.Matrix) -> PreparedPage:
    """Read the words in a rendered page by OCR.

    `zoom` is pixels per point. The `known` words are trusted over OCR of the same place.
    """
    reading = ocr.read_page(pixels)
    (a, c, e), (b, d, f) = reading.back.tolist()
    undo = pymupdf.Matrix(a, b, c, d, e / zoom, f / zoom)
    known = [word._replace(box=Box(*(pymupdf.Rect(word.box) * ~undo))) for word in known]
    return scanned_sheet(reading, zoom, known, undo * back)


def scanned_sheet(reading: ocr.Reading, zoom: float, known: list[Word], back: pymupdf.Matrix) -> PreparedPage:
    """Rebuild the page from its upright pixels and their words, so that the layout model can read it."""
    height, width = reading.pixels.shape[:2]
    page = pymupdf.open().new_page(width=width / zoom, height=height / zoom)
    size = (max(1, round(side * INK_DPI / 72 / zoom)) for side in (width, height))
    small = cv2.resize(reading.pixels, tuple(size), interpolation=cv2.INTER_AREA)
    ink = Ink(small, Box(*page.rect), scanned=True)
    page.insert_image(
        page.rect, pixmap=pymupdf.Pixmap(pymupdf.csRGB, small.shape[1], small.shape[0], small.tobytes(), 0)
    )

    words = list(known)
    for run, line in enumerate(reading.lines, 1 + max((word.run for word in known), default=0)):
        box = line.box.scaled(1 / zoom)
        if sum(word.box.clipped(box).area for word in known) < 0.25 * box.area:
            words += _spread(line, box, ink, run)
    _write_invisibly(page, words)

    def crop(box: Box) -> np.ndarray:
        left, top, right, bottom = map(round, box.scaled(zoom))
        return reading.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]

    return PreparedPage(crop, fill(regions_of(page) if words else [], words), ink, True, back)


def _spread(line: ocr.Words, box: Box, ink: Ink, run: int) -> list[Word]:
    """OCR places whole lines, loosely. Tighten each, and share its width among its words."""
    if line.vertical:
        return [Word(box, line.text, box.width * 0.8, run, vertical=True)]
    size = (
        min(box.height * 0.85, 2.6 * box.width / len(line.text)) if line.text.isascii() else box.height * 0.85
    )
    tight = ink.trimmed(box) or box
    top, step = box.middle_y - size / 2, tight.width / len(line.text)
    words, start = [], 0
    for text in line.text.split(" "):
        if text:
            left = tight.x0 + start * step
            words.append(Word(Box(left, top, left + len(text) * step, top + size), text, size, run))
        start += len(text) + 1
    return words


def _write_invisibly(page: pymupdf.Page, words: list[Word]) -> None:
    runs: dict[int, list[Word]] = {}
    for word in words:
        if not word.vertical:
            runs.setdefault(word.run, []).append(word)
    shape = page.new_shape()
    for run in runs.values():
        # Only the shape of the text matters here, so letters that the font lacks get a stand-in.
        text = "".join(char if char.isascii() else "n" for char in " ".join(word.text for word in run))
        size, origin = run[0].size, pymupdf.Point(run[0].box.x0, run[0].box.y1 - 0.22 * run[0].size)
        stretch = max(1.0, run[-1].box.x1 - origin.x) / max(1.0, pymupdf.get_text_length(text, "tiro", size))
        morph = origin, pymupdf.Matrix(stretch, 1)
        shape.insert_text(origin, text, fontname="tiro", fontsize=size, render_mode=3, morph=morph)
    shape.commit()
