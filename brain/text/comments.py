"""What Obsidian hides from a reader."""

import re
from collections.abc import Iterator

from .fences import split_fenced

_CLOSING = {"<!--": "-->", "%%": "%%"}
_LITERAL = re.compile(r"(?<![`\\])(`{1,3})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)|\\(?:<!--|%)")
_NEXT_ITEM = re.compile(r"\n\s*(?:[-*+]|\d+[.)]) ")
_END_OF_LINE = re.compile(r"[ \t]*(?:\r|\n|\Z)")
_OPENING = re.compile(r"<!--|%%")


def without_comments(text: str) -> str:
    kept, position = [], 0
    for start, end in comment_spans(text):
        kept.append(text[position:start])
        position = end
    return "".join(kept) + text[position:]


def comment_spans(text: str) -> Iterator[tuple[int, int]]:
    """A mark that is in code, is escaped, or is only mentioned in a list item opens no comment."""
    if "<!--" not in text and "%%" not in text:
        return
    prose = "".join(
        "x" * len(part) if is_code else _LITERAL.sub(lambda found: "x" * len(found[0]), part)
        for part, is_code in split_fenced(text)
    )
    position, closers = 0, dict.fromkeys(_CLOSING, 0)
    for opening in _OPENING.finditer(prose):
        start, mark = opening.start(), opening[0]
        if start < position or closers[mark] < 0:
            continue
        if closers[mark] < start + 2:
            closers[mark] = text.find(_CLOSING[mark], start + 2)
        end = closers[mark] + len(_CLOSING[mark])
        if closers[mark] >= 0 and not _is_mentioned(text, start, end):
            yield start, end
            position = end


def _is_mentioned(text: str, start: int, end: int) -> bool:
    """Whether the two marks stand inside the sentences of different list items."""
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    return bool(before.strip() and not _END_OF_LINE.match(text, end) and _NEXT_ITEM.search(text, start, end))
