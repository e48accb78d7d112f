"""What the change log knows, against what the vault now holds."""

from collections.abc import Iterator

from ....schemas.change import LogEntry
from ...base.ids import digest
from ...text.encoding import plain_text
from ...vault.captures import ledger, stream
from ...vault.changes import blobs, log
from ...vault.changes.undo import is_undone
from ..note_set import Found, NoteSet, found


def check_stream(note_set: NoteSet) -> Iterator[Found]:
    """Find stream entries that were changed or removed. Typing between them is allowed."""
    # For each page, the contents that we left and did not later build on.
    left: dict[str, list[str]] = {}
    for entry in note_set.log:
        for step in (step for step in entry.change.steps if note_set.kind(step.path) == "stream"):
            if (outcome := log.outcome(note_set.vault, entry.change.id)) and step.path in outcome.paths:
                kept = [name for name in left.get(step.path, ()) if name != step.before]
                left[step.path] = [*kept, step.after] if step.after else kept
    for path, names in left.items():
        if path in note_set.unreadable:
            continue
        data = note_set.vault.store.read(path)
        names = [name for name in names if data is None or name != digest(data)]
        texts = [plain_text(image) for name in names if (image := blobs.load(note_set.vault.store, name))]
        written = {
            item.capture.id: item.capture.text
            for text in reversed(texts)
            for item in stream.parse_page(path, text)
        }
        present = (
            {item.capture.id: item for item in stream.parse_page(path, plain_text(data or b""))}
            if written
            else {}
        )
        altered = [
            name
            for name in written
            if name not in present or present[name].capture.text.split() != written[name].split()
        ]
        forgotten = {
            name
            for name, page in ledger.look_up(note_set.vault.store, altered).items()
            if page == ledger.FORGOTTEN
        }
        if altered := [name for name in altered if name not in forgotten]:
            line = next((present[name].lines[0] for name in altered if name in present), 1)
            message = (
                f"{len(altered)} of its captures were changed or removed, and the stream is only added to. "
                "`nightclerk history --diff` shows what they said; `nightclerk forget` removes one properly."
            )
            yield found("stream-rewritten", path, line, message, altered[0])


def check_captures(note_set: NoteSet) -> Iterator[Found]:
    """Find captures that were filed, and that nothing cites now."""
    cited = {
        link.part[1:]
        for note in note_set.notes.values()
        if _keeps_facts(note_set, note.path)
        for link in note.links
        if link.part and link.part.startswith("^")
    }
    pages: dict[str, dict[str, int]] = {}
    for entry in note_set.log:
        if not (uncited := [name for name in entry.change.filed if name not in cited]):
            continue
        homes = _first_homes(note_set, entry, uncited)
        for name, home in homes.items() if homes and not is_undone(note_set.vault, entry.change.id) else ():
            if (page := entry.change.filed[name]) not in pages:
                pages[page] = {
                    item.capture.id: item.lines[0] for item in stream.read_page(note_set.vault, page)
                }
            if name in pages[page] and ledger.look_up(note_set.vault.store, [name]).get(name):
                message = (
                    f"It was filed in {home}, and nothing cites it now. If it matters, capture it again."
                )
                yield found("uncited-capture", page, pages[page][name], message, name)


def _keeps_facts(note_set: NoteSet, path: str) -> bool:
    kinds = ("note", "memory", "state", "agent", "archive", "source", "review")
    return note_set.kind(path) in kinds and "/Journal/" not in path


def _first_homes(note_set: NoteSet, entry: LogEntry, captures: list[str]) -> dict[str, str]:
    homes = {}
    for step in entry.change.steps:
        if step.after and _keeps_facts(note_set, step.path) and note_set.kind(step.path) != "review":
            written = blobs.load(note_set.vault.store, step.after) or b""
            homes |= {name: step.path for name in captures if f"#^{name}".encode() in written}
    return homes
