"""What an agent's client runs at the start of a conversation and after each turn."""

import os
import sys
from contextlib import suppress

from ...brain.brief import make_brief
from ...brain.conversations.conversation import Conversation
from ...brain.pages.brief_lines import CLOSING, OPENING
from ...brain.store import open_store
from ...brain.vault import Vault, health
from ...brain.vault.agent_options import agent_options
from ...brain.vault.captures.intake import enclosing_project
from ...brain.vault.vault import find_location
from ...schemas.errors import NightclerkError
from .clients import Call, context_reply

EVENTS = ("start", "stop", "end")
IGNORE_FILE = ".nightclerk-ignore"
_READING_SECONDS = {"stop": 20, "end": 5}


def handle(event: str, call: Call, location: str | None, agent: str | None) -> str:
    """What to print, which is nothing unless `event` is "start"."""
    if any(os.path.exists(os.path.join(folder, IGNORE_FILE)) for folder in _enclosing(call.folder)):
        return ""
    vault = Vault.open(location, offline=True)
    options, project = agent_options(vault), enclosing_project(call.folder)
    ignored = {os.path.realpath(os.path.expanduser(name)) for name in options.ignore_projects if "/" in name}
    if project in options.ignore_projects or not ignored.isdisjoint(_enclosing(call.folder)):
        return ""
    agent = agent or call.client

    def open_conversation() -> Conversation:
        return Conversation(vault, call.session, agent=agent, client=call.client, project=project)

    if event == "start":
        brief = make_brief(vault, agent=agent, project=project).text
        with suppress(NightclerkError):  # A state folder that cannot be written must not cost the brief.
            conversation = open_conversation()
            if call.client == "cursor" and call.session and not conversation.is_first(call.installed_for):
                return ""
            conversation.briefed(brief)
        for shown in (name for name in EVENTS if _failed(name) in brief):
            health.clear(vault, f"hook-{shown}")
        return context_reply(call.client, brief)
    conversation = open_conversation()
    try:
        if call.transcript:
            expected = event == "stop" and not call.turns
            conversation.read_transcript(call.transcript, _READING_SECONDS[event], expected=expected)
    finally:  # A transcript that cannot be read must not cost the rest.
        conversation.hear(call.turns)
        conversation.save()
        if options.git_commit and event == "stop":
            from ...brain.admin.git import commit_to_git

            commit_to_git(vault, f"Save a turn of {agent}", seconds=8)
    if event == "end":
        conversation.drop_old_bookmarks()
    return ""


def fail(event: str, client: str, location: str | None, error: Exception) -> str:
    """Leave word for the next brief, and return what to print. Never raises."""
    cause = str(error) if isinstance(error, NightclerkError) else f"{type(error).__name__}: {error}."
    message = f"{_failed(event)} {cause} `nightclerk doctor` checks the set-up."
    print(f"nightclerk: {message}", file=sys.stderr)
    if event == "start":
        return context_reply(client, f"{OPENING}\n\n## Warnings\n- {message[:1000]}\n\n{CLOSING}")
    with suppress(Exception):
        health.report_locally(open_store(find_location(location)).location, f"hook-{event}", message)
    return ""


def _failed(event: str) -> str:
    loss = "no memory was loaded" if event == "start" else "a conversation may not have been captured"
    return f"The {event} hook failed, so {loss}:"


def _enclosing(folder: str) -> list[str]:
    folders = [os.path.realpath(folder)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
