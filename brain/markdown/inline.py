"""Links and tags in prose, by Obsidian's rules. Code, maths and HTML comments hold neither."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from ..text.links import MARKDOWN_LINK, WIKILINK, link_parts
from .note import Link

_REFERENCE = re.compile(r"(?<!\\)(!?)\[([^\[\]]{1,1000})\](?:\[([^\[\]]{0,1000})\])?")
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_TAG = re.compile(r"(?<!\S)#([^\s!-,.:-@\[-^`{-~\x00\u2000-\u200c\u200e-\u206f\u3000-\u303f！，：；？（）]+)")
_TICKS = re.compile(r"`+")
_NOT_PROSE = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<%(?:(?!<%).)*?%>"
    r"|\$\$[^$]{1,5000}\$\$|(?<![\\\w])\$(?![\s\d])[^$\n]{1,200}(?<!\s)\$(?!\w)",
    re.DOTALL,
)


def mask(text: str) -> str:
    """Blank out code spans, maths and comments, keeping every position."""
    if "`" in text:
        text = _mask_code(text)
    return _NOT_PROSE.sub(_blank, text) if "$" in text or "<" in text else text


def _blank(found: re.Match[str]) -> str:
    return "\0" * len(found.group())


def _mask_code(text: str) -> str:
    """A run of backticks opens a span that the next run of the same length closes."""
    runs = [found.span() for found in _TICKS.finditer(text)]
    starts: defaultdict[int, list[int]] = defaultdict(list)
    for start, end in runs:
        starts[end - start].append(start)
    pieces, done = [], 0
    for start, end in runs:
        if start < done:
            continue
        start += text[start - 1 : start] == "\\"
        same = starts.get(end - start, [])
        if (closer := bisect_right(same, start)) < len(same):
            stop = same[closer] + end - start
            pieces += [text[done:start], "\0" * (stop - start)]
            done = stop
    return "".join([*pieces, text[done:]])


def read_prose(text: str, first_line: int, references: Mapping[str, str]) -> tuple[list[Link], list[str]]:
    """The links and the tags of one paragraph, heading or table row."""
    if "[" not in text and "#" not in text:
        return [], []
    masked = mask(text)
    placed: list[tuple[int, Link | None]] = [
        (found.start(), _wikilink(text, found)) for found in WIKILINK.finditer(masked)
    ]
    masked = WIKILINK.sub(_blank, masked)
    if "](" in masked:
        placed += _markdown_links(text, masked, 0, len(masked))
        masked = MARKDOWN_LINK.sub(_blank, masked)
    for found in _REFERENCE.finditer(masked) if references else ():
        if address := references.get(" ".join((found[3] or found[2]).split()).upper()):
            placed.append((found.start(), _addressed(text, found, address)))
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    links = []
    for at, link in sorted(placed, key=lambda pair: pair[0]):
        if link and (link.target or link.part):
            row = bisect_right(line_starts, at) - 1
            links.append(link._replace(line=first_line + row, column=at - line_starts[row]))
    return links, [tag for found in _TAG.findall(masked) if (tag := found.strip("/")) and not tag.isdigit()]


def _wikilink(text: str, found: re.Match[str]) -> Link:
    target, part, label = link_parts(text[found.start(2) : found.end(2)])
    raw = text[found.start() : found.end()]
    return Link(target, part or None, label or None, bool(found[1]), 0, 0, raw, True)


def _markdown_links(text: str, masked: str, start: int, end: int) -> Iterator[tuple[int, Link | None]]:
    for found in MARKDOWN_LINK.finditer(masked, start, end):
        group = 4 if found[3] is None else 3
        if "\0" not in found[group]:
            yield found.start(), _addressed(text, found, re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", found[group]))
        if "](" in found[2]:  # a picture that is itself a link
            yield from _markdown_links(text, masked, *found.span(2))


def _addressed(text: str, found: re.Match[str], address: str) -> Link | None:
    if _ELSEWHERE.match(address):
        return None
    target, _, part = address.partition("#")
    label, raw = text[found.start(2) : found.end(2)], text[found.start() : found.end()]
    return Link(
        unquote(target).strip(), unquote(part) or None, label or None, bool(found[1]), 0, 0, raw, False
    )
