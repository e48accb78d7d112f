"""Conversations as Claude Code's transcripts, played through the stop hook without a process."""

import json
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from nightclerk.interfaces import hooks
from nightclerk.interfaces.hooks.clients import parse_call
from tests.support.data import shared

PROJECTS = ("minsky", "translate", "ytdlpSpout")


def real_conversations(project):
    """Each is {"name", "at", "turns"}, oldest first."""
    return _lines(shared("conversations", f"{project}.jsonl"))


def decision_conversations():
    """The conversations in which something was decided, spread evenly among the decoys, a day apart."""
    decided = [
        turns
        for case in _lines(shared("decisions", "conversations.jsonl"))
        for turns in case["conversations"]
    ]
    everything = [decoy["turns"] for decoy in _lines(shared("decisions", "decoys.jsonl"))]
    step = len(everything) // len(decided) + 1
    for number, turns in enumerate(decided):
        everything.insert(number * step, turns)
    start = datetime(2025, 1, 6, 9, tzinfo=UTC)
    return [
        {"name": f"decisions-{day}", "at": (start + timedelta(days=day)).isoformat(), "turns": turns}
        for day, turns in enumerate(everything)
    ]


def talk(*texts, name="talk", at="2025-03-04T09:30:00Z"):
    """A conversation in which the person and the agent take turns."""
    roles = ("user", "assistant")
    return {
        "name": name,
        "at": at,
        "turns": [{"role": roles[n % 2], "text": text} for n, text in enumerate(texts)],
    }


def transcript_rows(conversation):
    """The turns are ten seconds apart. A tool's turn becomes a call and its result."""
    start, parent = datetime.fromisoformat(conversation["at"]), None
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    for number, turn in enumerate(conversation["turns"]):
        messages = [(turn["role"], [{"type": "text", "text": turn["text"]}])]
        if turn["role"] == "tool":
            call = {"type": "tool_use", "id": f"call-{number}", "name": "Bash", "input": {}}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": turn["text"]}
            messages = [("assistant", [call]), ("user", [result])]
        for role, content in messages:
            name = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{conversation['name']} {number} {role}"))
            is_summary = turn["text"].startswith("This session is being continued from")
            yield {
                "type": "user" if is_summary else role,
                "uuid": name,
                "parentUuid": parent,
                "timestamp": (start + timedelta(seconds=10 * number)).isoformat(),
                "message": {"role": role, "content": content},
                **({"isCompactSummary": True} if is_summary else {}),
            }
            parent = name


def as_transcript(conversation, cwd=None):
    rows = ({**row, "cwd": str(cwd)} if cwd else row for row in transcript_rows(conversation))
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def repository(folder, project):
    """The git repository `folder/project`, made if need be."""
    path = Path(folder, project)
    if not (path / ".git").exists():
        subprocess.run(["git", "init", "-q", path], check=True)
    return path


def play(location, conversations, project, folder):
    """Store `conversations` in the vault at `location`, as if held in the repository `folder/project`."""
    cwd = repository(folder, project)
    for conversation in conversations:
        session = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{project} {conversation['name']}"))
        path = Path(folder, f"{session}.jsonl")
        path.write_text(as_transcript({**conversation, "name": session}, cwd), "utf-8")
        payload = {"session_id": session, "transcript_path": str(path), "cwd": str(cwd)}
        hooks.handle("stop", parse_call("claude-code", json.dumps(payload)), str(location), None)
    return cwd


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
