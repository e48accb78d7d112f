"""What each client sends a hook, and the shape in which it takes context back."""

import json
import os
from typing import NamedTuple

from ...brain.conversations.transcript import ASSISTANT, PERSON, Turn
from ...schemas.errors import BadInput

CLIENTS = ("claude-code", "codex", "gemini", "cursor")
_SPEECH = (
    ("prompt", PERSON),
    ("last_assistant_message", ASSISTANT),
    ("prompt_response", ASSISTANT),
    ("text", ASSISTANT),
)


class Call(NamedTuple):
    client: str
    installed_for: str
    """Differs from `client` when Cursor runs a hook that it found in Claude Code's settings."""
    session: str
    folder: str
    transcript: str | None
    turns: list[Turn]
    consent: str
    """What a client that is holding a prompt back must be told, for it to go on. Otherwise empty."""


def parse_call(installed_for: str, text: str) -> Call:
    try:
        payload = json.loads(text.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadInput(f"{installed_for} sent something other than a JSON object.")

    def field(name: str) -> str:
        return value.replace("\0", "") if isinstance(value := payload.get(name), str) else ""

    client = "cursor" if "cursor_version" in payload or "workspace_roots" in payload else installed_for
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    transcript = os.path.expanduser(field("transcript_path"))
    return Call(
        client=client,
        installed_for=installed_for,
        session=field("conversation_id") or field("session_id") or transcript,
        folder=root or field("cwd") or os.environ.get("CLAUDE_PROJECT_DIR") or os.curdir,
        transcript=transcript if client == "claude-code" and transcript else None,
        turns=[Turn(speaker, field(name)) for name, speaker in _SPEECH if field(name)],
        consent='{"continue": true}' if field("hook_event_name") == "beforeSubmitPrompt" else "",
    )


def context_reply(client: str, text: str) -> str:
    if client == "cursor":
        return json.dumps({"additional_context": text}, ensure_ascii=False)
    output = {"hookEventName": "SessionStart", "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)
