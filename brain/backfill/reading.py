"""One step of a backfill: read from the cursor for a few seconds, store what is new, and move the cursor."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from pydantic import BaseModel, ValidationError

from ...schemas.backfill import BackfillJob, Cursor, Source, SourceRead
from ...schemas.capture import Capture
from ...schemas.errors import BadInput, NotFound
from ..base.ids import short_id
from ..base.locks import file_lock
from ..base.progress import beat
from ..conversations.bookmark import Bookmark
from ..conversations.conversation import Conversation, Origin
from ..conversations.transcripts.reader import Row
from ..routing.planners.shown import shown
from ..store import FolderStore
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.captures.exchange import is_exchange
from ..vault.captures.git_commit import is_commit, render_commit
from ..vault.captures.intake import make_capture
from . import commits, exports, summary
from .places import Place, Places
from .sources import Part, parts_of
from .transcripts import Head, document_events, is_one_document, read_head
from .writer import StreamWriter

STEP_SECONDS = 5.0
_RECORD = "backfill.json"
_MOST_NAMED = 20
_WITNESS_EVERY = 200
Item = Callable[[], None]
"""Gives one conversation or commit to the writer."""


class _Stamp(BaseModel):
    """How far one version of a file has been read."""

    version: str
    items: int = 0
    is_finished: bool = False
    witnesses: list[str] = []
    """Some of the captures that it gave. If an undo or a rollback took one, the file is read again."""


class _Record(BaseModel):
    """Kept on this machine, like the files that it is about. Losing it costs only time."""

    stamps: dict[str, _Stamp] = {}
    gone: dict[str, str] = {}


class _UnsavedBookmark(Bookmark):
    """A transcript is read from its start, and the hooks' own bookmark is left as it is."""

    def save(self) -> None:
        pass


def read_some(vault: Vault, job: BackfillJob) -> BackfillJob:
    """Read for a few seconds, and return the job further on. Nothing is stored twice, so it can be repeated."""
    with file_lock(os.path.join(vault.state, "backfill.lock"), "reading history", wait=3600):
        return _Step(vault, job, STEP_SECONDS, dry_run=False).run()


def preview(vault: Vault, job: BackfillJob) -> BackfillJob:
    """Count what the whole job would add, and store nothing."""
    return _Step(vault, job, math.inf, dry_run=True).run()


class _Step:
    def __init__(self, vault: Vault, job: BackfillJob, seconds: float, *, dry_run: bool) -> None:
        self.vault, self.job, self.dry_run = vault, job.model_copy(deep=True), dry_run
        self.due = time.monotonic() + seconds
        self.shelf, self.record = FolderStore(vault.state), _Record()
        with suppress(ValidationError):
            self.record = _Record.model_validate_json(self.shelf.read(_RECORD) or b"")
        self.writer = StreamWriter(vault, job.since, dry_run=dry_run)
        self.places = Places(vault, self._folders_seen, self.record.gone, register=not dry_run)
        self.totals = summary.Totals()

    def run(self) -> BackfillJob:
        job = self.job
        while not job.is_read and self._read_source(job.sources[job.cursor.source]):
            job.cursor = Cursor(source=job.cursor.source + 1)
            if time.monotonic() > self.due:
                break
        self.writer.flush()
        if not self.dry_run:
            summary.add(self.vault, self.totals)
            self.shelf.put(_RECORD, self.record.model_dump_json(exclude_defaults=True).encode())
        return job

    def _read_source(self, source: Source) -> bool:
        """False if the time was up first."""
        cursor, parts = self.job.cursor, parts_of(source)
        for number, part in enumerate(parts):
            if cursor.after and part[:2] <= cursor.after:
                continue
            cursor.files = (number, len(parts))
            try:
                if not self._read_part(part, source.read):
                    return False
            except (BadInput, NotFound, OSError) as error:
                _name_damage(source.read, part, error)
            cursor.after, cursor.version, cursor.item = part[:2], "", 0
            if time.monotonic() > self.due and part is not parts[-1]:
                return False
        return True

    def _read_part(self, part: Part, read: SourceRead) -> bool:
        job, cursor, began = self.job, self.job.cursor, time.monotonic()
        version = commits.tip_of(part.path) if part.kind == "repository" else f"{part.size} {part.modified}"
        key = short_id(part.name, job.project or "", str(job.since), read.kind or "")
        stamp = self.record.stamps.get(key)
        if not stamp or not all(map(self.writer.has, stamp.witnesses)):
            stamp = _Stamp(version=version)
        elif stamp.version != version:
            stamp = _Stamp(version=version, witnesses=stamp.witnesses[-_WITNESS_EVERY:])
        counted = cursor.item if cursor.version == version else 0
        stamp.items = max(stamp.items, counted)
        read.skipped += stamp.items - counted
        items = iter(()) if stamp.is_finished else self._items(part, read, version, stamp.items)
        if items is None:  # It gets no stamp, so that it is read once it is no longer ignored.
            read.skipped += 1
            return True
        self.record.stamps[key], added = stamp, 0
        for number, item in enumerate(items):
            if number == 0 and stamp.items:  # Getting back to the place in a large file must be worth it.
                self.due = max(self.due, began + 10 * (time.monotonic() - began))
            elif number and time.monotonic() > self.due:
                cursor.version, cursor.item = version, stamp.items
                return False
            try:
                item()
            finally:
                new, self.writer.new = self.writer.new, []
                self._count(read, new)
            stamp.witnesses += [new[-1].id] if new and added % _WITNESS_EVERY == 0 else []
            stamp.items, added = stamp.items + 1, added + bool(new)
            beat()
        stamp.is_finished = True
        return True

    def _items(self, part: Part, read: SourceRead, version: str, start: int) -> Iterator[Item] | None:
        """None where the project is ignored, or is not the one that was asked for."""
        project = self.job.project
        if part.kind == "export":
            rows = islice(exports.conversations_in(part), start, None)
            return (
                (partial(self._chat, part, row) for row in rows) if self.places.of("", "", project) else None
            )
        if part.kind == "repository":
            place = self.places.of(part.path, "", project)
            found = commits.commits_from(part.path, version, start) if version else ()
            name = place and (place.project or os.path.basename(part.path).removesuffix(".git"))
            return (partial(self._commit, part.path, commit, name) for commit in found) if name else None
        if start:
            return iter(())
        if (head := read_head(part.path, self.job.here)) is None:
            return None
        # A client's history is of many projects, so there the name chooses one.
        place = self.places.of(head.folder, head.remote, None if read.kind == "client" else project)
        if place is None or (project and (place.project or "").casefold() != project.casefold()):
            return None
        return iter([partial(self._transcript, part, head, place)])

    def _chat(self, part: Part, row: Row) -> None:
        chat = exports.read_chat(row)
        conversation = self._conversation(
            Origin(chat.client, chat.session, chat.client, self.job.project), part
        )
        conversation.hear(chat.events)
        conversation.store()

    def _transcript(self, part: Part, head: Head, place: Place) -> None:
        origin = Origin(head.client, head.session, head.client, place.project, place.root)
        conversation = self._conversation(origin, part)
        if is_one_document(part.path):
            conversation.hear(document_events(part.path, head))
        else:
            conversation.read_transcript(part.path, expected=False)
        conversation.store()
        if count := conversation.damaged_lines:
            raise BadInput(f"{count:,} damaged line{'s' * (count > 1)} could not be read. The rest was.")

    def _conversation(self, origin: Origin, part: Part) -> Conversation:
        bookmark = _UnsavedBookmark(self.vault, origin.conversation)
        bookmark.latest = datetime.fromtimestamp(part.modified, UTC).isoformat()  # For rows with no time.
        return Conversation(self.vault, origin, bookmark, self.writer)

    def _commit(self, folder: str, commit: commits.Commit, project: str) -> None:
        if not commits.explains(commit) or self.writer.has(identity := self._id_in(project, commit)):
            return
        now, reverted = datetime.now(self.vault.zone), commits.reverted_by(folder, commit)
        at = datetime.fromtimestamp(max(0, min(commit.seconds, int(now.timestamp()))), UTC)
        author = " ".join(commit.author.split())[:100] or "unknown"
        fields = {
            "key": identity,
            "text": render_commit(commit.message, commit.hash, author, commit.paths),
            "at": at.isoformat(),
            "agent": author,
            "project": project,
            "type": "commit",
            "source": "git",
            "replaces": self._id_in(project, reverted) if reverted else None,
        }
        self.writer.keep([make_capture(fields, now)._replace(commit=commit.hash)])

    def _id_in(self, project: str, commit: commits.Commit) -> str:
        """A fork shares its commits with another project, and needs copies of its own."""
        held = self.writer.held(commit.id)
        is_another_projects = held and (held.project or "").casefold() != project.casefold()
        return f"{commit.id}-{short_id(project.casefold())[:4]}" if is_another_projects else commit.id

    def _count(self, read: SourceRead, new: list[Capture]) -> None:
        if not new:
            read.skipped += 1
            return
        read.commits += is_commit(new[0])
        read.conversations += is_exchange(new[0])
        read.tokens += sum(estimate_tokens(shown(capture)) for capture in new if is_exchange(capture))
        read.attachments += sum(capture.text.count(exports.ATTACHED) for capture in new)
        if new[0].project not in read.projects:
            read.projects.append(new[0].project)
        read.project = read.projects[0] if len(read.projects) == 1 else None
        self.totals.count(new)

    def _folders_seen(self) -> dict[str, list[str]]:
        seen: dict[str, list[str]] = {self.job.here: []} if self.job.here else {}
        for part in (part for source in self.job.sources for part in parts_of(source)):
            beat()
            with suppress(BadInput, OSError):
                if part.kind == "repository":
                    seen.setdefault(part.path, [])
                elif part.kind == "transcript" and (head := read_head(part.path)) and head.folder:
                    seen.setdefault(head.folder, []).append(part.path)
        return seen


def _name_damage(read: SourceRead, part: Part, error: Exception) -> None:
    cause = f"{error.strerror}. Check that file." if isinstance(error, OSError) else str(error)
    lines = [*(read.error or "").splitlines(), f"{part.name}: {cause}"]
    read.error = "\n".join(
        lines[:_MOST_NAMED] + ["More files could not be read."] * (len(lines) > _MOST_NAMED)
    )
