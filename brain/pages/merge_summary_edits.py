"""Carry the edits made to a summary over to the original."""

from difflib import SequenceMatcher

from ...schemas.errors import BadInput, NotFound
from ..markdown import Note, append, bare_lines, parse_text, set_property, split_lines
from ..markdown.note import scalars
from ..markdown.properties import read_properties
from .sleeping_note import NOTICE

_KEPT_UNDER = "## Written while this note slept"


def carry_over(original: str, written: str, edited: str) -> str | None:
    """`original` with the edits from `written` to `edited`. None where one has no single place in it."""
    was, now = parse_text("", written), parse_text("", edited)
    old, new = _lines(was), _lines(now)
    try:
        text = _with_properties(original, was, now)
        for kind, old_start, old_end, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
            if kind == "equal":
                continue
            before, after = _filled(old[old_start:old_end]), new[start:end]
            for line in before:
                after = after[next((at for at, other in enumerate(after) if other.strip()), len(after)) :]
                if not after or (text := _with_line_changed(text, line, after.pop(0))) is None:
                    return None
            if _filled(after):
                last = not _filled(old[old_end:])
                text = _with_addition(text, after, None if last else _heading_above(old[:old_end]))
    except BadInput:
        return None
    return text


def with_edits_at_end(original: str, written: str | None, edited: str) -> str:
    """Add the new lines of `edited` under a heading of their own, for when they have no place in the original."""
    now = parse_text("", edited)
    known = {line.strip().removeprefix("- ") for line in bare_lines(f"{original}\n{written or ''}\n{NOTICE}")}
    new = [line for line in now.lines if not line.strip() or line.strip().removeprefix("- ") not in known]
    return (
        append(original, "\n".join([_KEPT_UNDER, "", "\n".join(new).strip()])) if _filled(new) else original
    )


def remove_property(text: str, key: str) -> str:
    lines = split_lines(text)
    for entry in reversed(read_properties(bare_lines(text)).entries):
        if entry.key == key:
            del lines[entry.line - 1 : entry.end]
    return "".join(lines)


def _lines(note: Note) -> list[str]:
    return [line.rstrip() for line in bare_lines(note.body) if line.strip() != NOTICE]


def _filled(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _with_properties(text: str, was: Note, now: Note) -> str:
    for key in was.properties.keys() - now.properties.keys():
        text = remove_property(text, key)
    for key, value in now.properties.items():
        if value != was.properties.get(key):
            if not isinstance(value, str) and value != scalars(value):
                raise BadInput(f"The property {key} is nested.")
            text = set_property(text, key, value if isinstance(value, str) else scalars(value))
    return text


def _with_line_changed(text: str, old: str, new: str) -> str | None:
    """Only for a line that was reworded, and that the original has exactly once."""
    if old.startswith("- ") and new.startswith("- "):
        old, new = old[2:], new[2:]
    reworded = old in new or SequenceMatcher(None, old, new, False).ratio() > 0.6
    return text.replace(old, new) if reworded and text.count(old) == 1 else None


def _heading_above(lines: list[str]) -> str | None:
    return next((line for line in reversed(lines) if line.startswith("##")), None)


def _with_addition(text: str, lines: list[str], heading: str | None) -> str:
    try:
        return append(text, "\n".join(lines), heading)
    except (BadInput, NotFound):
        return append(text, "\n".join(lines))
