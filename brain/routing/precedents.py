"""How a person answered earlier questions, so that like cases follow. Only ids and paths are kept."""

from ..vault import Vault
from ..vault.captures import ledger, stream
from ..vault.captures.stream import StreamEntry
from ..vault.layout import internal
from ..vault.records import load_table, save_table

_PATH = internal("routing", "answers.json")
_KEPT = 100


def record(vault: Vault, capture: str, note: str | None) -> None:
    """Remember where a person filed a capture. No note means that the capture was to stay in the stream."""
    answers = {name: place for name, place in load_table(vault, _PATH).items() if name != capture}
    save_table(vault, _PATH, dict([*answers.items(), (capture, note)][-_KEPT:]))


def recent(vault: Vault) -> list[tuple[StreamEntry, str | None]]:
    """Oldest first."""
    answers = load_table(vault, _PATH)
    pages = filter(None, set(ledger.look_up(vault.store, answers).values()))
    entries = {entry.capture.id: entry for page in pages for entry in stream.read_page(vault, page)}
    return [(entries[name], note) for name, note in answers.items() if name in entries]
