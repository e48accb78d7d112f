"""Notes that cannot be reached, links that are wanting, and maps that have fallen behind."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ...index.note_metadata import make_card
from ...markdown import Note, can_link, parse_text, stem
from ...pages import generated
from ...pages.editor import PageEditor
from ...pages.notes import MOST_LINKS, link
from ...projections.conversations import load_catalog
from ...projections.hubs import render_hubs
from ...projections.maps import render_maps
from ...sleep.passages import passages
from ...text.encoding import unix_lines
from ...text.links import WIKILINK
from ...vault import health
from ...vault.changes.draft import Draft
from ...vault.ignored import ignored_by_git
from ..note_set import CONFLICT_COPY, Found, NoteSet, found

_ENTRY_PAGES = (
    "readme",
    "index",
    "home",
    "license",
    "licence",
    "changelog",
    "contributing",
    "agents",
    "claude",
    "404",
)
_LONGEST_TITLE = 6
_SETTLED_DAYS = 7
_WORDS = re.compile(r"\w+")


def check_orphans(note_set: NoteSet) -> Iterator[Found]:
    """A person's notes with no link in or out, as Obsidian's graph shows them."""
    theirs = [note for note in note_set.of_kind("note") if not note_set.is_ours(note)]
    alone = [note for note in theirs if _is_alone(note_set, note)]
    if len(alone) > max(10, len(theirs) / 2):  # This person does not work with links.
        return
    for note in alone:
        if not (
            note_set.is_history(note)
            or stem(note.path).lower() in _ENTRY_PAGES
            or CONFLICT_COPY.search(note.path)
        ):
            yield found(
                "orphan",
                note.path,
                1,
                "Nothing links here, and it links to nothing. Link it from a related note.",
            )


def _is_alone(note_set: NoteSet, note: Note) -> bool:
    linkers = (path for path in note_set.inbound.get(note.path, ()) if not note_set.layout.is_generated(path))
    return not any(link.target for link in note.links) and not any(linkers)


def check_index(note_set: NoteSet) -> Iterator[Found]:
    """Find notes that no map lists. Only notes that a night has had the chance to list."""
    due = max(note_set.last_night or 0, time.time() - health.OVERDUE_AFTER.total_seconds())
    ignored = ignored_by_git(note_set.vault, note_set.layout.home)
    for note in note_set.of_kind("note", "memory", "source"):
        if ignored.covers(note.path):
            continue
        listed = any(note_set.kind(path) in ("map", "agent") for path in note_set.inbound.get(note.path, ()))
        linkable = can_link(note.path)
        if note_set.is_ours(note) and not listed and linkable and note_set.entries[note.path].modified < due:
            yield found(
                "unindexed",
                note.path,
                1,
                "No map or hub lists it, so agents will not come across it. Run `nightclerk route`.",
            )


def check_mentions(note_set: NoteSet) -> Iterator[Found]:
    """Our notes that name another by its whole title, and have had a week to get a link to it."""
    titles: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    ignored = ignored_by_git(note_set.vault, note_set.layout.home)
    for note in (note for note in note_set.of_kind("note") if not ignored.covers(note.path)):
        if 2 <= len(words := tuple(_WORDS.findall(stem(note.path).casefold()))) <= _LONGEST_TITLE:
            titles[words].append(note.path)
    for note in note_set.of_kind("note"):
        settled = (
            note_set.today - note.dates.get("updated", note.dates.get("created", note_set.today))
        ).days >= _SETTLED_DAYS
        if not note_set.is_ours(note) or not settled or note_set.is_asleep(note):
            continue
        known, room = {note.path, *note_set.outbound[note.path]}, MOST_LINKS - len(note.values("links"))
        for line, passage in passages(note):
            words = _WORDS.findall(WIKILINK.sub(" ", passage).casefold())
            runs = (
                tuple(words[at : at + size])
                for at in range(len(words))
                for size in range(2, _LONGEST_TITLE + 1)
            )
            for named in (titles[run] for run in runs if run in titles):
                if len(named) == 1 and named[0] not in known and room > 0:
                    known.add(named[0])
                    room -= 1
                    message = f"It mentions “{stem(named[0])}” without linking to it. Add the link."
                    yield found(
                        "missing-link",
                        note.path,
                        line,
                        message,
                        named[0],
                        repair=partial(_link, note.path, named[0]),
                    )


def _link(path: str, other: str, draft: Draft) -> None:
    editor = PageEditor(draft.vault.layout, draft.vault.now().date(), draft.text)
    link(editor, path, other)
    if path in editor.written:
        draft.write(path, editor.written[path])


def check_maps(note_set: NoteSet) -> Iterator[Found]:
    written = {
        path: note
        for path, note in note_set.notes.items()
        if note.value("generated") and note_set.kind(path) in ("map", "agent")
    }
    if not written:
        return
    ignored = ignored_by_git(note_set.vault, note_set.layout.home)
    cards = [
        make_card(note, note.lines, note_set.entries[path], note_set.layout.kind_of(path))
        for path, note in note_set.notes.items()
        if not ignored.covers(path)
    ]
    wanted = render_maps(note_set.layout, cards) | render_hubs(
        note_set.layout, cards, load_catalog(note_set.vault)
    )
    was, now = _rows(written), _rows({path: parse_text(path, text) for path, text in wanted.items()})
    for base in sorted(was):
        changed = sorted(was[base].keys() ^ now.get(base, {}).keys())
        if not changed:
            continue
        pages = {
            path: wanted.get(path)
            for path in {*written, *wanted}
            if _base(path) == base or path not in written
        }
        target, _ = changed[0]
        path, line = was[base].get(changed[0], (f"{base}.md", 1))
        count = len({target for target, _ in changed})
        more = f" and {count - 1} more" if count > 1 else ""
        message = f"It is behind on {target}{more}. The next night rewrites it."
        yield found(
            "stale-map", path, line, message, target, repair=partial(generated.write_pages, pages=pages)
        )


def _base(path: str) -> str:
    return re.sub(r"(?: \(\d+\))?\.md$", "", path)


def _rows(pages: dict[str, Note]) -> dict[str, dict[tuple[str, str], tuple[str, int]]]:
    """Where each row of a map stands, over all of its pages. The catalog's rows carry file times, which drift."""
    rows: dict[str, dict[tuple[str, str], tuple[str, int]]] = {}
    for path, note in pages.items():
        lines, own = unix_lines(note.text).split("\n"), rows.setdefault(_base(path), {})
        for item in note.links:
            if (text := lines[item.line - 1]).startswith("- "):
                own[item.target, "" if note.value("type") == "catalog" else text] = (path, item.line)
    return rows
