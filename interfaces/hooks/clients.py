"""What each client sends a hook, and the shape in which it takes context back."""

import json
import os
import re
from typing import NamedTuple

from ...brain.conversations.transcripts import READERS
from ...brain.conversations.transcripts.reader import exchange_id, string, texts
from ...schemas.errors import BadInput

CLIENTS = ("claude-code", "codex", "gemini", "cursor")


class Call(NamedTuple):
    client: str
    installed_for: str
    """Differs from `client` when Cursor runs a hook that it found in Claude Code's settings."""
    session: str
    folder: str
    transcript: str | None
    source: str
    """Why a conversation is starting: "startup", "resume", "compact" and so on."""
    prompt: str
    prompt_id: str
    """Claude Code's own id for the prompt that is being answered."""
    exchange: str
    """The id of the exchange that `prompt` opens, for when there is no transcript to read it from."""
    reply: str
    edited: str
    consent: str
    """What a client that is holding a prompt back must be told, for it to go on. Otherwise empty."""


def parse_call(installed_for: str, text: str) -> Call:
    try:
        payload = json.loads(text.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadInput(f"{installed_for} sent something other than a JSON object.")

    def field(*names: str) -> str:
        return next(filter(None, (string(payload, name).replace("\0", "") for name in names)), "")

    client = "cursor" if "cursor_version" in payload or "workspace_roots" in payload else installed_for
    root = next(iter(texts(payload.get("workspace_roots"))), "")
    transcript = os.path.expanduser(field("transcript_path"))
    session = field("conversation_id", "session_id") or transcript
    # Before it wrote a row at a time, Gemini CLI kept each chat as one JSON document.
    readable = client in READERS and transcript and not (client == "gemini" and transcript.endswith(".json"))
    return Call(
        client=client,
        installed_for=installed_for,
        session=session,
        folder=root or field("cwd") or os.environ.get("CLAUDE_PROJECT_DIR") or os.curdir,
        transcript=transcript if readable else None,
        source=field("source"),
        prompt=field("prompt"),
        prompt_id=field("prompt_id"),
        exchange=exchange_id(client, field("turn_id", "generation_id") or session, field("prompt")),
        reply=field("last_assistant_message", "text") or _without_repeat(field("prompt_response")),
        edited=field("file_path"),
        consent='{"continue": true}' if field("hook_event_name") == "beforeSubmitPrompt" else "",
    )


def context_reply(client: str, event: str, text: str) -> str:
    """Added context in the client's shape. `event` is "start" or "prompt"."""
    if client == "cursor":
        return json.dumps({"additional_context": text}, ensure_ascii=False)
    name = "SessionStart" if event == "start" else "BeforeAgent" if client == "gemini" else "UserPromptSubmit"
    output = {"hookEventName": name, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)


def _without_repeat(response: str) -> str:
    """Gemini CLI follows a streamed reply with its later chunks again, spaced apart."""
    places = [found.start() for found in re.finditer(r"\S", response[:20_000])]
    letters = "".join(response.split())
    for cut in range(len(letters) // 2 + 1, len(letters) - 7) if len(places) == len(letters) else ():
        if places[cut] > places[cut - 1] + 1 and letters.endswith(letters[cut:], 0, cut):
            return response[: places[cut]].rstrip()
    return response
