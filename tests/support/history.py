"""History as it lies on a disk: a client's transcripts, a repository's commits and a chat export."""

import json
import subprocess
import uuid
from datetime import datetime
from pathlib import Path

from nightclerk.brain.backfill.reading import read_some
from nightclerk.brain.backfill.sources import find_source
from nightclerk.brain.night import backfill_steps
from nightclerk.schemas.backfill import BackfillJob
from tests.support.conversations import as_transcript, repository


def backfill(vault, *sources, **options):
    """The workflow's steps without Temporal. Returns what each source added."""
    job = BackfillJob(sources=[find_source(str(source)) for source in sources], **options)
    backfill_steps.begin(vault)
    while not job.is_read:
        job = read_some(vault, job)
    backfill_steps.publish(vault)
    return [source.read for source in job.sources]


def held(conversation, cwd, folder=None):
    """Save it where Claude Code would, or in `folder`."""
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{cwd} {conversation['name']}"))
    path = Path(folder or Path.home() / ".claude/projects", str(cwd).replace("/", "-"), f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_transcript({**conversation, "name": session}, cwd), "utf-8")
    return path


def git(folder, *arguments, input=None):
    who = ("-c", "user.name=Tester", "-c", "user.email=tester@example.org")
    done = subprocess.run(
        ["git", "-C", folder, *who, *arguments], input=input, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def committed(folder, project, commits):
    """Add `commits` to the repository `folder/project`. Each has `at`, `message`, `files` and perhaps `author`."""
    path, lines = repository(folder, project), []
    branch = git(path, "symbolic-ref", "HEAD")
    start = git(path, "rev-list", "-1", "--ignore-missing", "HEAD", "--")
    for number, commit in enumerate(commits):
        seconds = int(datetime.fromisoformat(commit["at"]).timestamp())
        who = f"{commit.get('author', 'Tester')} <tester@example.org> {seconds} +0000"
        lines += [f"commit {branch}", f"author {who}", f"committer {who}", _data(commit["message"])]
        lines += [f"from {start}"] if start and not number else []
        for name in commit["files"]:
            lines += [f"M 644 inline {name}", _data(f"{start} {number}")]
    git(path, "fast-import", "--quiet", input="\n".join([*lines, ""]).encode())
    return path


def as_chatgpt(conversation):
    """One entry of ChatGPT's conversations.json, with a single branch."""
    start = datetime.fromisoformat(conversation["at"]).timestamp()
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for number, turn in enumerate(conversation["turns"]):
        name = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{conversation['name']} {number}"))
        message = {
            "author": {"role": turn["role"]},
            "create_time": start + 10 * number,
            "content": {"content_type": "text", "parts": [turn["text"]]},
            "recipient": "all",
            "metadata": {},
        }
        mapping[name], parent = {"id": name, "message": message, "parent": parent}, name
    return {"id": conversation["name"], "create_time": start, "mapping": mapping, "current_node": parent}


def save_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), "utf-8")
    return path


def _data(text):
    return f"data {len(text.encode())}\n{text}"
