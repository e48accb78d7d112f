"""What an agent's client runs at the start of a conversation, on each prompt and after each turn."""

import os
import sys
from contextlib import suppress

from ...brain.conversations.bookmark import Bookmark
from ...brain.conversations.conversation import Origin, open_conversation
from ...brain.conversations.private import without_private
from ...brain.conversations.transcripts.claude_code import is_behind
from ...brain.conversations.transcripts.reader import Edited, Said
from ...brain.conversations.typed import typed_words
from ...brain.pages.brief_lines import CLOSING, OPENING
from ...brain.store import open_store
from ...brain.vault import Vault, health
from ...brain.vault.agent_options import agent_options
from ...brain.vault.ignored_projects import has_ignore_file, is_listed
from ...brain.vault.projects import project_name
from ...brain.vault.repositories import find_repository
from ...brain.vault.vault import find_location
from ...schemas.errors import NightclerkError
from .clients import Call, context_reply

EVENTS = ("start", "prompt", "stop", "end")
PROMPT_SECONDS = 12
_READING_SECONDS = {"stop": 20, "end": 5}
_LOSSES = {"start": "no memory was loaded", "prompt": "nothing was recalled"}


def handle(event: str, call: Call, location: str | None, agent: str | None) -> str:
    """Run a hook, and return what to print, which is nothing after a turn."""
    repository = find_repository(call.folder)
    if has_ignore_file(call.folder, repository):
        return ""
    vault = Vault.open(location, offline=True)
    options = agent_options(vault)
    if is_listed(options.ignore_projects, call.folder, repository):
        return ""
    # Codex sends a prompt apart from its reply, so it is lost unless it is stored now or is in a transcript.
    is_unwritten = call.client == "codex" and not os.path.isfile(call.transcript or "")
    stores = event in _READING_SECONDS or (event == "prompt" and (is_unwritten or not call.transcript))
    project = project_name(vault, repository, register=stores) if repository else None
    if project in options.ignore_projects:
        return ""
    origin = Origin(call.client, call.session, agent or call.client, project, repository and repository.root)
    if event == "start":
        from .start import on_start

        return _reply(vault, call, event, on_start(vault, call, origin))
    try:
        if stores:
            _store(vault, event, call, origin)
    finally:
        if options.git_commit and event == "stop":
            from ...brain.admin.git import commit_to_git

            commit_to_git(vault, f"Save a turn of {origin.agent}", seconds=8)
    if event == "end":
        Bookmark(vault, origin.conversation).drop_old_ones()
    return _reply(vault, call, event, _on_prompt(vault, call, origin)) if event == "prompt" else ""


def fail(event: str, client: str, location: str | None, error: Exception) -> str:
    """Leave word for the next brief, and return what to print. Never raises."""
    cause = str(error) if isinstance(error, NightclerkError) else f"{type(error).__name__}: {error}."
    message = f"{_failed(event)} {cause} `nightclerk doctor` checks the set-up."
    print(f"nightclerk: {message}", file=sys.stderr)
    if event == "start":
        return context_reply(client, event, f"{OPENING}\n\n## Warnings\n- {message[:1000]}\n\n{CLOSING}")
    with suppress(Exception):
        health.report_locally(open_store(find_location(location)).location, f"hook-{event}", message)
    return ""


def _reply(vault: Vault, call: Call, event: str, context: str) -> str:
    """A hook's failure is a warning only until an agent has been shown it."""
    for shown in (name for name in EVENTS if _failed(name) in context):
        health.clear(vault, f"hook-{shown}")
    return context_reply(call.client, event, context) if context else ""


def _on_prompt(vault: Vault, call: Call, origin: Origin) -> str:
    prompt = without_private(typed_words(call.prompt))[0]
    if not prompt or call.client == "cursor":  # Cursor takes no context with a prompt.
        return ""
    from .recall import recall_text

    parts = []
    if call.client == "gemini" and Bookmark(vault, origin.conversation).take_owed_brief():
        from .start import brief_for

        parts.append(brief_for(vault, origin))
    labels = {"agent": origin.agent, "project": origin.project, "conversation": origin.conversation}
    parts.append(recall_text(vault, prompt, **labels, seconds=PROMPT_SECONDS))
    return "\n\n".join(filter(None, parts))


def _store(vault: Vault, event: str, call: Call, origin: Origin) -> None:
    """From the transcript where there is one. The payload adds a last reply that it does not have yet."""
    failure = None
    if event == "stop" and call.transcript and call.prompt_id and is_behind(call.transcript, call.prompt_id):
        call = call._replace(reply="")  # It would join the wrong exchange. The next hook finds both.
    with open_conversation(vault, origin) as conversation:
        if call.transcript and event != "prompt":
            expected = event == "stop" and not (call.prompt or call.reply)
            try:
                conversation.read_transcript(
                    call.transcript, seconds=_READING_SECONDS[event], expected=expected
                )
            except NightclerkError as error:  # A transcript that cannot be read must not cost the rest.
                failure = error
        has_transcript = conversation.has_transcript and os.path.isfile(call.transcript or "") and not failure
        if not has_transcript and (prompt := typed_words(call.prompt)):
            conversation.hear([Said("person", prompt, opens=call.exchange)], in_order=False)
        if call.reply and not (has_transcript and call.client == "gemini"):
            conversation.hear_last_reply(call.reply)
        conversation.hear([Edited(call.edited)] if call.edited else [])
    if failure:
        raise failure


def _failed(event: str) -> str:
    return f"The {event} hook failed, so {_LOSSES.get(event, 'a conversation may not have been captured')}:"
