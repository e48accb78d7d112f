"""Put many captures straight into the stream. In the inbox they would slow every brief until a night moved them."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from ...schemas.capture import Capture
from ...schemas.errors import Unavailable
from ..base.progress import beat
from ..conversations.chains import Stored
from ..routing import backlog
from ..vault import Vault
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.exchange import Exchange, is_exchange, parse_exchange
from ..vault.changes.commit import settled
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh
from ..vault.home import is_home

AUTHOR = "backfill"
_MOST_CHARACTERS = 4_000_000
_PAGES_A_CHANGE = 200  # Each change holds the vault's lock.


class StreamWriter(Stored):
    """Holds captures until `flush`. Away from the home, which alone may write the stream, they go to the inbox."""

    def __init__(self, vault: Vault, since: date | None, *, dry_run: bool) -> None:
        super().__init__(vault)
        self._since, self._dry_run = since or date.min, dry_run
        self._forgotten = super().forgotten()
        self._on_page = lru_cache(maxsize=4)(self._read_page)
        self.new: list[Capture] = []
        """What was kept since the caller last emptied this."""
        self._begin()

    def has(self, identity: str) -> bool:
        """Whether the capture is stored, waits to be, or was forgotten."""
        return identity in self._pending or identity in self._waiting or bool(self._look_up([identity]))

    def held(self, identity: str) -> Capture | None:
        if identity in self._waiting and (found := inbox.capture_at(self._vault, self._in_inbox(identity))):
            return found
        page = self._look_up([identity]).get(identity)
        return self._on_page(page).get(identity) if page else self._pending.get(identity)

    def part(self, identity: str) -> Exchange | None:
        if identity in self._waiting:
            return super().part(identity)
        if not self.has(identity):
            return None
        return parse_exchange(held.text) if (held := self.held(identity)) else Exchange(())

    def forgotten(self) -> set[str]:
        return self._forgotten

    def keep(self, captures: Sequence[Capture]) -> None:
        for capture in captures:
            is_orphan = capture.continues and not self.has(capture.continues)
            if capture.occurred.date() >= self._since and not is_orphan and not self.has(capture.id):
                self._pending[capture.id] = capture
                self._size += len(capture.text) + 500
                self.new.append(capture)
        if self._size > _MOST_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        vault, pages = self._vault, dict[str, list[Capture]]()
        captures = sorted(self._pending.values(), key=lambda capture: capture.occurred)
        if captures and not self._dry_run and not is_home(vault):
            inbox.store_captures(vault, captures)
        elif not self._dry_run:
            for capture in captures:
                pages.setdefault(stream.page_of(vault.layout, capture), []).append(capture)
        days = list(pages.items())
        for start in range(0, len(days), _PAGES_A_CHANGE):
            self._write(dict(days[start : start + _PAGES_A_CHANGE]))
            beat()
        self._begin()

    def _begin(self) -> None:
        self._pending, self._size = dict[str, Capture](), 0
        self._waiting, self._look_up = self._ids_in_inbox(), ledger.snapshot(self._vault.store)
        self._on_page.cache_clear()

    def _write(self, pages: dict[str, list[Capture]]) -> None:
        """First what a night is owed, then the words, then the ledger. A repeat completes whatever is missing."""
        vault, written = self._vault, dict[str, str]()

        def add(draft: Draft) -> None:
            # A hook may have stored one meanwhile, and `forget` may have removed it.
            known = self._ids_in_inbox() | ledger.look_up(vault.store, _ids(pages)).keys()
            written.clear()
            for page, captures in pages.items():
                if new := [capture for capture in captures if capture.id not in known]:
                    draft.write(page, stream.with_entries(draft.text(page), new))
                    written.update((capture.id, page) for capture in new)

        backlog.add(vault, (capture for items in pages.values() for capture in items if is_exchange(capture)))
        if not commit_afresh(vault, add, author=AUTHOR, reason="Add history to the stream"):
            raise Unavailable("A page of the stream could not be added to. `nightclerk status` may say why.")
        with settled(vault, "recording a backfill"):
            recorded = ledger.look_up(vault.store, written)
            ledger.record(vault.store, {name: page for name, page in written.items() if name not in recorded})

    def _ids_in_inbox(self) -> set[str]:
        return {name.removesuffix(".md") for name in self._vault.store.children(self._vault.layout.inbox)}

    def _in_inbox(self, identity: str) -> str:
        return f"{self._vault.layout.inbox}/{identity}.md"

    def _read_page(self, page: str) -> dict[str, Capture]:
        return {entry.capture.id: entry.capture for entry in stream.read_page(self._vault, page)}


def _ids(pages: dict[str, list[Capture]]) -> list[str]:
    return [capture.id for captures in pages.values() for capture in captures]
