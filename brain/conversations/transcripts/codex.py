"""Codex's rollout file. Its `event_msg` rows are what the person saw; the others are what the model was sent."""

from collections.abc import Iterator

from ..typed import typed_words
from .reader import Edited, Event, Reader, Row, Said, exchange_id, string, table, texts


class CodexReader(Reader):
    client = "codex"

    def _events(self, row: Row) -> Iterator[Event]:
        payload, at = table(row.get("payload")), string(row, "timestamp")
        self.strange += not payload
        if row.get("type") == "session_meta":
            source = table(payload.get("source"))
            self.of_subagent = payload.get("thread_source") == "subagent" or "subagent" in source
        if row.get("type") != "event_msg":
            return
        self.understood += 1
        # Older releases put the message in the event itself.
        item = table(payload.get("item")) if payload.get("type") == "item_completed" else payload
        text = string(item, "message") or string(item, "text") or "\n".join(texts(item.get("content")))
        match item.get("type"):
            case "UserMessage" | "user_message" if typed := typed_words(text):
                turn = string(payload, "turn_id")
                if turn and self.prompts and turn in self.prompts[-1][1:]:  # Typed while the agent worked.
                    yield Said("person", typed, at)
                else:
                    yield self._prompt(exchange_id(self.client, turn or at, text), typed, at, turn)
            case "AgentMessage" | "agent_message" | "Plan":
                yield Said("agent", text, at)
            case "FileChange" | "patch_apply_end" if item.get("status", "completed") == "completed":
                yield from map(Edited, table(item.get("changes")))
            case "thread_rolled_back" if isinstance(count := item.get("num_turns"), int):
                yield self._rewind(max(0, len(self.prompts) - count))
