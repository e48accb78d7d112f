"""The notes that one pass looks at, and what several rules need to know about them."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...schemas.change import LogEntry
from ...schemas.errors import NightclerkError
from ...schemas.lint import RULES, Finding, Severity
from ..base.ids import is_our_note
from ..base.progress import beat
from ..markdown import MAX_NOTE_BYTES, LinkResolver, Note, parse_note, stem, too_large
from ..pages.cited import CitedLine, lines_of
from ..pages.sleeping_note import ORIGINAL
from ..store import Entry
from ..store.attributes import links_in
from ..store.names import from_disk, on_disk
from ..vault import Vault, health
from ..vault.changes import log
from ..vault.changes.draft import Draft
from ..vault.excluded import excluded
from ..vault.layout import is_markdown

Repair = Callable[[Draft], None]

_MOST_NAMES_BEHIND_LINKS = 100_000
CONFLICT_COPY = re.compile(
    r"(?i)\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| ?\([^()/]*(?:conflicted copy|case conflict|conflict \d{4})[^()/]*\)"
    r"|[-_]conflict-\d{8}-\d{6}"
)
DATED = re.compile(r"(?<!\d)(?:19|20)\d\d-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])(?!\d)")


class Found(NamedTuple):
    finding: Finding
    repair: Repair | None


def found(
    rule: str,
    path: str,
    line: int,
    message: str,
    target: str | None = None,
    *,
    repair: Repair | None = None,
    severity: Severity | None = None,
) -> Found:
    finding = Finding(
        rule=rule,
        severity=severity or RULES[rule],
        path=path,
        line=line,
        target=target,
        message=message,
        fixable=repair is not None,
    )
    return Found(finding, repair)


def line_of_property(note: Note, key: str) -> int:
    head = note.lines[: note.body_line - 1]
    return next(
        (number for number, line in enumerate(head, 1) if line.lower().startswith(f"{key.lower()}:")), 1
    )


class NoteSet:
    """The parsed notes that one pass of lint looks at.

    `files` is every path in the vault, and `chosen` the ones to check.
    """

    def __init__(
        self,
        vault: Vault,
        files: Iterable[str],
        chosen: Iterable[Entry],
        skipped: Mapping[str, str] | None = None,
    ) -> None:
        self.vault = vault
        self.layout = vault.layout
        self.today = vault.now().date()
        self.files = sorted(files)
        self.resolver = LinkResolver(self.files)
        self.is_excluded = excluded(vault).covers
        self.entries = {entry.path: entry for entry in sorted(chosen) if not self.is_excluded(entry.path)}
        self.skipped = skipped or {}
        """What the listing did not enter, and why."""
        self.unreadable: dict[str, str] = {}
        self.notice: str | None = None
        self._read: dict[str, Note | None] = {}
        self._facts: dict[str, list[CitedLine]] = {}
        self._kinds: dict[str, str] = {}
        self.notes: dict[str, Note] = {}
        for path, entry in self.entries.items():
            if is_markdown(path) and self.kind(path) not in ("drop", "inbox", "internal"):
                if note := too_large(path) if entry.size > MAX_NOTE_BYTES else self.note(path):
                    self.notes[path] = note
                beat()

    def note(self, path: str) -> Note | None:
        """Any note of the vault, chosen or not."""
        if path not in self._read:
            try:
                data = self.vault.store.read(path)
            except NightclerkError as error:
                data, self.unreadable[path] = None, str(error)
            self._read[path] = None if data is None else parse_note(path, data)
        return self._read[path]

    def kind(self, path: str) -> str:
        if path not in self._kinds:
            # A person's own templates may be in a folder that is not ours.
            theirs = any(
                folder.lower().strip("_ 0123456789-.") == "templates" for folder in path.split("/")[:-1]
            )
            kind = self.layout.kind_of(path)
            self._kinds[path] = (
                "template"
                if theirs and kind == "note" and not path.startswith(self.layout.notes + "/")
                else kind
            )
        return self._kinds[path]

    def of_kind(self, *kinds: str) -> Iterator[Note]:
        return (note for path, note in self.notes.items() if self.kind(path) in kinds and not note.skipped)

    def is_ours(self, note: Note) -> bool:
        return is_our_note(note.value("id"))

    def is_managed(self, note: Note) -> bool:
        """Whether our conventions apply to it."""
        return self.is_ours(note) or self.kind(note.path) in ("state", "agent")

    def is_history(self, note: Note) -> bool:
        """Whether it tells of its own day, and claims nothing about today."""
        kind = self.kind(note.path)
        if kind == "agent":
            return "/Journal/" in note.path or stem(note.path) == "History"
        retired = (note.value("status") or "").lower() in ("superseded", "deprecated", "archived")
        return retired or (kind == "note" and not self.is_ours(note) and bool(DATED.search(stem(note.path))))

    def current(self) -> Iterator[Note]:
        """The pages that say what is true now, in their own words."""
        for note in self.of_kind("note", "memory", "state", "agent"):
            if not (
                self.is_history(note)
                or self.layout.is_generated(note.path)
                or CONFLICT_COPY.search(note.path)
            ):
                yield note

    def is_asleep(self, note: Note) -> bool:
        return ORIGINAL in note.properties

    def facts(self, note: Note) -> list[CitedLine]:
        if note.path not in self._facts:
            self._facts[note.path] = lines_of(note.path, note.text) if note.links else []
        return self._facts[note.path]

    @cached_property
    def outbound(self) -> dict[str, set[str]]:
        resolved = {
            path: {self.resolver.resolve(target, path) for target in {link.target for link in note.links}}
            for path, note in self.notes.items()
        }
        return {
            path: {target for target in targets if target and target != path}
            for path, targets in resolved.items()
        }

    @cached_property
    def inbound(self) -> dict[str, set[str]]:
        sources = defaultdict(set)
        for path, targets in self.outbound.items():
            for target in targets:
                sources[target].add(path)
        return dict(sources)

    @cached_property
    def behind_links(self) -> LinkResolver:
        """The names that Obsidian sees through symbolic links. No file there is read."""
        if (root := self.vault.store.root) is None:
            return LinkResolver(())
        links = links_in(root)
        behind = (
            posixpath.join(link, from_disk(os.path.relpath(os.path.join(folder, name), on_disk(root, link))))
            for link in links
            if not self.is_excluded(link)
            for folder, _, names in os.walk(on_disk(root, link))
            for name in names
        )
        found = (link for link in links if os.path.isfile(on_disk(root, link)))
        return LinkResolver([*found, *islice(behind, _MOST_NAMES_BEHIND_LINKS)])

    @cached_property
    def log(self) -> list[LogEntry]:
        """Oldest first."""
        return list(log.newest_first(self.vault))[::-1] if self.vault.initialised else []

    @cached_property
    def last_night(self) -> float | None:
        return night.timestamp() if (night := health.last_success(self.vault, "night")) else None
