"""Claude Code's transcript, one JSON object a line. Its format is not promised, so every field is optional."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..pages.brief_lines import OPENING

PERSON, ASSISTANT, VAULT = "user", "assistant", "vault"
_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_NOT_TYPED = ("This session is being continued from", "Caveat: The messages below", "[Request interrupted")
_BOOKKEEPING = ("system", "summary", "progress", "attachment", "file-history-snapshot", "queue-operation")
_OUR_NAMES = ("nightclerk", "second-brain")


class Turn(NamedTuple):
    speaker: str
    """`VAULT` for words that went to or came from our own tools."""
    text: str
    at: str | None = None


class Reader:
    """Turns from rows, keeping count of what it could and could not make sense of."""

    def __init__(self) -> None:
        self.understood = self.strange = 0
        self._our_calls: set[str] = set()

    def turns(self, line: bytes) -> list[Turn] | None:
        """None for a line that is not JSON, such as one that is still being written."""
        try:
            row = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
        except (ValueError, RecursionError):
            self.strange += line.endswith(b"\n") and not line.isspace()
            return None
        row = row if isinstance(row, dict) else {}
        kind, message = row.get("type"), _table(row.get("message"))
        at = row["timestamp"] if isinstance(row.get("timestamp"), str) else None
        attachment = _table(row.get("attachment"))
        if attachment.get("type") == "queued_command":
            typed = attachment.get("commandMode", "prompt") == "prompt" and _is_spoken(attachment)
            kind, message = PERSON if typed else None, {"content": attachment.get("prompt")}
        if kind in (PERSON, ASSISTANT) and isinstance(content := message.get("content"), str | list):
            self.understood += 1
            turns = list(self._in_message(kind, content, at, _is_spoken(row)))
        else:
            self.strange += row.get("type") not in _BOOKKEEPING
            turns = []
        if OPENING.encode() in line:
            briefs = (text.partition(OPENING)[2] for text in _strings(row) if OPENING in text)
            turns = [*(Turn(VAULT, brief) for brief in briefs if not turns), *turns]
        return turns

    def _in_message(
        self, speaker: str, content: str | list[Any], at: str | None, spoken: bool
    ) -> Iterator[Turn]:
        blocks = content if isinstance(content, list) else [content]
        for block in (
            {"type": "text", "text": item} if isinstance(item, str) else _table(item) for item in blocks
        ):
            kind, text = block.get("type"), block.get("text")
            if kind == "text" and isinstance(text, str):
                if spoken and not text.startswith(_NOT_TYPED):
                    yield Turn(speaker, text, at)
            elif kind == "tool_use":
                called = f"{block.get('name')} {str(_table(block.get('input')).get('command'))[:200]}"
                if any(name in called for name in _OUR_NAMES):
                    self._our_calls.add(str(block.get("id")))
                    if "capture" in called:
                        yield Turn(VAULT, "\n".join(_strings(block.get("input"))))
            elif kind == "tool_result" and str(block.get("tool_use_id")) in self._our_calls:
                yield Turn(VAULT, "\n".join(_strings(block.get("content"))))


def _is_spoken(row: dict[str, Any]) -> bool:
    origin = _table(row.get("origin")).get("kind", "human")
    return not any(map(row.get, _NOT_SPOKEN)) and (origin == "human" or row.get("type") == ASSISTANT)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
