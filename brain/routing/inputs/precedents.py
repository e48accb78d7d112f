"""Where a person has put earlier captures, so that like cases follow. Only ids and paths are kept."""

from ...vault import Vault
from ...vault.captures import ledger, stream
from ...vault.captures.stream import StreamEntry
from ...vault.changes.undo import is_undone
from ...vault.layout import internal
from ...vault.questions import open_questions
from ...vault.records import load_table, save_table

_PATH = internal("routing", "answers.json")
_KEPT = 100


def record(vault: Vault, capture: str, note: str | None, change: str | None = None) -> None:
    """Remember where a person filed a capture, and by which change. No note means the stream only."""
    answers = {name: place for name, place in load_table(vault, _PATH).items() if name != capture}
    save_table(vault, _PATH, dict([*answers.items(), (capture, [note, change] if change else note)][-_KEPT:]))


def follow(vault: Vault, path: str, to: str) -> None:
    """Make the earlier answers follow a note that was renamed or merged."""
    answers = load_table(vault, _PATH)
    for name, place in answers.items():
        if path == (place[0] if isinstance(place, list) else place):
            answers[name] = [to, *place[1:]] if isinstance(place, list) else to
    save_table(vault, _PATH, answers)


def recent(vault: Vault) -> list[tuple[StreamEntry, str | None]]:
    """The latest answers, oldest first, less those that were undone: their question is then open again."""
    if not (table := load_table(vault, _PATH)):
        return []
    asked = {name for question in open_questions(vault).values() for name in question.captures}
    answers = {
        name: place[0] if isinstance(place, list) else place
        for name, place in table.items()
        if name not in asked and not (isinstance(place, list) and is_undone(vault, place[-1]))
    }
    pages = filter(None, set(ledger.look_up(vault.store, answers).values()))
    entries = {entry.capture.id: entry for page in pages for entry in stream.read_page(vault, page)}
    return [(entries[name], note) for name, note in answers.items() if name in entries]
