"""One conversation's events, stored as exchanges. The hooks use it, and so can anything that reads old transcripts.

An exchange's id follows from its prompt's place in the transcript, so reading anything again adds nothing.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count
from typing import BinaryIO, NamedTuple

from ...schemas.capture import Capture
from ...schemas.errors import BadInput, NotFound, Unavailable
from ..base.ids import short_id
from ..base.locks import file_lock
from ..base.progress import beat
from ..text.dates import parse_moment
from ..text.encoding import printable, unix_lines
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.captures.exchange import TAKEN_BACK, Exchange, Turn, render_exchange
from ..vault.captures.intake import make_capture
from .bookmark import Bookmark
from .chains import Chain, Stored, checksum, part_id
from .pastes import shortened
from .private import request_not_to_keep, without_private, without_repeats
from .transcripts import READERS
from .transcripts.reader import Edited, Event, Reader, Rewound, Said
from .typed import without_ours

_BATCH = 100
_STRANGE_ROWS = 5
_LONGEST_TURN = 180_000
_MOST_PATHS = 200


class Origin(NamedTuple):
    """Where a conversation took place."""

    client: str
    session: str
    """The client's own id for it."""
    agent: str
    project: str | None = None
    root: str | None = None
    """The top of the working tree."""

    @property
    def conversation(self) -> str:
        return short_id(self.client, self.session)


def run_name(started: datetime) -> str:
    """A conversation is known by the time it started."""
    return f"{started:%Y-%m-%dT%H:%M:%S}"


@contextmanager
def open_conversation(vault: Vault, origin: Origin) -> Iterator["Conversation"]:
    """Open a conversation, in one process at a time, and store what it was given when the block ends."""
    bookmark = Bookmark(vault, origin.conversation)
    with file_lock(bookmark.lock, "storing a conversation", wait=25):
        bookmark.load()
        conversation = Conversation(vault, origin, bookmark, Stored(vault))
        yield conversation
        conversation.store()


class Conversation:
    def __init__(self, vault: Vault, origin: Origin, bookmark: Bookmark, stored: Stored) -> None:
        self._vault, self._origin, self._bookmark = vault, origin, bookmark
        self._stored = stored
        self._chain = Chain(*bookmark.chain) if bookmark.chain else None
        self._chains = {self._chain.first: self._chain} if self._chain else {}
        self._rewound: dict[str, datetime] = {}
        self._forgotten: set[str] = set()
        self._latest = vault.now()
        self.damaged_lines = 0

    @property
    def has_transcript(self) -> bool:
        """Whether any prompt has been read from one."""
        return bool(self._bookmark.prompts)

    def read_transcript(self, path: str, *, seconds: float = float("inf"), expected: bool = True) -> None:
        """Take in what was added since the last time. After `seconds`, the rest is left for the next.

        A conversation in which nothing was said has no transcript, so its absence matters only if `expected`.
        """
        if not os.path.isfile(path):
            if expected:
                raise NotFound(f"There is no transcript at {path}.")
            return
        try:
            with open(path, "rb") as file:
                self._read(file, time.monotonic() + seconds, 1 if expected else _STRANGE_ROWS)
        except OSError as error:
            raise Unavailable(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error

    def hear(self, events: Iterable[Event], *, in_order: bool = True) -> None:
        """Take in events. `in_order` says that what follows a prompt is the whole of its exchange so far."""
        for event in events:
            match event:
                case Said(opens=identity) if identity:
                    self._open(identity, in_order)
                    self._said(event)
                case Said():
                    self._said(event)
                case Edited(path, call) if self._chain and not self._bookmark.muted:
                    if len(self._chain.edited) < _MOST_PATHS or call in self._chain.edited:
                        self._edited(self._chain, path, call)
                case Rewound(exchanges):
                    for identity in exchanges:
                        self._chains.pop(identity, None)
                        self._rewound[identity] = self._latest
                    self._chain = None

    def hear_last_reply(self, text: str) -> None:
        """Take in the reply that a hook was told. The transcript may have it already, or get it later."""
        heard = [turn.text for turn, _ in self._chain.heard.values()][-9:] if self._chain else []
        words = self._kept(Said("agent", text))
        if "".join(words.split()) not in "".join("".join(heard).split()):
            known = self._chain and checksum("agent" + words) in self._chain.known
            self._said(Said("agent", text))
            self._bookmark.early = self._bookmark.early if known else checksum(words)

    def store(self) -> None:
        """Store what has been heard, and only then move the bookmark."""
        captures = list[Capture]()
        for chain in self._chains.values():
            if not _is_bare_command(chain):
                for number, exchange, at in chain.new_parts(self._stored, self._latest):
                    continues = chain.first if number else None
                    captures.append(self._capture(part_id(chain.first, number), exchange, at, continues))
        for first, at in self._rewound.items():
            for name in self._to_take_back(first):
                marker = self._capture(short_id(name, "rewound"), TAKEN_BACK, at, first)
                captures.append(marker._replace(replaces=name))
        if captures:
            start = datetime.now(self._vault.zone)  # `captured` keeps their order within a second.
            timed = [
                item._replace(captured=start + timedelta(microseconds=n)) for n, item in enumerate(captures)
            ]
            self._stored.keep(timed)
        self._chains = {self._chain.first: self._chain} if self._chain else {}
        self._rewound = {}
        self._bookmark.chain = self._chain.saved() if self._chain else []
        self._bookmark.save()

    def _to_take_back(self, first: str) -> Iterator[str]:
        """Each stored part is named, because a filed line may cite any. A vault that is down may have the first."""
        for name in (part_id(first, number) for number in count()):
            if (part := self._stored.part(name)) is None:
                yield from [first] if name == first and not self._vault.reachable else []
                return
            if part.turns:
                yield name

    def _read(self, file: BinaryIO, deadline: float, too_strange: int) -> None:
        bookmark = self._bookmark
        bookmark.seek(file)
        start = offset = bookmark.offset
        reader = READERS[self._origin.client](self._origin.session, bookmark.prompts)
        if not bookmark.caught_up:
            self._forgotten = self._stored.forgotten()
        while (line := file.readline()) and time.monotonic() < deadline:
            events = reader.read(line)
            if events is None and not line.endswith(b"\n"):
                break
            offset += len(line)
            self.damaged_lines += events is None and not line.isspace()
            if reader.of_subagent:
                bookmark.muted = "conversation"
            self.hear(events or ())
            if len(self._chains) > _BATCH:
                self._advance(reader, file, offset)
                self.store()
                beat()
        if not start and not reader.understood and reader.strange >= too_strange:
            raise BadInput(
                f"No turn of {file.name} could be read, so its format may have changed. Upgrade nightclerk."
            )
        bookmark.caught_up |= time.monotonic() < deadline
        self._advance(reader, file, offset)

    def _advance(self, reader: Reader, file: BinaryIO, offset: int) -> None:
        self._bookmark.prompts = reader.prompts
        self._bookmark.advance(file, offset)

    def _open(self, identity: str, in_order: bool) -> Chain:
        if identity not in self._chains:
            self._chains[identity] = Chain(identity)
            self._chains[identity].from_start = in_order
        self._chain = self._chains[identity]
        self._rewound.pop(identity, None)
        if self._bookmark.muted == "exchange":
            self._bookmark.muted = ""
        self._bookmark.private = [words for words in self._bookmark.private[-50:] if words] + [[]]
        return self._chain

    def _said(self, said: Said) -> None:
        bookmark = self._bookmark
        if not said.text.strip():
            return
        # A reply that comes with no time must not be put after those that the transcript dates later.
        self._latest = _moment(said.at or bookmark.latest, self._vault.now())
        bookmark.latest = said.at or bookmark.latest
        bookmark.run = bookmark.run or run_name(self._latest)
        if not (text := self._kept(said)) or bookmark.muted:
            return
        if said.speaker == "agent" and checksum(text) == bookmark.early:
            bookmark.early = ""
            return
        chain = self._chain or self._open(short_id("reply", self._origin.conversation, text), True)
        chain.heard.setdefault(checksum(said.speaker + text), (Turn(said.speaker, text), self._latest))

    def _kept(self, said: Said) -> str:
        """The words as they are stored. Secrets are masked before any cut, which could split one."""
        bookmark = self._bookmark
        text, private = without_private(printable(unix_lines(without_ours(said.text))))
        *earlier, current = bookmark.private or [[]]
        if said.speaker == "person":
            bookmark.private = [*earlier, sorted({*current, *private})]
        else:
            # In answer to it, one private word gives it away. Later, a common word may come by chance.
            for words, least in (*((words, (len(words) + 1) // 2) for words in earlier), (current, 1)):
                text = without_repeats(text, words, least=least) if words else text
        text = mask_secrets(text)
        if self._forgotten:
            from .fragments import without_forgotten

            projects = {self._origin.project or "", os.path.basename(self._origin.root or "")}
            day = self._latest.date().isoformat() if said.speaker == "person" else ""
            text = without_forgotten(text, self._forgotten, projects, day)
        text = shortened(text, find_pastes=said.speaker == "person").strip("\n").rstrip()
        if said.speaker == "person" and (request := request_not_to_keep(text)):
            bookmark.muted = request if request == "conversation" else bookmark.muted or request
        if len(text) > _LONGEST_TURN:
            text = f"{text[: _LONGEST_TURN - 20_000]}\n[… {len(text) - _LONGEST_TURN} characters]\n{text[-20_000:]}"
        return text

    def _edited(self, chain: Chain, path: str, call: str) -> None:
        inside = f"{self._origin.root}/" if self._origin.root else ""
        path = printable(path.removeprefix(inside)[:300])
        if not path or path not in chain.edited.values():
            chain.edited[call or path] = path

    def _capture(self, identity: str, exchange: Exchange, at: datetime, continues: str | None) -> Capture:
        origin = self._origin
        fields = {"key": identity, "text": render_exchange(exchange), "at": at.isoformat()}
        labels = {"agent": origin.agent, "project": origin.project, "run": self._bookmark.run or None}
        made = make_capture(
            {**fields, **labels, "type": "exchange", "source": origin.client}, self._vault.now()
        )
        return made._replace(conversation=origin.conversation, continues=continues)


def _is_bare_command(chain: Chain) -> bool:
    """A client's own command, such as `/model opus`, which the agent never answers."""
    texts = [turn.text for turn, _ in chain.heard.values()]
    return not chain.parts and len(texts) == 1 and texts[0].startswith("/") and len(texts[0].split()) < 3


def _moment(written: str, now: datetime) -> datetime:
    assert now.tzinfo is not None
    try:
        return min(now, parse_moment(written, now.tzinfo).astimezone(now.tzinfo)) if written else now
    except BadInput:
        return now
