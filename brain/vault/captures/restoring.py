"""Put back the captures that this machine has a copy of and the vault has lost. Standard library only."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta

from ....schemas.capture import Capture
from ....schemas.errors import NightclerkError
from ...base.ids import short_id
from ...base.messages import some
from ...base.progress import beat
from ...store import Entry, Store
from ...text.encoding import plain_text
from ..home import is_home
from ..layout import is_markdown
from ..questions import Choice, Question, question_path, render_question
from ..vault import Vault
from . import copies, inbox, ledger, stream
from .repeats import edited_among

_KEPT_AWAY_FROM_HOME = timedelta(days=14)
_LISTED = 50


class Census:
    """Which ids the copies and the stream hold. Only files that have changed since last time are read."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._local = vault, copies.store(vault)
        days = (entry for entry in self._local.walk() if entry.path.endswith(copies.SUFFIX))
        self.copied = self._ids("copied.json", self._local, days, copies.ids_in)
        """By day file. It is read first: whatever is in it had reached the vault by then."""

    def streamed(self, *, anywhere: bool = False) -> dict[str, str]:
        """The page of each id. Pages outside the stream's folder are found with `anywhere`, and remembered."""
        store, layout = self._vault.store, self._vault.layout
        found = {entry.path: entry for entry in store.walk("" if anywhere else layout.stream)}
        moved = (path for path, (_, ids) in self._known("streamed.json").items() if ids and path not in found)
        found |= {entry.path: entry for entry in map(store.stat, moved) if entry}
        pages = (
            entry
            for path, entry in found.items()
            if is_markdown(path) and layout.kind_of(path) not in ("inbox", "drop", "review", "source")
        )
        by_page = self._ids("streamed.json", store, pages, _ids_on_page)
        # A day's own page comes last, and so wins over a sync's conflicted copy of it.
        ordered = sorted(
            by_page, key=lambda path: (layout.kind_of(path) == "stream", bool(stream.day_of(path)))
        )
        return {name: path for path in ordered for name in by_page[path]}

    def _ids(
        self, cache: str, store: Store, entries: Iterable[Entry], read: Callable[[bytes], list[str]]
    ) -> dict[str, list[str]]:
        known, table = self._known(cache), {}
        for entry in entries:
            version, ids = known.get(entry.path) or (None, [])
            if version != entry.version:
                ids = read(store.read(entry.path) or b"")
                beat()
            table[entry.path] = [entry.version, ids]
        if table != known:
            self._local.put(cache, json.dumps(table).encode())
        return {path: ids for path, (_, ids) in table.items()}

    def _known(self, cache: str) -> dict[str, tuple[str, list[str]]]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self._local.read(cache) or b"{}"))
        return {}


def check_last_capture(vault: Vault) -> None:
    """A machine that runs no night looks for lost captures once its latest has left the inbox. Never raises."""
    with suppress(NightclerkError, OSError):
        if vault.store.root and (path := copies.last_path(vault)) and vault.store.stat(path) is None:
            copies.clear_last(vault)
            if not is_home(vault):
                restore(vault)


def restore(vault: Vault) -> int:
    """Put back what is lost, and return how many."""
    census = Census(vault)
    waiting = {item.capture.id for item in inbox.each_waiting(vault)}
    return put_back(vault, census, waiting, census.streamed(), ledger.everything(vault.store))


def put_back(
    vault: Vault, census: Census, waiting: set[str], streamed: Mapping[str, str], filed: Mapping[str, str]
) -> int:
    """`waiting` must have been read before `streamed`, because that is the way in which a capture moves."""
    at_home, lost = is_home(vault), list[Capture]()
    edited = edited_among((name for ids in census.copied.values() for name in ids), (*waiting, *streamed))
    expired = f"{vault.now() - _KEPT_AWAY_FROM_HOME:%Y-%m-%d}"
    for day, ids in census.copied.items():
        spare = {name for name in ids if name in edited or filed.get(name) == ledger.FORGOTTEN}
        missing = (
            copies.load(vault, day, absent) if (absent := _absent(ids, spare, waiting, streamed)) else []
        )
        if not at_home:  # `forget` cannot reach this machine, and the home has copied what it streamed.
            spare |= streamed.keys() & ids
            spare |= {item.id for item in missing if item.captured.isoformat() < expired}
        if spare:
            copies.drop(vault, day, spare)
        lost += [item for item in missing if item.id not in spare]
    if lost:
        moved = census.streamed(anywhere=True)
        lost = [item for item in lost if item.id not in moved]
    restored = []
    for item in lost:
        with suppress(NightclerkError):  # It is tried again next time.
            restored += [] if inbox.place(vault, item).duplicate else [item]
        beat()
    if restored:
        _tell(vault, restored)
    return len(restored)


def _absent(ids: Iterable[str], *places: Collection[str]) -> set[str]:
    return {name for name in ids if not any(name in place for place in places)}


def _ids_on_page(data: bytes) -> list[str]:
    """A capture's own file, moved out of the inbox by hand, counts as its page."""
    text = plain_text(data)
    own = re.match(r"---\n(?:.+\n)*?id: *[\"']?([a-z0-9-]+)[\"']? *\n(?:.+\n)*?check: ", text[:20_000])
    return [own[1]] if own else stream.ids_on(text)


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
