"""What a note says in prose."""

import re
from collections.abc import Iterator

from ..markdown import Note

_MARKER = re.compile(r"[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?(?:\[![\w-]+\]\S*\s*)?")
_DECORATION = re.compile(
    r"(`[^`]+`)|!\[[^\]]*\]\([^()]*\)|<!--.*?-->|%%.*?%%|\*\*|(?<!\[)\[([^\[\]]+)\]\([^()]*\)"
)
_ITEM = re.compile(r"[\s>]*(?:[-*+]|\d{1,9}[.)])\s")
NOT_PROSE = re.compile(r"\[.\] |~~|\[[^\]]+\]: |<|#{1,6} |\|? ?:?-{3}|\^[\w-]+$|\$\$")


def passages(note: Note) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items and table rows, each on one line and without its marker. No tasks, no replaced facts."""
    lines = note.lines
    code = {line for first, last in note.code for line in range(first, last + 1)}
    for block in note.blocks:
        if block.kind in ("heading", "code", "rule", "html"):
            continue
        groups: list[tuple[int, list[str]]] = []
        for number in range(block.line + 2 * (block.kind == "table"), block.end + 1):
            line = "" if number in code else lines[number - 1]
            if block.kind == "table":
                line = ": ".join(filter(None, map(str.strip, re.split(r"(?<!\\)\|", line))))
            text = line[marker.end() :].strip() if (marker := _MARKER.match(line)) else line
            if not groups or block.kind == "table" or _ITEM.match(line) or not groups[-1][1][-1]:
                groups.append((number, []))
            groups[-1][1].append(text)
        for number, parts in groups:
            text = re.sub(r" \^[\w-]+$", "", " ".join(parts).strip())
            if text and not NOT_PROSE.match(text) and "replaced by [[" not in text:
                yield number, text


def plain(text: str) -> str:
    """Without bold marks, comments, pictures and the addresses of Markdown links."""
    return _DECORATION.sub(lambda found: found[1] or found[2] or "", text).strip()
