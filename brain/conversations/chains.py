"""An exchange as a chain of captures: its first part, and what came later. It works out what the vault lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from ...schemas.capture import Capture
from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..vault import Vault
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.capture_file import parse_capture
from ..vault.captures.exchange import Exchange, Turn, parse_exchange

_PART_CHARACTERS = 200_000


def part_id(first: str, number: int) -> str:
    return short_id(first, "part", str(number)) if number else first


def checksum(text: str) -> str:
    """A hash of the words without their spacing, which differs between a transcript and a hook's payload."""
    return short_id(*text.split())


class Stored:
    """Stores parts, and reads them back. While a remote store is down, it finds only those in the outbox."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._page: tuple[str, dict[str, Capture]] = ("", {})

    def part(self, identity: str) -> Exchange | None:
        """A stored part, or None. One that was forgotten, or rewritten by hand, has no turns."""
        vault, path = self._vault, f"{self._vault.layout.inbox}/{identity}.md"
        data = None if vault.store.root else inbox.outbox(vault).read(f"{identity}.md")
        with suppress(Unavailable):
            # The inbox comes first, because the night adds to the ledger before it empties that.
            if not data and vault.reachable and not (data := vault.store.read(path)):
                page = ledger.look_up(vault.store, [identity]).get(identity)
                return None if page is None else self._filed(page, identity)
        return _exchange(parse_capture(path, data, vault.now()), identity) if data else None

    def keep(self, captures: Sequence[Capture]) -> None:
        inbox.store_captures(self._vault, captures)

    def forgotten(self) -> set[str]:
        with suppress(Unavailable):
            return ledger.forgotten(self._vault.store) if self._vault.reachable else set()
        return set()

    def is_forgotten(self, identity: str) -> bool:
        with suppress(Unavailable):
            found = ledger.look_up(self._vault.store, [identity]) if self._vault.reachable else {}
            return found.get(identity) == ledger.FORGOTTEN
        return False

    def _filed(self, page: str, identity: str) -> Exchange:
        if page != self._page[0]:
            entries = stream.read_page(self._vault, page) if page != ledger.FORGOTTEN else []
            self._page = (page, {entry.capture.id: entry.capture for entry in entries})
        return _exchange(self._page[1].get(identity), identity)


class Chain:
    """What is known to be stored of one exchange, and what has been heard since."""

    def __init__(
        self, first: str, parts: int = 0, known: list[str] | None = None, closed: bool = False
    ) -> None:
        self.first, self.parts = first, parts
        self.known = set(known or ())
        """Checksums of the turns and paths that are stored."""
        self.closed = closed
        """Nothing more may be added: it was forgotten, or rewritten by hand."""
        self.from_start = False
        """Whether `heard` begins at the prompt, and so lines up with the stored turns."""
        self.heard: dict[str, tuple[Turn, datetime]] = {}
        self.edited: dict[str, str] = {}

    def saved(self) -> list[object]:
        return [self.first, self.parts, sorted(self.known), self.closed]

    def new_parts(self, stored: Stored, now: datetime) -> Iterator[tuple[int, Exchange, datetime]]:
        """The number, content and time of each part that must be stored. From here on they count as stored."""
        heard, paths = list(self.heard.items()), dict.fromkeys(filter(None, self.edited.values()))
        lined_up = self.from_start and not self.parts
        self.heard, self.edited, self.from_start = {}, {}, False
        if self.closed or self.known.issuperset([*dict(heard), *map(checksum, paths)]):
            return
        self.closed = self.parts > 0 and stored.is_forgotten(self.first)
        count = self._catch_up(stored)
        if self.closed:
            return
        # Going by place as well keeps out a turn whose stored copy the person has cleaned up by hand.
        new = [said for key, said in heard[count if lined_up else 0 :] if key not in self.known]
        edited = tuple(path for path in paths if checksum(path) not in self.known)
        self.known.update(dict(heard), map(checksum, edited))
        groups = _grouped(new) or ([[]] if edited and self.parts else [])
        for group in groups:
            turns = tuple(turn for turn, _ in group)
            self.parts += 1
            yield (
                self.parts - 1,
                Exchange(turns, edited if group is groups[-1] else ()),
                group[0][1] if group else now,
            )

    def _catch_up(self, stored: Stored) -> int:
        """Take in the parts that another run stored, and return how many turns they hold."""
        count = 0
        while not self.closed and (part := stored.part(part_id(self.first, self.parts))) is not None:
            self.closed = not part.turns and not part.edited
            self.known.update(
                map(checksum, [*(turn.speaker + turn.text for turn in part.turns), *part.edited])
            )
            self.parts += 1
            count += len(part.turns)
        return count


def _exchange(capture: Capture | None, identity: str) -> Exchange:
    return parse_exchange(capture.text) if capture and capture.id == identity else Exchange(())


def _grouped(turns: list[tuple[Turn, datetime]]) -> list[list[tuple[Turn, datetime]]]:
    """In groups that each fit a capture."""
    groups, size = list[list[tuple[Turn, datetime]]](), 0
    for said in turns:
        size += len(said[0].text) + 20
        if not groups or size > _PART_CHARACTERS:
            groups.append([])
            size = len(said[0].text)
        groups[-1].append(said)
    return groups
