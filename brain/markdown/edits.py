"""Edits that splice text: every line that an edit does not mean to change keeps its bytes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ...schemas.errors import BadInput, NotFound
from .lines import bare_lines, line_ending, split_lines
from .note import Heading
from .properties import Entry, body_line_of, property_lines, read_properties, scalar
from .structure import Structure, read_structure

_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
# TOML, JSON, a block that names its language, and YAML that is pushed down by blank lines.
_FOREIGN_BLOCK = re.compile(
    r"""\ufeff?\s*?(\+\+\+(?=[ \t]*[\r\n])|;;;|= yaml =|---[a-z]{2,4}(?=[ \t]*[\r\n])|\{(?=\s*"[^"\n]+" *:)"""
    r"|(?<=[\r\n])---(?=[ \t]*[\r\n]+[\w-]+:\s))"
)
_COMMENT = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'#\s][^#]*?|)(\s+#(?:\s.*)?)""")


def render_note(properties: Mapping[str, str | Sequence[str] | None], body: str) -> str:
    """The text of a new note. A property that is None is left out."""
    head = [
        line for key, value in properties.items() if value is not None for line in property_lines(key, value)
    ]
    lines = ["---", *head, "---"] if head else []
    return "".join(f"{line}\n" for line in [*lines, *_trimmed(body)])


def set_property(text: str, key: str, value: str | Sequence[str]) -> str:
    """Set one property, adding it (and the block) if need be. A comment after its value stays."""
    if not key.strip():
        raise BadInput("A property needs a name.")
    lines = bare_lines(text)
    before = read_properties(lines)
    wanted = value if isinstance(value, str) else list(value)
    if not before.editable:
        raise BadInput(f"Cannot set `{key}`: {before.problem}. Mend the top of the note by hand first.")
    if before.values.get(key) == wanted:
        return text
    entry = next((entry for entry in reversed(before.entries) if entry.key == key), None)
    if before.body_line == 1 and (foreign := _FOREIGN_BLOCK.match(text)):
        raise BadInput(
            f"Cannot set `{key}`: the note opens with `{foreign[1].strip()[:8]}`, a block of properties that is not "
            "YAML between two `---` lines at the very top. Edit that block by hand."
        )
    if before.body_line == 1:
        edited = _splice(text, 1, 0, ["---", *property_lines(key, value), "---"])
    elif entry is None:
        edited = _splice(text, before.body_line - 1, before.body_line - 2, property_lines(key, value))
    else:
        edited = _splice(text, entry.line, entry.end, _restyled(lines, entry, wanted))
    after = read_properties(bare_lines(edited))
    if after.values != {**before.values, key: wanted} or (after.problem and not before.problem):
        raise BadInput(f"Cannot set `{key}` without disturbing the other properties. Edit the note by hand.")
    return edited


def _restyled(lines: Sequence[str], entry: Entry, value: str | list[str]) -> list[str]:
    """The new value in the old one's style: its key as spelled, its kind of list, its indent and comment."""
    first = lines[entry.line - 1]
    name, old = first[: entry.value_column], first[entry.value_column :]
    comment = found[1] if len(old) < 2000 and (found := _COMMENT.fullmatch(old)) else ""
    if value and isinstance(value, list) and re.match(r"\s*\[(?!\[)(?!\])", old):
        items = (f'"{item}"' if "," in item and scalar(item) == item else scalar(item) for item in value)
        return [f"{name} [{', '.join(items)}]{comment}"]
    item = re.match(r"( *)- ", lines[entry.line]) if entry.end > entry.line else None
    head, *rest = property_lines("k", value, indent=item[1] if item else "  ")
    return [name + head.removeprefix("k:") + comment, *rest]


def section(text: str, heading: str) -> str:
    """What stands under a heading, subsections included, without the blank lines around it."""
    lines = bare_lines(text)
    found = find_heading(_structure(lines).headings, heading)
    first, last = _filled(lines, found.body_line, found.end)
    return "".join(split_lines(text)[first - 1 : last])


def replace_section(text: str, heading: str, body: str) -> str:
    """Replace what stands under a heading, subsections included. The heading itself stays."""
    lines = bare_lines(text)
    found = find_heading(_structure(lines).headings, heading)
    first, last = _filled(lines, found.body_line, found.end)
    new = _trimmed(body)
    if first > last:
        return _insert(text, lines, found.body_line - 1, new, gap=True) if new else text
    return _splice(text, first, last, new + _gap_before_next(lines, last, new))


def append(text: str, addition: str, heading: str | None = None) -> str:
    """Add at the end of the note, or after a heading's own text (before its first subsection).

    A list item joins the list that it follows, and a row its table; anything else gets a blank line first.
    """
    new = _trimmed(addition)
    if not new:
        raise BadInput("There is nothing to append: the text is empty.")
    lines = bare_lines(text)
    structure = _structure(lines)
    start, end = body_line_of(lines), len(lines)
    if heading is not None:
        found = find_heading(structure.headings, heading)
        start = found.body_line
        end = next((other.line - 1 for other in structure.headings if other.line > found.line), end)
    first, last = _filled(lines, start, end)
    if first > last:
        return _insert(text, lines, start - 1, new, gap=heading is not None)
    kind = next((block.kind for block in structure.blocks if block.line <= last <= block.end), None)
    joins = (kind == "item" and _LIST_ITEM.match(new[0])) or (kind == "table" and new[0].startswith("|"))
    return _insert(text, lines, last, new, gap=not joins)


def find_heading(headings: Sequence[Heading], wanted: str) -> Heading:
    """The one heading that `Notes`, `## Notes` or `Baking#Notes` names, at any depth, in any letter case."""
    found = matching_headings(headings, wanted)
    if not found:
        known = ", ".join(f"`{heading.text}`" for heading in headings[:20]) or "none"
        raise NotFound(f"There is no heading `{wanted}`. The note's headings: {known}.")
    if len(found) > 1:
        choices = ", ".join(f"`{'#'.join(heading.path)}` (line {heading.line})" for heading in found[:10])
        raise BadInput(f"The heading `{wanted}` is ambiguous. Name one of: {choices}.")
    return found[0]


def matching_headings(headings: Sequence[Heading], wanted: str) -> list[Heading]:
    """Every heading that a link's part could mean. A closer spelling hides the looser ones."""
    marked = re.match(r"(#{1,6}) +", wanted)
    name = wanted[marked.end() :].strip() if marked else wanted.strip()
    steps = [_loose(step) for step in name.split("#") if step.strip()]

    def follows_steps(heading: Heading) -> bool:
        above = map(_loose, heading.path[:-1])
        return bool(steps) and _loose(heading.text) == steps[-1] and all(step in above for step in steps[:-1])

    found = (
        [heading for heading in headings if heading.text == name]
        or [heading for heading in headings if "#".join(heading.path) == name]
        or [heading for heading in headings if _loose(heading.text) == _loose(name)]
        or [heading for heading in headings if follows_steps(heading)]
    )
    return [heading for heading in found if marked and heading.level == len(marked[1])] or found


def _loose(text: str) -> str:
    """Obsidian drops from a link the punctuation that a link cannot hold."""
    return " ".join(re.sub(r"[#|^:%\[\]\\*`]", " ", unicodedata.normalize("NFC", text)).casefold().split())


def _structure(lines: Sequence[str]) -> Structure:
    return read_structure(lines, body_line_of(lines))


def _filled(lines: Sequence[str], first: int, last: int) -> tuple[int, int]:
    while first <= last and not lines[last - 1].strip():
        last -= 1
    while first <= last and not lines[first - 1].strip():
        first += 1
    return first, last


def _trimmed(text: str) -> list[str]:
    lines = bare_lines(text)
    first, last = _filled(lines, 1, len(lines))
    return lines[first - 1 : last]


def _gap_before_next(lines: Sequence[str], after: int, new: Sequence[str]) -> list[str]:
    """Without a gap, new text would become part of an underlined heading that follows it."""
    return [""] if new and after < len(lines) and lines[after].strip() else []


def _insert(text: str, lines: Sequence[str], after: int, new: list[str], *, gap: bool) -> str:
    return _splice(text, after + 1, after, [""] * gap + new + _gap_before_next(lines, after, new))


def _splice(text: str, first: int, last: int, new: Sequence[str]) -> str:
    """Put `new` in place of lines `first` to `last`; with `last` one less than `first`, insert."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines, ending = split_lines(text.removeprefix(mark)), line_ending(text)
    head = "".join(lines[: first - 1])
    if head and not head.endswith(("\n", "\r")):
        head += ending
    return mark + head + "".join(line + ending for line in new) + "".join(lines[last:])
