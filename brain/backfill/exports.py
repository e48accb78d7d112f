"""The exports of ChatGPT and Claude, read one conversation at a time along the branch that the person kept."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, NamedTuple

import ijson

from ...schemas.errors import BadInput
from ..base.ids import short_id
from ..base.progress import beat
from ..conversations.transcripts.reader import (
    Event,
    Rewound,
    Row,
    Said,
    blocks,
    exchange_id,
    string,
    table,
    texts,
)
from .sources import Part

ATTACHED = "(Attached, and not read: "
_LONGEST_CONVERSATION = 200_000_000
_CHUNK = 1 << 16
_HALF_A_CHARACTER = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
_OPEN_ESCAPE = re.compile(r"(?i)(?:\\+ud[89ab]..)?\\+(?:u.{0,3}|ud[89ab]..)?\Z")
_CITATION = re.compile(
    "\ue200([^\ue200\ue201]{0,2000})\ue201|【\\d+(?::\\d+)?†[^】]{0,200}】|[\ue203-\ue206]"
)
_UNSHOWN_BLOCK = "```\nThis block is not supported on your current device yet.\n```"


class Chat(NamedTuple):
    client: str
    session: str
    events: list[Event]


class _Message(NamedTuple):
    parent: str
    at: str
    said: Said | None


def conversations_in(part: Part) -> Iterator[Row]:
    """An export's conversations. Raises `BadInput` where it is damaged, after giving all before that."""
    count = others = 0
    try:
        with ExitStack() as stack:
            text = _Text(_opened(part, stack))
            for row in map(table, ijson.items(text, text.prefix, buf_size=_CHUNK)):
                text.since_last = 0
                if isinstance(row.get("mapping"), dict) or isinstance(row.get("chat_messages"), list):
                    count += 1
                    yield row
                else:
                    others += 1
    except (ijson.JSONError, zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, ArithmeticError):
        # The parser's own message quotes the text.
        where = f" after {count:,} conversation{'s' * (count > 1)}" if count else ""
        raise BadInput(f"It is damaged or cut short{where}. Download the export again.") from None
    if others:
        what = f"{others:,} of its entries are not conversations" if count else "It is not an export"
        raise BadInput(f"{what} of ChatGPT or Claude.")


def read_chat(row: Row) -> Chat:
    if isinstance(row.get("mapping"), dict):
        client, leaf, messages = "chatgpt", string(row, "current_node"), dict(_of_chatgpt(row["mapping"]))
    else:
        client, leaf = "claude", string(row, "current_leaf_message_uuid")
        messages = dict(_of_claude(blocks(row["chat_messages"])))
    kept = _branch(messages, leaf)
    at = str(row.get("create_time") or row.get("created_at") or "")
    at = at or next((message.at for message in kept.values() if message.at), "")
    session = (
        string(row, "conversation_id") or string(row, "id") or string(row, "uuid") or short_id(at, *kept)
    )

    def opened_by(name: str, said: Said) -> str:
        # Real ids are unique, and stay when a chat is branched into a new one. Others need their chat.
        place = name if len(name) >= 32 else f"{session} {name}"
        return exchange_id(client, place, said.text) if said.speaker == "person" else ""

    # An earlier export may have had a branch that the person has left since.
    left = (opened_by(name, item.said) for name, item in messages.items() if item.said and name not in kept)
    events: list[Event] = [Rewound([name for name in left if name])]
    for name, message in kept.items():
        at = message.at or at
        if message.said:
            events.append(message.said._replace(at=at, opens=opened_by(name, message.said)))
    return Chat(client, session, events)


def _branch(messages: dict[str, _Message], leaf: str) -> dict[str, _Message]:
    """From the first message to the one that the person last looked at, or else to the newest."""
    if leaf not in messages:
        parents = {message.parent for message in messages.values()}
        leaves = [name for name in reversed(messages) if name not in parents]
        leaf = max(leaves, key=lambda name: messages[name].at, default="")
    path: dict[str, _Message] = {}
    while leaf in messages and leaf not in path:
        path[leaf] = messages[leaf]
        leaf = path[leaf].parent
    return dict(reversed(path.items()))


def _of_chatgpt(mapping: Row) -> Iterator[tuple[str, _Message]]:
    for name, node in mapping.items():
        message = table(table(node).get("message"))
        content, about = table(message.get("content")), table(message.get("metadata"))
        role, said = table(message.get("author")).get("role"), None
        is_shown = message.get("recipient") in ("all", None) and not about.get(
            "is_visually_hidden_from_conversation"
        )
        if is_shown and content.get("content_type", "text") in ("text", "multimodal_text"):
            parts = blocks(content.get("parts"))
            files = [string(item, "name") for item in blocks(about.get("attachments") or [])]
            pictures = ["a picture" for part in parts if part.get("content_type") == "image_asset_pointer"]
            text = _CITATION.sub(_in_place_of, "\n".join(texts(parts)))
            said = _said(role, text, files or pictures)
        yield name, _Message(string(table(node), "parent"), str(message.get("create_time") or ""), said)


def _in_place_of(mark: re.Match[str]) -> str:
    """ChatGPT marks citations and widgets with private characters. Only an entity's name is part of the prose."""
    entity = re.match(r'entity\ue202\["[^"]*", ?"([^"]*)"', mark[1] or "")
    return entity[1] if entity else ""


def _of_claude(messages: list[Row]) -> Iterator[tuple[str, _Message]]:
    """An older export names no parents, and each message then follows the one before it."""
    is_tree, previous = any(message.get("parent_message_uuid") for message in messages), ""
    for number, message in enumerate(messages):
        name = string(message, "uuid") or str(number)
        # `text` also has the model's thinking, and a placeholder for each tool call.
        prose = [block for block in blocks(message.get("content") or []) if block.get("type") == "text"]
        text = "\n\n".join(texts(prose)) or string(message, "text").replace(_UNSHOWN_BLOCK, "")
        attached = (item for key in ("attachments", "files") for item in blocks(message.get(key) or []))
        files = [string(item, "file_name") or "pasted text" for item in attached]
        parent = string(message, "parent_message_uuid") if is_tree else previous
        yield name, _Message(parent, string(message, "created_at"), _said(message.get("sender"), text, files))
        previous = name


def _said(role: object, text: str, files: list[str]) -> Said | None:
    if role == "assistant":
        return Said("agent", text)
    names = (" ".join(name.split())[:200] or "a file" for name in dict.fromkeys(files))
    text = "\n\n".join(filter(None, [text.strip("\n").rstrip(), *(f"{ATTACHED}{name})" for name in names)]))
    return Said("person", text) if text and role in ("user", "human") else None


def _opened(part: Part, stack: ExitStack) -> IO[bytes]:
    if not part.path.lower().endswith(".zip"):
        return stack.enter_context(open(part.path, "rb"))
    archive = stack.enter_context(zipfile.ZipFile(part.path))
    if not part.member:
        raise BadInput("It holds no conversations.json. If it holds other zips, unpack it and name those.")
    try:
        return stack.enter_context(archive.open(part.member))
    except RuntimeError:
        raise BadInput("It has a password, or a rare compression. Unpack it, and name the folder.") from None


class _Text:
    """JSON as a strict parser takes it: with no byte order mark, bad UTF-8 or half of an escaped emoji."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = io.TextIOWrapper(file, "utf-8-sig", "replace")
        self._ahead = self._file.read(_CHUNK)
        self.prefix = "" if self._ahead.lstrip().startswith("{") else "item"
        self.since_last = 0

    def read(self, size: int = -1) -> bytes:
        if not size:
            return b""
        beat()
        text, self._ahead = self._ahead, self._file.read(_CHUNK)
        if self._ahead and (split := _OPEN_ESCAPE.search(text, len(text) - 64)):
            text, self._ahead = text[: split.start()], split[0] + self._ahead
        self.since_last += len(text)
        if self.since_last > _LONGEST_CONVERSATION:
            raise BadInput("One of its conversations is over 200 MB. Take that one out of the file.")
        if "\\ud" in text or "\\uD" in text:
            text = _HALF_A_CHARACTER.sub(lambda found: "\\ufffd" if found[1] else found[0], text)
        return text.encode()
