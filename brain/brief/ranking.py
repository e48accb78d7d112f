"""The notes that matter most. The night ranks them into one small file, so no brief has to list the vault.

Each line of the file is a topic, a tab, and a JSON list of [path, hint, project]. The empty topic is the whole
vault, and `*` is what belongs to no project.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput, Unavailable
from ..text.encoding import plain_text
from ..text.tokens import clip
from ..vault import Vault
from ..vault.layout import internal
from ..vault.scope import Scope

if TYPE_CHECKING:
    from ..index.note_metadata import NoteCard

SHOWN = 20
_FILE = internal("brief", "notes.tsv")
_KINDS = ("note", "memory", "source")
_RETIRED = ("archived", "deprecated", "superseded", "consolidated", "replaced")
_SHARED = "*"
_FOR_A_PROJECT = 12
_MOST_TOPICS = 200
_HALF_LIFE_DAYS = 30
_HINT_TOKENS = 20


def store_ranking(vault: Vault, cards: "Iterable[NoteCard] | None" = None) -> None:
    """Rank `cards`, by default the index's, for the briefs to come. Repeating it writes nothing."""
    from ..search import open_index
    from ..vault.usage import load_usage

    cards = open_index(vault).notes(Scope(kinds=_KINDS)) if cards is None else cards
    topics: dict[str, list[tuple[str, str, str | None]]] = {"": [], _SHARED: []}
    for card in rank(cards, load_usage(vault).reads, vault.now().date(), vault.zone):
        owner = card.project
        for topic in dict.fromkeys(["", _topic(owner)] if owner else ["", _SHARED, *_topics_of(card)]):
            if owner or topic in topics or len(topics) <= _MOST_TOPICS:
                notes = topics.setdefault(topic, [])
                # The general lists have spares, for notes that are deleted during the day.
                if len(notes) < (SHOWN + 10 if topic in ("", _SHARED) else _FOR_A_PROJECT):
                    notes.append((card.path, _hint(card), owner))
    lines = (f"{topic}\t{json.dumps(notes, ensure_ascii=False)}\n" for topic, notes in topics.items())
    data = "".join(lines).encode("utf-8", "replace")
    if vault.store.read(_FILE) != data:
        vault.store.put(_FILE, data)


def rank(
    cards: "Iterable[NoteCard]", reads: Mapping[str, Sequence[date]], today: date, zone: tzinfo
) -> "list[NoteCard]":
    """The live notes, best first. A day of use counts twice the last edit, and both halve in a month."""

    def fading(day: date) -> float:
        return 0.5 ** (max(0, (today - day).days) / _HALF_LIFE_DAYS)

    def score(card: "NoteCard") -> float:
        edited = fading(datetime.fromtimestamp(card.modified, zone).date())
        # Copying a vault makes every file look new, so a note's own date has a say.
        dated = fading(day) if (day := card.dates.get("updated") or card.day) else edited / 2
        return 2 * sum(map(fading, reads.get(card.path, ()))) + (edited + dated) / 2

    live = (
        card for card in cards if card.kind in _KINDS and (card.value("status") or "").lower() not in _RETIRED
    )
    return sorted(live, key=lambda card: (-score(card), -card.modified, card.path))


def top_notes(vault: Vault, scope: Scope) -> list[tuple[str, str]]:
    """Paths with a hint of what each holds, the project's own first. Nothing since deleted is shown."""
    stored = b"\n" + (vault.store.read(_FILE) or b"")
    topics = (_topic(scope.project), _SHARED) if scope.project else ("",)
    ranked = {path: hint for topic in topics for path, hint in _listed(stored, topic, scope).items()}
    notes = []
    for path, hint in ranked.items():
        try:
            data = vault.store.read(path) if vault.layout.readable_by(scope.agent, path) else None
        except (BadInput, Unavailable):
            continue
        if data is not None:
            opening = plain_text(data[:32768] if data[:32768].isascii() else data)
            still_there = all(word.strip("….,;:") in opening for word in hint.split())
            notes.append((path, hint if still_there else ""))
        if len(notes) == SHOWN:
            break
    return notes


def _listed(stored: bytes, topic: str, scope: Scope) -> dict[str, str]:
    line = stored.partition(f"\n{topic}\t".encode())[2].partition(b"\n")[0]
    try:
        return {str(path): str(hint) for path, hint, owner in json.loads(line) if scope.admits(owner)}
    except (ValueError, TypeError, AttributeError):
        return {}


def _hint(card: "NoteCard") -> str:
    """A stranger may have written an ingested document, so none of its words are put before every run."""
    return "" if card.kind == "source" else clip(card.open_when or card.summary, _HINT_TOKENS)


def _topics_of(card: "NoteCard") -> list[str]:
    names = [*card.values("project"), *card.domain, *card.tags, *card.path.split("/")[1:-1]]
    names += [card.title] if card.type == "project" else []
    return [topic for topic in dict.fromkeys(map(_topic, names)) if topic]


def _topic(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
