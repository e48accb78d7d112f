"""Put back the captures that this machine has a copy of and the vault has lost. Standard library only."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ....schemas.capture import Capture
from ....schemas.errors import NightclerkError
from ...base.ids import short_id
from ...base.messages import some
from ...base.progress import beat
from ...store import Entry, Store
from ...store.base import Denied
from ...text.encoding import plain_text
from ...text.front_matter import front_matter
from ..home import is_home
from ..layout import is_markdown
from ..questions import Choice, Question, open_questions, question_path, render_question
from ..vault import Vault
from . import copies, inbox, ledger, stream
from .capture_file import parse_capture
from .repeats import arrival, edited_among, id_of, is_same, other_ids, under_own_id

_KEPT_AWAY_FROM_HOME = timedelta(days=14)
_LISTED = 50


class Inventory:
    """Which captures the copies, the inbox and the stream hold. Only files that have changed are read again.

    They are read in that order, which is the way in which a capture moves, so none is missed in between.
    """

    def __init__(self, vault: Vault) -> None:
        self._vault, self._local = vault, copies.store(vault)
        days = (entry for entry in self._local.walk() if entry.path.endswith(copies.SUFFIX))
        self.copied = self._arrivals(
            "copied.json", self._local, days, lambda _, data: copies.arrivals_in(data)
        )
        """The `arrival` of each, by day file."""
        in_inbox = {arrival(item.capture): item.path for item in inbox.each_waiting(vault)}
        self.arrivals = set(in_inbox)
        self.waiting = {id_of(name): path for name, path in in_inbox.items()}
        self.streamed: dict[str, str] = {}
        """The page of each id, once `read_stream` has been called."""
        self.arrivals_in_stream: set[str] = set()
        self._pages = stream.Pages(vault)

    def holder(self, identity: str) -> Capture | None:
        """The capture that has this id now."""
        if page := self.streamed.get(identity):
            return self._pages.capture(page, identity)
        return inbox.capture_at(self._vault, self.waiting[identity]) if identity in self.waiting else None

    def twin(self, capture: Capture) -> str | None:
        """Another id under which the vault has this capture."""
        held = filter(None, map(self.holder, other_ids(capture)))
        return next((other.id for other in held if is_same(capture, other)), None)

    def read_stream(self, *, anywhere: bool = False, only_copied_days: bool = False) -> None:
        """Find the captures in the stream.

        What was moved out of the stream's folder or the inbox is found with `anywhere`, and remembered.
        """
        store, layout, known = self._vault.store, self._vault.layout, self._known("streamed.json")
        found = {entry.path: entry for entry in store.walk("" if anywhere else layout.stream)}
        moved = (path for path, (_, held) in known.items() if held and path not in found)
        found |= {entry.path: entry for entry in map(store.stat, moved) if entry}
        pages = (
            entry
            for path, entry in found.items()
            if is_markdown(path)
            and (layout.kind_of(path) in ("stream", "note", "archive"))
            and not (
                only_copied_days
                and (day := stream.day_of(path))
                and f"{day}{copies.SUFFIX}" not in self.copied
            )
        )
        by_page = self._arrivals("streamed.json", store, pages, _arrivals_on_page)
        self.arrivals.update(*by_page.values())
        self.streamed = {}
        # A day's own page comes last, and so wins over a sync's conflicted copy of it.
        for path in sorted(
            by_page, key=lambda path: (layout.kind_of(path) == "stream", bool(stream.day_of(path)))
        ):
            ids = list(map(id_of, by_page[path]))
            if len(ids) == 1 and layout.kind_of(path) != "stream" and not self._pages.capture(path, ids[0]):
                self.waiting.setdefault(ids[0], path)  # A capture's own file.
            else:
                self.streamed |= dict.fromkeys(ids, path)
                self.arrivals_in_stream.update(by_page[path])

    def _arrivals(
        self, cache: str, store: Store, entries: Iterable[Entry], read: Callable[[str, bytes], list[str]]
    ) -> dict[str, list[str]]:
        known, table = self._known(cache), {}
        for entry in entries:
            version, held = known.get(entry.path) or (None, [])
            if version != entry.version:
                with suppress(Denied):  # A file that cannot be read still holds what it did.
                    version, held = entry.version, read(entry.path, store.read(entry.path) or b"")
                beat()
            table[entry.path] = [version, held]
        if table != known:
            self._local.put(cache, json.dumps(table).encode())
        return {path: held for path, (_, held) in table.items()}

    def _known(self, cache: str) -> dict[str, tuple[str, list[str]]]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self._local.read(cache) or b"{}"))
        return {}


def check_last_capture(vault: Vault) -> None:
    """On a machine that runs no night, look for lost captures once its latest has left the inbox. Never raises."""
    with suppress(NightclerkError, OSError):
        path, noted = copies.last(vault)
        if vault.store.root is None and (vault.fault or f" {vault.now():%Y-%m-%d}T" in noted):
            return  # A bucket is asked once a day.
        if path and not ((there := inbox.capture_at(vault, path)) and arrival(there) == noted):
            if is_home(vault):
                copies.clear_last(vault)
            else:
                restore(vault)


def restore(vault: Vault) -> int:
    """Put back what is lost, and return how many."""
    (inventory := Inventory(vault)).read_stream(only_copied_days=True)
    return put_back(vault, inventory, ledger.everything(vault.store))


def put_back(vault: Vault, inventory: Inventory, filed: Mapping[str, str]) -> int:
    if lost := _lost(vault, inventory, filed):
        inventory.read_stream(anywhere=True)
        lost = _lost(vault, inventory, filed)
    # Where a copy to the stream was undone, a question holds the words until the person says where they go.
    asked = (
        (question for question in open_questions(vault).values() if question.kind == "undo") if lost else ()
    )
    held, restored = {name for question in asked for name in question.captures}, []
    for item in (item for item in lost if item.id not in held):
        with suppress(NightclerkError):  # It is tried again next time.
            if inventory.twin(item) is None and not (receipt := inbox.place(vault, item)).duplicate:
                inventory.waiting[receipt.id] = receipt.path
                restored.append(item._replace(id=receipt.id))
        beat()
    if restored:
        _tell(vault, restored)
    return len(restored)


def _lost(vault: Vault, inventory: Inventory, filed: Mapping[str, str]) -> list[Capture]:
    """The copies that the vault lacks.

    Each under an id that is free. Copies that are no longer wanted are dropped on the way.
    """
    at_home, lost = is_home(vault), list[Capture]()
    arrivals = {name for names in inventory.copied.values() for name in names}
    copied = set(map(id_of, arrivals))
    edited, being_edited = edited_among(copied, inventory.streamed), edited_among(copied, inventory.waiting)

    def is_spare(identity: str) -> bool:
        # `forget` cannot reach another machine, so that keeps only what the home has yet to copy.
        gone = identity in edited or filed.get(identity) == ledger.FORGOTTEN
        return gone or (not at_home and identity in inventory.streamed)

    for day, names in sorted(inventory.copied.items()):
        spare = {name for name in names if name in inventory.arrivals_in_stream and is_spare(id_of(name))}
        spare |= {name for name in names if filed.get(id_of(name)) == ledger.FORGOTTEN}
        for item in copies.load(vault, day) if not inventory.arrivals.issuperset(names) else ():
            if (name := arrival(item)) in inventory.arrivals:
                continue
            while (held := inventory.holder(item.id)) and not is_same(item, held):
                item = under_own_id(item)
            item = item._replace(id=inventory.twin(item) or item.id)
            renamed = item.id != id_of(name) and item.id in inventory.streamed and arrival(item) in arrivals
            if (
                renamed
                or is_spare(item.id)
                or (not at_home and vault.now() - item.captured > _KEPT_AWAY_FROM_HOME)
            ):
                spare.add(name)
            elif not any(item.id in held for held in (inventory.streamed, inventory.waiting, being_edited)):
                lost.append(item)
        if spare:
            copies.drop(vault, day, spare)
    return lost


def _arrivals_on_page(path: str, data: bytes) -> list[str]:
    text = plain_text(data)
    if "\ncheck: " in front_matter(text) and (own := parse_capture(path, data, datetime.now(UTC))):
        return [arrival(own)]
    # A person's note may have quotations with block ids of its own.
    is_page = stream.day_of(path) or '"captured":' in text
    return [arrival(entry.capture) for entry in stream.parse_page(path, text)] if is_page else []


def _tell(vault: Vault, restored: list[Capture]) -> None:
    shown = [f"`{item.id}` of {item.occurred:%Y-%m-%d}" for item in restored]
    question = Question(
        id=short_id("restored", *(item.id for item in restored)),
        kind="restored",
        title=f"{len(restored):,} missing capture{'s were' if len(restored) > 1 else ' was'} put back",
        body=(
            "The vault no longer had them, as after a rollback or a restored backup, so they were put back from "
            "the copies that this machine keeps. `nightclerk read ID` shows one. If you deleted it on purpose, "
            f"run `nightclerk forget ID --apply`, which removes the copy too.\n\n{some(shown, _LISTED)}."
        ),
        choices=(Choice("Dismiss this", "dismiss"),),
        asked=vault.now().date(),
    )
    vault.store.create(question_path(vault.layout, question), render_question(question).encode())
