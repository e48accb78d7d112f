"""Faults of single files: their properties, their ids, their dates, and the copies that sync leaves."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from ...markdown import Note
from ...markdown.properties import read_properties
from ...text.dates import parse_day
from ...vault.captures import stream
from ...vault.changes.draft import Draft
from ..note_set import CONFLICT_COPY, Found, NoteSet, found, line_of_property

_AUTHORED = ("note", "memory", "source", "state", "agent")
_PAST = ("created", "updated", "modified", "captured", "occurred")
_REQUIRED = {"note": ("type", "created", "owner", "open_when"), "memory": ("type", "created", "basis")}


def check_readable(note_set: NoteSet) -> Iterator[Found]:
    for path, cause in note_set.skipped.items():
        if not note_set.is_excluded(f"{path}/"):
            yield found(
                "unreadable", path, 1, f"{cause} Nothing in it is searched or checked.", severity="notice"
            )
    for path, cause in note_set.unreadable.items():
        yield found("unreadable", path, 1, cause)
    for path, note in note_set.notes.items():
        if note.skipped:
            cause = note.warnings[0].removeprefix(f"{path}: ")
            yield found("unreadable", path, 1, f"It was {cause}. Split it, or give it another extension.")


def check_frontmatter(note_set: NoteSet) -> Iterator[Found]:
    for note in note_set.of_kind(*_AUTHORED):
        for line, message in _property_faults(note_set, note):
            yield found("bad-frontmatter", note.path, line, message)


def _property_faults(note_set: NoteSet, note: Note) -> Iterator[tuple[int, str]]:
    if note.body_line == 1 and re.match(r"---[ \t]*\r?\n[\w-]+: ", note.text):
        yield 1, "The properties are never closed, so none is read. Add a line of `---` after them."
    if note.warnings and (problem := read_properties(note.lines).problem):
        line = int(at[1]) if (at := re.search(r"at line (\d+)", problem)) else 1
        yield (
            line,
            f"{problem[0].upper()}{problem[1:]}. Correct the block; a value that holds `: ` needs quotes.",
        )
    for key, value in note.properties.items():
        if key not in note.dates and isinstance(value, str) and re.fullmatch(r"(19|20)\d\d-\d\d-\d\d", value):
            if parse_day(value) is None:
                yield (
                    line_of_property(note, key),
                    f"`{key}` is {value}, which is no day of the calendar. Correct it.",
                )
    if note_set.is_managed(note) and not (note.value("cap_tokens") or "0").isdecimal():
        yield (
            line_of_property(note, "cap_tokens"),
            "`cap_tokens` is not a whole number, so it is ignored. Correct it.",
        )
    required = _REQUIRED.get(note_set.kind(note.path), ()) if note_set.is_ours(note) else ()
    if missing := [key for key in required if not note.value(key)]:
        yield (
            1,
            f"It has no {' and no '.join(f'`{key}`' for key in missing)}, which maps and hubs go by. Add it.",
        )


def check_ids(note_set: NoteSet) -> Iterator[Found]:
    holders: defaultdict[str, list[Note]] = defaultdict(list)
    for note in note_set.of_kind(*_AUTHORED):
        if (
            (name := note.value("id"))
            and not CONFLICT_COPY.search(note.path)
            and not re.search(r"\{\{|<%", name)
        ):
            holders[name].append(note)
    for name, notes in holders.items():
        first, *others = sorted(notes, key=lambda note: (len(note.path), note.path))
        for note in others:
            message = f"{first.path} has the id {name} too. Change or remove it in the copy."
            severity = None if note_set.is_ours(note) else "warning"
            yield found(
                "duplicate-id",
                note.path,
                line_of_property(note, "id"),
                message,
                first.path,
                severity=severity,
            )


def check_conflicts(note_set: NoteSet) -> Iterator[Found]:
    store = note_set.vault.store
    for path, entry in note_set.entries.items():
        folder, slash, name = path.rpartition("/")
        if CONFLICT_COPY.search(name) and note_set.kind(path) not in ("archive", "inbox", "drop"):
            twin = folder + slash + CONFLICT_COPY.sub("", name)
            other = store.stat(twin) if twin.strip("/") != folder else None
            if other and other.size == entry.size and store.read(twin) == store.read(path):
                message, repair = (
                    f"Sync left this copy, which equals {twin}. Delete it.",
                    partial(_remove_copy, path, twin),
                )
            else:
                message, repair = f"Sync left this copy. Move what you want into {twin}, and delete it.", None
            yield found("sync-conflict", path, 1, message, twin, repair=repair)
    for note in note_set.of_kind(*_AUTHORED, "stream"):
        if "<<<<<<< " in note.text and "\n>>>>>>> " in note.text:
            marks = (number for number, line in enumerate(note.lines, 1) if line.startswith("<<<<<<< "))
            for line in (
                line for line in marks if not any(first <= line <= last for first, last in note.code)
            ):
                yield found(
                    "sync-conflict", note.path, line, "A merge conflict was never resolved. Keep one side."
                )


def _remove_copy(path: str, twin: str, draft: Draft) -> None:
    if draft.read(path) == draft.read(twin):
        draft.remove(path)


def check_dates(note_set: NoteSet) -> Iterator[Found]:
    """Find dates that have yet to come.

    A person's `date` may be that of something planned, but nothing is created tomorrow.
    """
    latest = note_set.today + timedelta(1)  # It is already tomorrow somewhere.
    for note in note_set.of_kind(*_AUTHORED):
        for key, day in note.dates.items():
            if key.lower() in _PAST and day > latest:
                message = f"`{key}` is {day}, which has yet to come. Correct it."
                yield found("future-date", note.path, line_of_property(note, key), message)
    for note in note_set.of_kind("stream"):
        if (day := stream.day_of(note.path)) and day > latest:
            yield found(
                "future-date",
                note.path,
                1,
                f"{day} has yet to come. Check the clock of the machine that wrote it.",
            )
