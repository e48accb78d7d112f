"""The block structure of a note's body, as a CommonMark parser sees it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from .note import Block, BlockKind, Heading, Task

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_KINDS: dict[str, BlockKind] = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
    "blockquote_open": "quote",
    "html_block": "html",
    "hr": "rule",
}
_TASK = re.compile(r"\[([^\]\n])\](?:[ \t]+(.*)|$)", re.MULTILINE)
BLOCK_ID = re.compile(r"(?:^|(?<=[\s\]]))\^([A-Za-z0-9-]+)[ \t]*$")


class Structure(NamedTuple):
    headings: list[Heading]
    blocks: list[Block]
    code: list[tuple[int, int]]
    prose: list[tuple[int, int]]  # paragraphs, headings and table rows: where links and tags can be
    block_ids: dict[str, tuple[int, int]]
    tasks: list[Task]
    references: dict[str, str]  # `[label]: address` definitions


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Inline tokens carry no positions, and an edit needs them, so `inline.py` reads the prose instead.
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "text_join"])


def read_structure(lines: Sequence[str], body_line: int) -> Structure:
    env: dict[str, Any] = {}
    tokens = _parser().parse("\n".join([*lines[body_line - 1 :], ""]).removeprefix("\ufeff"), env)
    defined = env.get("references", {})
    references = {label: found["href"] for label, found in defined.items() if not label.startswith("^")}
    # CommonMark has no footnotes, and takes one of a single word or link for a definition.
    spans = (defined[label]["map"] for label in defined if label.startswith("^"))
    footnotes = [(first + body_line, end + body_line - 1) for first, end in spans]
    found = Structure([], [], [], footnotes, {}, [], references)
    titles: list[tuple[str, int, int, int]] = []
    for at, token in enumerate(tokens):
        if token.map is None or token.type == "inline":
            continue
        first, last = token.map[0] + body_line, min(token.map[1] + body_line - 1, len(lines))
        while last > first and not lines[last - 1].strip():
            last -= 1
        if token.type in ("fence", "code_block"):
            found.code.append((first, last))
        elif token.type in ("paragraph_open", "heading_open", "tr_open"):
            found.prose.append((first, last))
        if token.type == "heading_open" and token.level == 0:
            titles.append((" ".join(tokens[at + 1].content.split()), int(token.tag[1]), first, last))
        in_item = at > 0 and tokens[at - 1].type == "list_item_open"
        if token.type == "paragraph_open" and in_item and (task := _TASK.match(tokens[at + 1].content)):
            found.tasks.append(Task((task[2] or "").strip(), task[1], first))
        if token.type in ("paragraph_open", "tr_open") and (named := _block_id(lines[last - 1])):
            alone = token.level == 0 and first == last and lines[last - 1].strip() == f"^{named}"
            start = found.blocks[-1].line if alone and found.blocks else first
            found.block_ids.setdefault(named, (start, last))
        if token.level == 0 and token.type in _KINDS:
            found.blocks.append(Block(_KINDS[token.type], first, last))
        elif token.level == 1 and token.type == "list_item_open":
            found.blocks.append(Block("item", first, last))
    found.headings.extend(_outline(titles, len(lines)))
    return found


def _block_id(line: str) -> str | None:
    found = BLOCK_ID.search(line.rstrip()[-200:]) if "^" in line else None
    return found[1] if found else None


def _outline(titles: Sequence[tuple[str, int, int, int]], line_count: int) -> list[Heading]:
    headings: list[Heading] = []
    open_at: list[int] = []
    for text, level, first, last in titles:
        while open_at and headings[open_at[-1]].level >= level:
            closed = open_at.pop()
            headings[closed] = headings[closed]._replace(end=first - 1)
        above = headings[open_at[-1]].path if open_at else ()
        open_at.append(len(headings))
        headings.append(Heading(text, level, (*above, text), first, last + 1, line_count))
    return headings
