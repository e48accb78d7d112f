"""Reading and writing the YAML block at the top of a note. Scalars stay text: `zip: 01234` is not 668."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..text.front_matter import split_front_matter
from .note import Value

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000

_KEY = re.compile(
    r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?!- )(?P<plain>[^\s#\[\]{}<'"].{0,200}?))[ \t]*:(?=\s|$)"""
)
# What people write unquoted and mean as text, though YAML reads a list or a mapping.
_MEANT_AS_TEXT = re.compile(r"\[\[[^\[\]]+\]\]|\{\{|<%")
_ITEM = re.compile(r"\s*- +")
_PLAIN = re.compile(r"[^\W\d_][\w .,/()+'-]*(?<! )|\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?")
_NUMBER = re.compile(r"(?:0|[1-9]\d{0,14})(?:\.\d{0,5}[1-9])?", re.ASCII)
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "null"}
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Entry(NamedTuple):
    key: str
    line: int
    end: int
    value_column: int


class Properties(NamedTuple):
    values: dict[str, Value]
    entries: list[Entry]
    body_line: int  # 1 where there is no block
    problem: str | None = None
    editable: bool = True


class _PastCap(Exception):
    pass


def body_line_of(lines: Sequence[str]) -> int:
    """The first line after the properties. A rule at the top that is never closed opens none."""
    if not (lines and "---" in lines[0]):
        return 1
    return split_front_matter("".join(line.rstrip("\r\n") + "\n" for line in lines))[0].count("\n") + 1


def read_properties(lines: Sequence[str]) -> Properties:
    """Read the block from a note's lines (without ends). Of broken YAML, keep each entry that can be read."""
    import yaml

    body_line = body_line_of(lines)
    if body_line == 1:
        return Properties({}, [], 1)
    block = list(lines[: body_line - 2])
    if sum(map(len, block)) > MAX_CHARACTERS:
        problem = f"its properties are longer than {MAX_CHARACTERS:,} characters and were skipped"
        return Properties({}, [], body_line, problem, editable=False)
    entries = _entries(block)
    for entry in entries:
        _quote_text(block, entry)
    try:
        try:
            values = _load(block[1:], [MAX_VALUES])
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 2}" if mark else ""
            problem = f"its properties are not valid YAML{where}, so they were read one by one"
            return Properties(_salvage(block, entries), entries, body_line, problem, bool(entries))
    except _PastCap as cap:
        return Properties({}, [], body_line, f"its properties {cap} and were skipped", editable=False)
    if isinstance(values, dict) or values == "":
        return Properties(values if isinstance(values, dict) else {}, entries, body_line)
    return Properties({}, [], body_line, "the block at its top is not `name: value` lines", editable=False)


def _entries(block: Sequence[str]) -> list[Entry]:
    """Where each outermost key starts and ends. Comments and blank lines after a value are not part of it."""
    entries: list[Entry] = []
    for number, line in enumerate(block[1:], 2):
        if found := _KEY.match(line):
            key = found["double"] or found["single"] or found["plain"] or ""
            entries.append(Entry(key, number, number, found.end()))
        elif entries and line.strip() and not line.startswith("<%"):
            last = entries[-1]
            if not line.lstrip().startswith("#") or (line[0] != "#" and _is_block_text(block, last)):
                entries[-1] = last._replace(end=number)
    return entries


def _is_block_text(block: Sequence[str], entry: Entry) -> bool:
    return block[entry.line - 1][entry.value_column :].lstrip().startswith(("|", ">"))


def _quote_text(block: list[str], entry: Entry) -> None:
    if _is_block_text(block, entry):
        return
    for index in range(entry.line - 1, entry.end):
        line = block[index]
        if index == entry.line - 1:
            column = entry.value_column
        elif item := _ITEM.match(line):
            column = item.end()
        else:
            continue
        value = line[column:].strip()
        if _MEANT_AS_TEXT.match(value) or (entry.key.lower() in ("tags", "tag") and re.match(r"#\w", value)):
            block[index] = f"{line[:column]} {_quoted(value)}"


def _salvage(block: Sequence[str], entries: Sequence[Entry]) -> dict[str, Value]:
    import yaml

    values: dict[str, Value] = {}
    allowance = [MAX_VALUES]
    for entry in entries:
        own = [line.expandtabs(2) for line in block[entry.line - 1 : entry.end]]
        try:
            loaded = _load(own, allowance)
        except yaml.YAMLError:
            loaded = None
        first, more = block[entry.line - 1][entry.value_column :].strip(), [line.strip() for line in own[1:]]
        if isinstance(loaded, dict):
            values.update(loaded)
        elif not first and all(map(_ITEM.match, more)):
            values[entry.key] = [line[2:].strip() for line in more]
        else:
            values[entry.key] = " ".join([first, *more]).strip()
    return values


def _load(lines: Sequence[str], allowance: list[int]) -> Value:
    """Build from the parser's events, which lets us stop at a cap before anything has been expanded."""
    import yaml

    source = "\n".join(lines).encode("utf-8", "replace") + b"\n"
    events: Iterator[Any] = yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    anchors: dict[str, tuple[Value, int]] = {}

    def spend(values: int) -> None:
        allowance[0] -= values
        if allowance[0] < 0:
            raise _PastCap(f"expand to more than {MAX_VALUES:,} values")

    def children(depth: int) -> Iterator[Value]:
        if depth > MAX_DEPTH:
            raise _PastCap(f"nest deeper than {MAX_DEPTH} levels")
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield build(event, depth)

    def build(event: Any, depth: int) -> Value:
        before = allowance[0]
        if isinstance(event, yaml.AliasEvent):
            value, size = anchors.get(event.anchor or "", (f"*{event.anchor}", 1))
            spend(size)
            if depth + _depth(value) > MAX_DEPTH:
                raise _PastCap(f"nest deeper than {MAX_DEPTH} levels")
            return value
        spend(1)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            spend(len(event.value) // 100)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(children(depth + 1))
        else:
            flat = list(children(depth + 1))
            value = {str(key): child for key, child in zip(flat[::2], flat[1::2], strict=True)}
        if event.anchor:
            anchors[event.anchor] = (value, before - allowance[0])
        return value

    documents = [build(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    return documents[0] if documents else ""


def _depth(value: Value) -> int:
    if isinstance(value, str):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def property_lines(key: str, value: str | Sequence[str], *, indent: str = "  ") -> list[str]:
    """One property as YAML lines, in the style that Obsidian writes."""
    name = scalar(key)
    if isinstance(value, str):
        return [f"{name}: {scalar(value)}" if value else f"{name}:"]
    return [f"{name}:", *(f"{indent}- {scalar(item)}" for item in value)] if value else [f"{name}: []"]


def scalar(text: str) -> str:
    """Quote whatever another YAML reader would change. Dates, plain numbers, true and false stay bare."""
    bare = _NUMBER.fullmatch(text) or (_PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS)
    return text if bare else _quoted(text)


def _quoted(text: str) -> str:
    return _UNPRINTABLE.sub(
        lambda found: f"\\u{ord(found.group()):04x}", json.dumps(text, ensure_ascii=False)
    )
