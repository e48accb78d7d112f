"""Where a page's text layer differs from what a reader sees: hidden words, and symbols stored as other letters."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import pymupdf
from pymupdf import mupdf

from ..notation import as_drawn
from .geometry import Box, union

Place = tuple[str, int, int]
Corrections = dict[Place, str]
"""What to read for a glyph: another character, or nothing."""

_INVISIBLE = 3  # the kind of span, as `get_texttrace` numbers them
_LEAST_CONTRAST = 10  # of 255
_TEX_FONT = re.compile(
    r"(?i)(?:^|\+)(?:CM[A-Z]+\d|MS[AB]M|LMMath|[nr]?[tp]x(?:sy|mi|ex)|MT(?:SY|MI|EX)|EU[A-Z]{2}\d|Symbol)"
)
_SIZE = re.compile(r"(?:[bB]igg?|display|text|wide(?:r|st)?)$")
_TEX_NAMES = {"epsilon1": "ε", "mu": "μ", "Delta": "Δ", "Omega": "Ω", "hat": "ˆ", "tilde": "˜", "mapsto": "|"}
_TEX_NAMES |= {"vextendsingle": "|", "vextenddouble": "‖", "summation": "∑", "product": "∏"}
_TICKS = {"3": "✓", "4": "✔", "5": "✕", "7": "✗", "8": "✘", "l": "●", "n": "■", "o": "☐", "q": "☐"}

pymupdf.TOOLS.set_subset_fontnames(True)  # two subsets of one font number their glyphs differently


def corrected(corrections: Corrections, font: str, origin: tuple[float, float], letter: str) -> str:
    return corrections.get(place_of(font + letter, origin), corrections.get(place_of(font, origin), letter))


def place_of(font: str, origin: tuple[float, float]) -> Place:
    return font, round(origin[0] * 20), round(origin[1] * 20)


def corrections_for(page: pymupdf.Page, pixels: np.ndarray) -> tuple[Corrections, bool]:
    """The corrections, and whether any words are hidden. `pixels` show the whole page."""
    spans: Any = page.get_texttrace()
    hidden, seen = dict[Place, str](), dict[Place, str]()
    for letters, is_hidden in _judged_words(page, spans, pixels):
        (hidden if is_hidden else seen).update(letters)
    # Where a correction begins at the very place of the words that it covers, the letter tells them apart.
    gone = [
        (place[0] + letter * (place in seen), *place[1:])
        for place, letter in hidden.items()
        if seen.get(place) != letter
    ]
    return dict(_symbols(page, spans)) | dict.fromkeys(gone, ""), bool(gone)


def _symbols(page: pymupdf.Page, spans: list[Any]) -> Iterator[tuple[Place, str]]:
    """A glyph's name in the font is right where the PDF's table of characters is wrong or missing."""
    places = {font[3]: font[0] for font in page.get_fonts() if font[1] in ("pfa", "cff")}

    @cache
    def names(font: str) -> Callable[[int], str] | None:
        data = page.parent.extract_font(places[font])[3] if page.parent and font in places else None
        loaded = pymupdf.Font(fontbuffer=data) if data else None
        return loaded and cache(lambda glyph: _character(mupdf.fz_get_glyph_name2(loaded.this, glyph)))

    for span in spans:
        font, trusted = span["font"], bool(_TEX_FONT.search(span["font"]))
        family = font.rpartition("+")[2]
        for code, glyph, origin, _ in span["chars"]:
            stored = drawn = chr(code)
            if family.startswith(("ZapfDingbats", "ZaDb")):
                drawn = _TICKS.get(stored, stored)
            elif "\uf000" <= stored <= "\uf0ff" or family.startswith("Wingdings"):
                drawn = as_drawn(stored, family) if stored < "\uf100" else stored
            if drawn == stored and glyph > 0 and (trusted or stored == "\ufffd") and (name_of := names(font)):
                drawn = name_of(glyph) or stored
            if family.startswith("MSBM") and "A" <= drawn <= "Z":
                drawn = dict(zip("CHNPQRZ", "ℂℍℕℙℚℝℤ", strict=True)).get(drawn, drawn)
            if drawn != stored and not (len(drawn) > 1 and (stored == drawn[0] or "ﬀ" <= stored <= "ﬆ")):
                yield place_of(font, origin), drawn


def _character(name: str) -> str:
    """Empty where the name says no more than the table does."""
    if len(name) < 2:
        return ""
    stem = name if mupdf.fz_unicode_from_glyph_name_strict(name) else _SIZE.sub("", name)
    code = mupdf.fz_unicode_from_glyph_name_strict(stem)
    found = _TEX_NAMES.get(stem) or (chr(code) if code and not 0xE000 <= code <= 0xF8FF else "")
    return unicodedata.normalize("NFKC", found) if "ﬀ" <= found <= "ﬆ" else found


def _judged_words(
    page: pymupdf.Page, spans: list[Any], pixels: np.ndarray
) -> Iterator[tuple[dict[Place, str], bool]]:
    zoom, paper = pixels.shape[1] / page.rect.width, Box(*page.rect)
    log: Any = page.get_bboxlog()
    covers = [
        (n, kind, Box(*box)) for n, (kind, box) in enumerate(log) if kind in ("fill-path", "fill-image")
    ]
    covers = [cover for cover in covers if min(cover[2].width, cover[2].height) > 5][-500:]
    images = [(order, box) for order, kind, box in covers if kind == "fill-image"]
    printed = [
        (span["seqno"], span["size"], Box(*span["bbox"]), span)
        for span in spans
        if span["type"] != _INVISIBLE
    ]

    def is_blank(box: Box) -> bool:
        left, top, right, bottom = (max(0, round(side)) for side in box.scaled(zoom))
        window = pixels[top:bottom, left + 1 : max(0, right - 1)]
        return min(window.shape[:2]) > 1 and all(
            np.ptp(window[..., hue]) < _LEAST_CONTRAST for hue in range(3)
        )

    def is_printed_over(box: Box, size: float, after: int) -> bool:
        later = (
            span
            for order, own, whole, span in printed
            if order > after and own < 2 * size and box.share_inside(whole)
        )
        return (
            sum(Box(*char[3]).clipped(box).area for span in later for char in span["chars"]) > 0.3 * box.area
        )

    for span in (span for span in spans if Box(*span["bbox"]).share_inside(paper)):
        invisible, order = span["type"] == _INVISIBLE or not span["opacity"], span["seqno"]
        patches = [(n, box) for n, _, box in covers if n > order and Box(*span["bbox"]).share_inside(box)]
        across = abs(span["dir"][0]) > 0.7  # Which coordinate of the origin the letters of one line share.
        for _, group in groupby(span["chars"], key=lambda char: (char[0] == 32, round(char[2][across]))):
            chars = list(group)
            places = {place_of(span["font"], char[2]): chr(char[0]) for char in chars}
            box = union(Box(*char[3]) for char in chars)
            # A scan's own text layer is invisible or lies under the picture, and need not line up with it.
            of_a_scan = any((invisible or n > order) and box.share_inside(image) > 0.5 for n, image in images)
            if not any(chr(char[0]).isalnum() for char in chars) or "CMEX" in span["font"]:
                continue
            patch = next((n for n, cover in patches if box.share_inside(cover) > 0.7), None)
            replaced = patch is not None and is_printed_over(box, span["size"], patch)
            doubled = invisible and not of_a_scan and is_printed_over(box, span["size"], -1)
            yield places, replaced or doubled or (not of_a_scan and is_blank(box))
