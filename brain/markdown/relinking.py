"""Keep a page's links leading where they did when files move. Only the name inside a link is changed."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..text.links import MARKDOWN_LINK
from .lines import split_lines
from .names import LinkResolver
from .note import Link
from .parse import parse_text

_WIKI_TARGET = re.compile(r"!?\[\[\s*(.*?)\s*(?:\\?\||#|\]\]$)")
_DEFINITION = re.compile(r" {0,3}\[(?!\^)[^\[\]\n]+\]:[ \t]*(?:<([^<>#\n]*)|([^\s<#]+))")
_CANVAS_FIELD = re.compile(r'("(file|text|background)"\s*:\s*)("(?:[^"\\]|\\.)*")')

Respell = Callable[[str, bool], str | None]
"""From a link's target, and whether it is a wikilink, to its new target. None leaves it as it is."""


class Moves(NamedTuple):
    """Files that move, and how links resolve before and after."""

    paths: Mapping[str, str]
    before: LinkResolver
    after: LinkResolver

    def respell(self, source: str) -> Respell:
        """For the links of the page that was at `source`, which may itself move."""
        home = self.paths.get(source, source)

        def new_target(target: str, wiki: bool) -> str | None:
            if not target or (old := self.before.resolve(target, source)) is None:
                return None
            if self.after.resolve(target, home) == (wanted := self.paths.get(old, old)):
                return None
            path = wanted if target.lower().endswith(".md") else wanted.removesuffix(".md")
            relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(home)}")
            from_here = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
            if target.startswith("/"):
                return f"/{path}"
            if target.startswith(("./", "../")):
                return relative if relative.startswith("../") else f"./{relative}"
            if not wiki and self.before.resolve(f"/{from_here}") == old:
                liked = relative
            else:
                liked = path if "/" in target else posixpath.basename(path)
            return liked if self.after.candidates(liked, home) == [wanted] else path

        return new_target


def relinked(text: str, respell: Respell) -> str:
    """A note with its wikilinks, embeds, Markdown links and link definitions respelled, but none in code."""
    note, lines = parse_text("", text), split_lines(text)
    edits = [edit for link in note.links for edit in _link_edit(link, lines[link.line - 1], respell)]
    code = {number for first, last in note.code for number in range(first, last + 1)}
    for number, line in enumerate(lines, 1):
        if number >= note.body_line and number not in code and (found := _DEFINITION.match(line)):
            group = 2 if found[1] is None else 1
            if new := respell(unquote(found[group]), False):
                edits.append((number, *found.span(group), _address(new, found[group], bracketed=group == 1)))
    for number, start, end, new in sorted(set(edits), reverse=True):
        lines[number - 1] = lines[number - 1][:start] + new + lines[number - 1][end:]
    return "".join(lines)


def relinked_canvas(text: str, moves: Moves, source: str) -> str:
    """A canvas with its file cards, and the links on its text cards, respelled. Its layout keeps its bytes."""

    def mend(field: re.Match[str]) -> str:
        try:
            old = json.loads(field[3])
        except ValueError:
            return field[0]
        new = relinked(old, moves.respell(source)) if field[2] == "text" else moves.paths.get(old, old)
        return field[0] if new == old else field[1] + json.dumps(new, ensure_ascii=False)

    return _CANVAS_FIELD.sub(mend, text)


def _link_edit(link: Link, line: str, respell: Respell) -> Iterator[tuple[int, int, int, str]]:
    """The line, the columns and the new text of the link's target, if that changes."""
    if (new := respell(link.target, link.wiki)) is None:
        return
    if link.wiki and (found := _WIKI_TARGET.match(link.raw)):
        start, end = found.span(1)
    elif found := MARKDOWN_LINK.fullmatch(link.raw):
        group = 4 if found[3] is None else 3
        old = found[group].partition("#")[0]
        start, end = found.start(group), found.start(group) + len(old)
        new = _address(new, old, bracketed=group == 3)
    else:
        return  # It goes by a definition.
    if link.property and re.search(r"""(?:[:\[,-]\s*|^\s*)'(?:[^']|'')*$""", line[: link.column]):
        new = new.replace("'", "''")
    above = link.raw.count("\n", 0, start)
    shift = -link.raw.rfind("\n", 0, start) - 1 if above else line.find(link.raw.split("\n")[0], link.column)
    yield link.line + above, start + shift, end + shift, new


def _address(path: str, old: str, *, bracketed: bool) -> str:
    """Encoded as far as a Markdown link needs, or as far as the old one was."""
    if re.search(r"%[89A-Fa-f][0-9A-Fa-f]", old):
        return quote(path)
    return re.sub(r"[%<>]" if bracketed else r"[\s%()<>]", lambda mark: quote(mark[0]), path)
