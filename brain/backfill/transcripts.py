"""Which client wrote a transcript, and where: what a hook is told, found in the file itself."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from ...schemas.errors import BadInput
from ..conversations.transcripts import READERS
from ..conversations.transcripts.reader import Event, Row, blocks, string, table
from ..text.encoding import plain_text

_FIRST_ROWS = 300
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Head(NamedTuple):
    client: str
    session: str
    folder: str
    """Where the client ran. Empty if the transcript does not say."""
    remote: str = ""


def read_head(path: str, here: str = "") -> Head | None:
    """Who wrote a transcript and where; None if nothing was said. `here` may be a folder that Gemini hashed."""
    stem, unknown = os.path.splitext(os.path.basename(path))[0], False
    for row in _first_rows(path):
        payload, session = table(row.get("payload")), string(row, "sessionId")
        if payload and row.get("type") in ("session_meta", "event_msg"):
            remote = string(table(payload.get("git")), "repository_url")
            return Head("codex", string(payload, "id") or stem, _absolute(string(payload, "cwd")), remote)
        if row.get("type") in ("user", "assistant") and table(row.get("message")):
            # A resumed or forked transcript opens with rows that name the earlier session.
            session = stem if re.fullmatch(_UUID, stem) else session or stem
            return Head("claude-code", session, _absolute(string(row, "cwd")))
        if session and row.keys() & {"projectHash", "startTime", "messages"}:
            return Head("gemini", session, _absolute(_gemini_folder(path, string(row, "projectHash"), here)))
        unknown |= not string(row, "type")
    if unknown:
        raise BadInput("It is damaged, or is not a transcript of Claude Code, Codex or Gemini CLI.")
    return None


def is_one_document(path: str) -> bool:
    """Whether it is an older chat of Gemini CLI, which is one JSON document and not a row a line."""
    return path.lower().endswith(".json")


def document_events(path: str, head: Head) -> Iterator[Event]:
    reader, chat = READERS[head.client](head.session), _document(path)
    for row in ({"sessionId": head.session, "kind": chat.get("kind")}, *blocks(chat.get("messages"))):
        if not reader.of_subagent:
            yield from reader.read(json.dumps(row).encode()) or ()


def _first_rows(path: str) -> Iterator[Row]:
    if is_one_document(path):
        yield _document(path)
        return
    with open(path, "rb") as file:
        lines = (line.decode("utf-8-sig", "replace") for line in file if not line.isspace())
        yield from map(_row, islice(lines, _FIRST_ROWS))


def _document(path: str) -> Row:
    return _row(_text(path))


def _row(text: str) -> Row:
    try:
        return table(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return {}


def _text(path: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
        return plain_text(file.read())
    return ""


def _gemini_folder(path: str, hashed: str, here: str) -> str:
    own = os.path.dirname(os.path.dirname(path))
    if named := _text(f"{own}/.project_root").strip():
        return named
    listed = table(_document(os.path.join(own, "../../projects.json")).get("projects"))
    for folder in (*listed, here):
        if listed.get(folder) == os.path.basename(own) or sha256(os.fsencode(folder)).hexdigest() == hashed:
            return folder
    return ""


def _absolute(folder: str) -> str:
    """A folder of Windows, or any other that is not absolute here, must not be looked for below our own."""
    folder = folder.replace("\0", "")
    return folder and os.path.normpath(folder if folder[0] == "/" else "/" + folder.replace("\\", "/"))
