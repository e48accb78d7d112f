"""Claude Code's transcript: a tree of rows, each naming its parent."""

import mmap
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from ...text.fences import fence
from ..typed import typed_words
from .reader import Edited, Event, Reader, Row, Said, blocks, exchange_id, string, table, texts

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_ROOT = "root"


class ClaudeCodeReader(Reader):
    client = "claude-code"

    def __init__(self, session: str, prompts: list[list[str]] | None = None) -> None:
        super().__init__(session, prompts)
        self._asides: dict[str, str] = {}
        """The parents of the rows since the last message that are not messages."""
        self._linked = False

    def _events(self, row: Row) -> Iterator[Event]:
        kind, message, at = row.get("type"), table(row.get("message")), string(row, "timestamp")
        self._linked |= bool(row.get("parentUuid"))
        if kind in ("user", "assistant") and isinstance(content := message.get("content"), str | list):
            self.understood += 1
            if _is_spoken(row) and message.get("model") != "<synthetic>":
                yield from self._of_person(row, blocks(content)) if kind == "user" else _of_agent(content, at)
            self._asides.clear()
            return
        self.strange += not isinstance(kind, str) or kind in ("user", "assistant") or "role" in message
        if uuid := string(row, "uuid"):
            self._asides[uuid] = string(row, "parentUuid") or string(row, "logicalParentUuid") or _ROOT
        queued = table(row.get("attachment"))
        if queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt":
            if _is_spoken(row) and _is_spoken(queued):
                yield Said("person", _typed(queued.get("prompt")), at)

    def _of_person(self, row: Row, content: list[Row]) -> Iterator[Event]:
        at, text = string(row, "timestamp"), _typed(content)
        if results := [block for block in content if block.get("type") == "tool_result"]:
            for result in results:
                yield from _in_result(result, table(row.get("toolUseResult")), at)
            yield Said("person", text, at)
        elif text:
            raw = "".join(texts(content))
            identity = exchange_id(self.client, string(row, "uuid") + at or self.session, raw)
            parents = self._parents(row)
            if not self._stands(identity):
                yield from self._rewind_to(parents)
            if row.get("entrypoint") == "sdk-cli" and raw.endswith("\n") and "\n" in text:
                # `claude -p` puts a piped file after the prompt unmarked. A file ends its last line.
                asked, _, piped = text.partition("\n")
                text = f"{asked}\n{fence(piped)}"
            yield self._prompt(identity, text, at, *parents)

    def _parents(self, row: Row) -> list[str]:
        """The row's parent and the message that it follows, which differ where a hook or a notice came between."""
        parent = follows = string(row, "parentUuid") or (_ROOT if "parentUuid" in row else "")
        while follows in self._asides:
            follows = self._asides.pop(follows)
        return [name for name in dict.fromkeys((parent, follows)) if name]

    def _rewind_to(self, parents: list[str]) -> Iterator[Event]:
        """A prompt that follows what an earlier one followed was sent in its place."""
        # A second root may also be a new start in the same file, so it takes back only a lone prompt.
        shared = set(parents) - (set() if self._linked and len(self.prompts) == 1 else {_ROOT})
        for place, prompt in enumerate(self.prompts):
            if not shared.isdisjoint(prompt):
                yield self._rewind(place)
                return


def is_behind(path: str, prompt_id: str) -> bool:
    """Whether the transcript still lacks this prompt after a moment. A quick reply ends before it is written."""
    for _ in range(10):
        with suppress(OSError, ValueError), open(path, "rb") as file:
            with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as rows:
                lacks = rows.rfind(prompt_id.encode("utf-8", "replace")) < 0 <= rows.find(b'"promptId"')
            if lacks:
                time.sleep(0.05)
                continue
        return False
    return True


def _is_spoken(row: Row) -> bool:
    by_person = table(row.get("origin")).get("kind", "human") == "human"
    return not any(map(row.get, _NOT_SPOKEN)) and (by_person or row.get("type") == "assistant")


def _typed(content: object) -> str:
    return "\n\n".join(filter(None, map(typed_words, texts(content))))


def _of_agent(content: object, at: str) -> Iterator[Event]:
    for block in blocks(content):
        given = table(block.get("input"))
        if block.get("type") == "text":
            yield Said("agent", string(block, "text"), at)
        elif block.get("name") in _EDITORS:
            yield Edited(string(given, "file_path") or string(given, "notebook_path"), string(block, "id"))
        elif block.get("name") == "ExitPlanMode":
            yield Said("agent", string(given, "plan"), at)


def _in_result(result: Row, details: Row, at: str) -> Iterator[Event]:
    """Tool output is nobody's words, except what the person typed to refuse a call or to answer a question."""
    if result.get("is_error"):
        yield Edited("", string(result, "tool_use_id"))
        text = "\n".join(texts(result.get("content")))
        said = text.startswith(_REFUSALS) and re.search(
            r"(?s)(?:the user said|for the rejection):\s*(.*)", text
        )
        if said:
            yield Said("person", typed_words(said[1].partition("\n\nNote: The user's next message")[0]), at)
    elif "questions" in details:
        for question, answer in table(details.get("answers")).items():
            yield Said("person", f"> {' '.join(question.split())}\n\n{', '.join(texts(answer))}", at)
