"""Gemini CLI's chat file. A message is written again, under the same id, whenever it changes."""

from collections.abc import Iterator

from ...text.fences import fence
from ..typed import typed_words
from .reader import Edited, Event, Reader, Row, Said, blocks, exchange_id, string, table, texts

_EDITORS = ("write_file", "replace")


class GeminiReader(Reader):
    client = "gemini"

    def _events(self, row: Row) -> Iterator[Event]:
        if "sessionId" in row:
            self.of_subagent = row.get("kind") == "subagent"
        elif target := string(row, "$rewindTo"):
            places = [place for place, prompt in enumerate(self.prompts) if target in prompt[1:]]
            yield from map(self._rewind, places[:1])
        elif row.get("type") in ("user", "gemini"):
            self.understood += 1
            yield from self._in_message(row)
        else:
            self.strange += "type" not in row and not any(name.startswith("$") for name in row)

    def _in_message(self, row: Row) -> Iterator[Event]:
        at, name = string(row, "timestamp"), string(row, "id")
        if row["type"] == "gemini":
            yield Said("agent", "".join(texts(row.get("content"))), at)
            for call in blocks(row.get("toolCalls")):
                if call.get("name") in _EDITORS and call.get("status") == "success":
                    yield Edited(string(table(call.get("args")), "file_path"))
        elif not any("functionResponse" in block for block in blocks(row.get("content"))):
            text = "".join(texts(row.get("displayContent") or row.get("content")))
            piped, _, asked = typed_words(text).rpartition("\n\n\n")  # How `gemini -p` joins the two.
            if asked:
                typed = f"{fence(piped)}\n{asked}" if piped and "```" not in piped else typed_words(text)
                yield self._prompt(exchange_id(self.client, name + at or self.session, text), typed, at, name)
