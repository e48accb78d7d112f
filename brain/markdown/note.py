"""What a parsed note holds. Line numbers start at 1, count from the top of the file, and ranges are inclusive."""

from datetime import date
from typing import Literal, NamedTuple, TypeAlias

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
BlockKind: TypeAlias = Literal["paragraph", "heading", "item", "code", "table", "quote", "html", "rule"]


class Heading(NamedTuple):
    text: str
    level: int
    path: tuple[str, ...]  # the headings above it, then its own text
    line: int
    body_line: int  # the first line after the heading, which may be underlined
    end: int  # the last line under it, subsections included


class Block(NamedTuple):
    """An outermost piece of the body. Each item of an outermost list is one, with whatever it nests."""

    kind: BlockKind
    line: int
    end: int


class Link(NamedTuple):
    """A link to something in the vault. Web and mail addresses are not among them."""

    target: str  # as written, percent-decoded, without part or label; empty for a link within the note
    part: str | None  # `Heading`, `A#B` or `^block`
    label: str | None
    embed: bool
    line: int
    column: int  # where `raw` starts in that line, from 0
    raw: str
    wiki: bool
    property: str | None = None  # the key that holds it, for a link in the properties


class Task(NamedTuple):
    text: str  # the rest of the line, after the box
    mark: str  # what is in the box
    line: int

    @property
    def done(self) -> bool:
        return self.mark in "xX"


class Note(NamedTuple):
    path: str
    text: str  # the whole file with its own line ends, without a byte order mark
    properties: dict[str, Value]  # every scalar as written, as text
    title: str
    aliases: list[str]
    tags: list[str]  # from the properties and the body, without `#`
    dates: dict[str, date]  # the properties that hold a date
    headings: list[Heading]
    blocks: list[Block]
    code: list[tuple[int, int]]  # every code block, however deeply nested
    block_ids: dict[str, tuple[int, int]]  # id, without `^`, to the lines it names
    links: list[Link]
    tasks: list[Task]
    body_line: int  # the first line after the properties
    warnings: list[str]  # each names the file
    skipped: bool = False  # too large or not text: only the path, title and warnings are filled in

    @property
    def lines(self) -> list[str]:
        """The lines without their ends. Splits the text on each call."""
        from .lines import bare_lines

        return bare_lines(self.text)

    @property
    def body(self) -> str:
        from .lines import split_lines

        return "".join(split_lines(self.text)[self.body_line - 1 :])

    def value(self, key: str) -> str | None:
        """A property as one text (the first, of a list), or None where it is absent or empty."""
        return next(iter(self.values(key)), None)

    def values(self, key: str) -> list[str]:
        """A property as a list of texts, whether it was written as a list or not. Keys ignore case."""
        return values_of(self.properties, key)


def values_of(properties: dict[str, Value], key: str) -> list[str]:
    if key in properties:
        return scalars(properties[key])
    return next((scalars(value) for name, value in properties.items() if name.lower() == key.lower()), [])


def scalars(value: Value) -> list[str]:
    """Every text in a property that is not empty or a YAML null, in order."""
    if isinstance(value, str):
        return [value.strip()] if value.strip() not in ("", "~", "null") else []
    children = value.values() if isinstance(value, dict) else value
    return [text for child in children for text in scalars(child)]
