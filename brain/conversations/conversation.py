"""What hooks capture from one conversation, and how far they have got.

The bookmark only saves time. A capture's id follows from its words, so reading everything again adds nothing.
"""

import json
import os
import time
from collections.abc import Iterable
from datetime import datetime
from typing import BinaryIO

from ...schemas.capture import Capture
from ...schemas.errors import BadInput, NotFound, Unavailable
from ..base.ids import digest, short_id
from ..pages.brief_lines import CLOSING, OPENING
from ..text.dates import parse_moment
from ..text.encoding import unix_lines
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.captures.intake import make_capture
from ..vault.vault import local_store
from .echoes import Echoes
from .open_work import OpenWork
from .significance import Finding, significant
from .transcript import PERSON, VAULT, Reader, Turn

_BATCH = 200
_STRANGE_ROWS = 5
_KEPT_SECONDS = 30 * 86400
_MOST_FROM_A_MESSAGE = 40
_LONGEST_MESSAGE = 200_000


def run_name(started: datetime) -> str:
    """A conversation is known by the time it started."""
    return f"{started:%Y-%m-%dT%H:%M:%S}"


class Conversation:
    def __init__(self, vault: Vault, session: str, *, agent: str, client: str, project: str | None) -> None:
        self._vault, self._labels = vault, {"agent": agent, "project": project}
        self._client, self._open_work = client, OpenWork(vault, project)
        self._shelf, self._name = local_store(vault.location, "conversations"), short_id(client, session)
        try:
            saved = json.loads(self._shelf.read(self._name) or b"")
            self._run, self._offset, self._seal = saved["run"], int(saved["offset"]), saved["seal"]
            self._echoes = Echoes(saved["echoes"])
        except (ValueError, KeyError, TypeError):
            self._run, self._offset, self._seal, self._echoes = None, 0, "", Echoes()

    def is_first(self, caller: str) -> bool:
        """Of several hooks that a client runs for one conversation, only the first to ask is told yes."""
        self._shelf.create(marker := f"{self._name}.first", caller.encode())
        return self._shelf.read(marker) == caller.encode()

    def briefed(self, brief: str) -> None:
        self._run = self._run or run_name(self._vault.now())
        self._echoes.add(brief)
        self.save()

    def read_transcript(self, path: str, seconds: float, *, expected: bool) -> None:
        """Capture what was added since the last call. After `seconds`, the rest is left for the next.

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

    def hear(self, turns: Iterable[Turn]) -> None:
        if captures := [capture for turn in turns for capture in self._captures(turn)]:
            inbox.store_captures(self._vault, captures)

    def save(self) -> None:
        saved = {"run": self._run, "offset": self._offset, "seal": self._seal, "echoes": self._echoes.saved()}
        if (data := json.dumps(saved).encode()) != self._shelf.read(self._name):
            self._shelf.put(self._name, data)

    def drop_old_bookmarks(self) -> None:
        for entry in list(self._shelf.walk()):
            if time.time() - entry.modified > _KEPT_SECONDS:
                self._shelf.discard(entry.path)

    def _read(self, file: BinaryIO, deadline: float, too_strange: int) -> None:
        start = offset = self._offset if _seal(file, self._offset) == self._seal else 0
        file.seek(start)
        reader, pending = Reader(), list[Turn]()
        while (line := file.readline()) and time.monotonic() < deadline:
            turns = reader.turns(line)
            if turns is None and not line.endswith(b"\n"):
                break
            offset += len(line)
            pending += turns or ()
            if len(pending) >= _BATCH:
                self._advance(pending, file, offset)
                self.save()
                pending = []
        if not start and not reader.understood and reader.strange >= too_strange:
            raise BadInput(
                f"No turn of {file.name} could be read, so its format may have changed. Upgrade nightclerk."
            )
        self._advance(pending, file, offset)

    def _advance(self, turns: list[Turn], file: BinaryIO, offset: int) -> None:
        self.hear(turns)
        self._offset, self._seal = offset, _seal(file, offset)

    def _captures(self, turn: Turn) -> list[Capture]:
        if turn.speaker == VAULT:
            self._echoes.add(turn.text)
            return []
        self._echoes.add(turn.text.partition(OPENING)[2].partition(CLOSING)[0])
        now, from_person = self._vault.now(), turn.speaker == PERSON
        occurred = _moment(turn.at, now)
        self._run = self._run or run_name(occurred)
        # An assistant's last words arrive twice, and only once with their time.
        day = occurred.date().isoformat() if from_person else ""
        message = mask_secrets(unix_lines(turn.text[:_LONGEST_MESSAGE]))
        return [
            make_capture(
                {
                    **self._labels,
                    "text": text,
                    "key": short_id("hook", self._labels["project"] or "", day, *text.split()),
                    "run": self._run,
                    "at": occurred.isoformat(),
                    "type": kind,
                    "source": f"{self._client}: {turn.speaker}",
                },
                now,
            )
            for text, kind in self._findings(message, from_person)[:_MOST_FROM_A_MESSAGE]
        ]

    def _findings(self, message: str, from_person: bool) -> list[Finding]:
        found = significant(message, from_person=from_person)
        # An ending repeats its task's words, which the brief showed, so only the very same words are an echo.
        new = [item for item in found if not self._echoes.repeats(item.text, exactly=from_person)]
        endings = [
            Finding(text, None)
            for text in self._open_work.endings(message)
            if not any(text in item.text for item in new) and not self._echoes.repeats(text, exactly=True)
        ]
        for item in new:
            if item.type == "task":
                self._open_work.add(item.text)
        return new + endings


def _moment(written: str | None, now: datetime) -> datetime:
    assert now.tzinfo is not None
    try:
        return min(now, parse_moment(written, now.tzinfo).astimezone(now.tzinfo)) if written else now
    except BadInput:
        return now


def _seal(file: BinaryIO, offset: int) -> str:
    """Tells whether the file is still the one that was read up to `offset`, and leaves it there."""
    file.seek(max(0, offset - 4096))
    return digest(file.read(min(offset, 4096)))
