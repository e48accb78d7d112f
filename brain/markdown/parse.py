"""From a file's bytes to a `Note`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date

from ...schemas.errors import BadInput
from ..base.progress import beat
from ..text.dates import parse_moment
from ..text.encoding import decode
from .inline import read_prose
from .lines import bare_lines
from .note import Link, Note, Value, values_of
from .properties import Properties, read_properties
from .structure import Structure, read_structure

MAX_NOTE_BYTES = 20_000_000
MAX_NOTE_LINES = 500_000

_PLACEHOLDER = re.compile(r"\{\{.*\}\}|<%.*%>")
_DATE_KEY = re.compile(r"date|day|created|updated|modified|published|due|occurred|captured|reviewed", re.I)
_HAS_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def parse_note(path: str, data: bytes) -> Note:
    """Read any bytes as a note. Whatever is wrong with them becomes a warning that names the file."""
    if len(data) > MAX_NOTE_BYTES:
        return too_large(path)
    decoded = decode(data)
    if decoded.text.count("\0", 0, 4096) > 8:
        return _skipped(path, "is not text")
    if max(decoded.text.count("\n"), decoded.text.count("\r")) > MAX_NOTE_LINES:
        return _skipped(path, f"has more than {MAX_NOTE_LINES:,} lines")
    note = parse_text(path, decoded.text)
    if decoded.warning:
        note.warnings.insert(0, f"{path}: {decoded.warning}")
    return note


def too_large(path: str) -> Note:
    """What stands for a file over the size limit, for a caller that knows the size without reading it."""
    return _skipped(path, f"is larger than {MAX_NOTE_BYTES // 1_000_000} MB")


def parse_text(path: str, text: str) -> Note:
    beat()  # Whatever reads a whole vault passes through here.
    lines = bare_lines(text)
    properties = read_properties(lines)
    structure = read_structure(lines, properties.body_line)
    values = properties.values
    links = list(_property_links(lines, properties))
    tags = [tag.strip("#") for text in _either(values, "tags", "tag") for tag in re.split(r"[,\s]+", text)]
    for first, last in structure.prose:
        found_links, found_tags = read_prose("\n".join(lines[first - 1 : last]), first, structure.references)
        links += found_links
        tags += found_tags
    dates, date_problems = _dates(values)
    return Note(
        path=path,
        text=text,
        properties=values,
        title=_title(path, values, structure),
        aliases=_aliases(values),
        tags=_distinct(tags),
        dates=dates,
        headings=structure.headings,
        blocks=structure.blocks,
        code=structure.code,
        block_ids=structure.block_ids,
        links=links,
        tasks=structure.tasks,
        body_line=properties.body_line,
        warnings=[f"{path}: {problem}" for problem in (properties.problem, *date_problems) if problem],
    )


def stem(path: str) -> str:
    """The name that Obsidian shows for a file."""
    return unicodedata.normalize("NFC", re.sub(r"(?i)\.(md|markdown)$", "", path.rpartition("/")[2]))


def _skipped(path: str, reason: str) -> Note:
    warning = f"{path}: skipped, because it {reason}"
    return Note(path, "", {}, stem(path), [], [], {}, [], [], [], {}, [], [], 1, [warning], skipped=True)


def _title(path: str, values: dict[str, Value], structure: Structure) -> str:
    """The `title` property, else a first-level heading that opens the note, else the file's name."""
    candidates = values_of(values, "title")[:1]
    if structure.headings and (top := structure.headings[0]).level == 1:
        candidates += [top.text] if top.line == structure.blocks[0].line else []
    return next((text for text in candidates if text and not _PLACEHOLDER.search(text[:300])), stem(path))


def _either(values: dict[str, Value], plural: str, singular: str) -> list[str]:
    texts = values_of(values, plural) + values_of(values, singular)
    return [text for text in texts if not _PLACEHOLDER.search(text[:300])]


def _aliases(values: dict[str, Value]) -> list[str]:
    aliases = _either(values, "aliases", "alias")
    if isinstance(values.get("aliases", values.get("alias")), str):
        aliases = [alias.strip() for text in aliases for alias in text.split(",")]
    return _distinct(aliases)


def _distinct(texts: Iterable[str]) -> list[str]:
    first_spelling: dict[str, str] = {}
    for text in filter(None, texts):
        first_spelling.setdefault(text.casefold(), text)
    return list(first_spelling.values())


def _property_links(lines: Sequence[str], properties: Properties) -> Iterator[Link]:
    for entry in properties.entries:
        source = "\n".join(lines[entry.line - 1 : entry.end])
        if "[" in source:
            held = "\n".join(values_of(properties.values, entry.key))
            for link in read_prose(source, entry.line, {})[0]:
                # The value has its quoting undone, and has no comments.
                for raw in (link.raw, link.raw.replace("''", "'"), link.raw.replace('\\"', '"')):
                    if raw in held and (meant := read_prose(raw, link.line, {})[0]):
                        yield meant[0]._replace(column=link.column, raw=link.raw, property=entry.key)
                        break


def _dates(values: dict[str, Value]) -> tuple[dict[str, date], list[str]]:
    """Any property may hold a date; only one that is named like a date earns a warning when it does not."""
    dates, problems = {}, []
    for key, value in values.items():
        if not isinstance(value, str) or not 6 <= len(value) <= 60 or _PLACEHOLDER.search(value):
            continue
        named = bool(_DATE_KEY.search(key))
        if (named and any(map(str.isdigit, value))) or _HAS_YEAR.search(value):
            try:
                dates[key] = parse_moment(value.strip().removeprefix("[[").removesuffix("]]"), UTC).date()
            except BadInput as error:
                if named:
                    problems.append(f"`{key}` was not read as a date. {error}")
    return dates, problems
