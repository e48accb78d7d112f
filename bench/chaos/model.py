"""A scripted planner that can be told to fail its next answers."""

import json
import zlib
from collections import deque

from tests.support.claude import Fail, Say, ScriptedClaude, text_of
from tests.support.plans import rows_of, verdicts

FAULTS = ("model 429", "model 529", "model truncated", "model wrong")


class Model:
    def __init__(self, delivered):
        self.owed = deque()
        """Faults for the next requests. One counts only when `delivered` has been told of it."""
        self._delivered = delivered
        self.server = ScriptedClaude()
        self.server.always(self._answer)

    def _answer(self, request):
        self.server.requests.clear()
        if rows_of(text := text_of(request), "claim"):
            return verdicts(text)
        if '"concepts"' in text:  # A source, which a night would otherwise wait hours to have read.
            return {"concepts": []}
        captures = rows_of(text, "id")
        if not captures or not self.owed:
            return _plan(captures) if captures else Fail(529)
        self._delivered(fault := self.owed.popleft())
        if fault == "model truncated":
            return Say(json.dumps(_plan(captures))[:40], stop_reason="max_tokens")
        return _wrong_plan(captures) if fault == "model wrong" else Fail(int(fault[-3:]))


def _note(capture):
    return f"Notes/Model/{('Billing', 'Storage', 'Deploys')[zlib.crc32(capture['id'].encode()) % 3]}.md"


def _plan(captures):
    own = [capture for capture in captures if "agent" in capture]  # The others are exchanges.
    notes = [
        {"path": path, "type": "knowledge", "open_when": "You work on it."} for path in {*map(_note, own)}
    ]
    changes = {c["id"]: [{"do": "add", "note": _note(c), "quote": c["text"]}] for c in own}
    return {
        "notes": notes,
        "captures": [{"id": c["id"], "changes": changes.get(c["id"], [])} for c in captures],
    }


def _wrong_plan(captures):
    """It fits the schema, but leaves a capture out, names a stranger, and invents words, numbers and paths."""
    plan = _plan(captures)
    mistakes = ({"quote": "The limit is 99999."}, {"text": "The limit is 99999."}, {"note": "../Outside.md"})
    for number, entry in enumerate(plan["captures"]):
        entry["changes"] = [change | mistakes[number % 3] for change in entry["changes"]]
    plan["captures"][-1]["id"] = "nosuchcapture"
    return plan
