"""A note at a chosen tier, as text or as a picture. Reading changes no note and asks no model."""

import math
import os
import re

from ...schemas.errors import BadInput
from ...schemas.sleep import TIER_TOKENS, Picture, Tier
from ..base.ids import digest
from ..markdown import parse_text
from ..pages.sleeping_note import NOTICE, sleeper_of
from ..pages.waking import whole_text
from ..store import FolderStore
from ..text.encoding import unix_lines
from ..text.literals import literals
from ..text.tokens import estimate_tokens
from ..vault import Vault
from .summaries import summarise

_TYPE, _LEADING, _MARGIN = 12, 13, 2
_MOST_PIXELS, _LONGEST_SIDE = 1_150_000, 1568  # Claude scales a larger picture down, and the type with it.
_PIXELS_PER_TOKEN = 750
_PICTURES_KEPT = 30


def check_tier(tier: str) -> Tier:
    if tier not in TIER_TOKENS:
        raise BadInput(f"There is no tier {tier!r}. Choose one of {', '.join(TIER_TOKENS)}.")
    return tier


def text_at(vault: Vault, path: str, tier: str) -> str:
    """A note's text at a tier.

    `full` is the whole note, even while it sleeps. A note that fits a tier is given as it is.
    """
    text = whole_text(vault, path) or ""
    if tier == "full" or estimate_tokens(text) <= TIER_TOKENS[check_tier(tier)]:
        return text
    live = parse_text(path, vault.text(path) or "")
    if (sleeper := sleeper_of(live)) and sleeper.tier == tier:
        return live.text
    return summarise(parse_text(path, text), check_tier(tier)).text.removesuffix(f"\n{NOTICE}\n")


def picture_of(vault: Vault, path: str, tier: str = "full") -> Picture:
    text = text_at(vault, path, tier)
    exact, tokens = literals(text), estimate_tokens(text)
    picture = Picture(
        path=path,
        tier="full" if tier == "full" else check_tier(tier),
        cheaper="text",
        image=None,
        image_tokens=None,
        text_tokens=tokens,
        text=text,
        exact=exact,
    )
    if drawn := draw(text):
        png, width, height = drawn
        picture.image = _store(vault, png)
        picture.image_tokens = math.ceil(width * height / _PIXELS_PER_TOKEN) + estimate_tokens(
            " ".join(exact)
        )
        if picture.image_tokens < tokens:
            picture.cheaper, picture.text = "image", None
    return picture


def draw(text: str) -> tuple[bytes, int, int] | None:
    """A PNG in tight type with its width and height, a pilcrow for each line break. None if it would not fit."""
    import pymupdf

    flowing = re.sub(r"[^\S\n]+", " ", re.sub(r"\s*\n\s*", " ¶ ", unix_lines(text).strip()))
    if len(flowing) > _MOST_PIXELS // 40:
        return None
    font = pymupdf.Font("helv")  # MuPDF falls back on its own Noto fonts for other scripts.
    pieces = [(piece, font.text_length(piece, _TYPE)) for piece in re.findall(r"[!-~]{1,20} ?|.", flowing)]
    width = min(_LONGEST_SIDE, max(280, math.ceil(math.sqrt(sum(size for _, size in pieces) * _LEADING))))
    lines, used = [""], 0.0
    for piece, size in pieces:
        if used + size > width - 2 * _MARGIN:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += size
    height = len(lines) * _LEADING + 2 * _MARGIN
    if width * height > _MOST_PIXELS:
        return None
    with pymupdf.open() as document:
        page = document.new_page(width=width, height=height)
        writer = pymupdf.TextWriter(page.rect)
        for number, line in enumerate(lines):
            writer.append((_MARGIN, _TYPE + number * _LEADING), line, font=font, fontsize=_TYPE)
        writer.write_text(page)
        return page.get_pixmap(colorspace=pymupdf.csGRAY).tobytes("png"), width, height


def _store(vault: Vault, png: bytes) -> str:
    """Outside the vault, and only the last few: a picture is never a copy to rely on."""
    folder, name = FolderStore(vault.state), f"pictures/{digest(png)[:16]}.png"
    folder.put(name, png)
    for entry in sorted(folder.walk("pictures"), key=lambda entry: -entry.modified)[_PICTURES_KEPT:]:
        folder.discard(entry.path)
    return os.path.join(vault.state, name)
