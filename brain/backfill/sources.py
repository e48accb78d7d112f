"""What a source is, and which files it has. Nothing here reads a conversation."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from ...schemas.backfill import Kind, Source, SourceRead
from ...schemas.errors import BadInput
from ..conversations.transcripts import READERS
from ..text.encoding import printable
from ..vault.repositories import repository_root

_EXPORT = re.compile(r"(?i)conversations(?:[-_ ]\(?\d+\)?)?\.json")
_TRANSCRIPT = re.compile(r"(?i).*\.jsonl|session-.*\.json")
_NOT_CONVERSATIONS = {"subagents", "node_modules", "__MACOSX", ".git"}
_ADVICE = "Name claude-code, codex or gemini, a repository, a transcript, a folder of them, or a chat export."


class Part(NamedTuple):
    """One file of a source, or a repository. They sort oldest first, so a conversation comes before its forks."""

    modified: float
    name: str
    kind: Literal["transcript", "export", "repository"]
    path: str
    size: int = 0
    member: str = ""
    """Its name inside a zip."""


def history_folders(client: str) -> list[str]:
    """Where the client keeps its transcripts. Empty for one whose history cannot be read."""

    def home(variable: str, usual: str) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))

    return {
        "claude-code": [f"{home('CLAUDE_CONFIG_DIR', '~/.claude')}/projects"],
        "codex": [f"{home('CODEX_HOME', '~/.codex')}/{name}" for name in ("sessions", "archived_sessions")],
        "gemini": [f"{home('GEMINI_CLI_HOME', '~')}/.gemini/tmp"],
    }.get(client, [])


def find_source(given: str) -> Source:
    """What a name or a path stands for. A source that cannot be read has an error, and no paths."""
    read, path = SourceRead(source=printable(given)), os.path.abspath(os.path.expanduser(given))
    is_a_clients = any(path in history_folders(client) for client in READERS)
    if folders := [path] if is_a_clients else history_folders(given.strip().lower()):
        read.kind = "client"
        return Source(paths=folders, read=read)
    try:
        if printable(path) != path:
            raise BadInput(f"The name of {read.source} is not UTF-8. Rename it.")
        read.kind = _kind_of(path, read.source)
    except BadInput as error:
        read.error = str(error)
        return Source(read=read)
    return Source(paths=[path], read=read)


def parts_of(source: Source) -> list[Part]:
    if source.read.kind == "repository":
        return [Part(0, path, "repository", path) for path in source.paths]
    files = [file for path in source.paths for file in (_below(path) if os.path.isdir(path) else [path])]
    if source.read.kind == "export" and os.path.isdir(source.paths[0]):
        files = [file for file in files if _is_export(file)]  # The others were attached to its chats.
    elif source.read.kind == "client":
        files = [file for file in files if "/.gemini/tmp/" not in file or "/chats/" in file]
    return sorted(part for file in files for part in _parts_in(file))


def _kind_of(path: str, shown: str) -> Kind:
    if os.path.isfile(path):
        is_json = path.lower().endswith(".json") and not _TRANSCRIPT.fullmatch(os.path.basename(path))
        return "export" if is_json or path.lower().endswith(".zip") else "transcript"
    if not os.path.isdir(path):
        raise BadInput(f"There is no {shown}. {_ADVICE}")
    if os.path.exists(f"{path}/.git") or all(
        os.path.exists(f"{path}/{name}") for name in ("HEAD", "objects")
    ):
        return "repository"
    if files := list(_below(path)):
        return "export" if any(map(_is_export, files)) else "folder"
    if (root := repository_root(path)) and root != os.path.expanduser("~"):
        return "repository"
    raise BadInput(f"{shown} holds no transcript, export or repository. {_ADVICE}")


def _is_export(path: str) -> bool:
    return bool(_EXPORT.fullmatch(os.path.basename(path)))


def _below(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - _NOT_CONVERSATIONS
        wanted = (name for name in names if _TRANSCRIPT.fullmatch(name) or _EXPORT.fullmatch(name))
        yield from (os.path.join(parent, name) for name in wanted if not name.startswith("._"))


def _parts_in(path: str) -> Iterator[Part]:
    if not os.path.isfile(path):
        return
    status, name = os.stat(path), printable(path)
    is_export = path.lower().endswith((".zip", ".json")) and not _TRANSCRIPT.fullmatch(os.path.basename(path))
    whole = Part(status.st_mtime, name, "export" if is_export else "transcript", path, status.st_size)
    members = list[str]()
    if path.lower().endswith(".zip"):
        with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
            members = list(filter(_is_export, archive.namelist()))
    # A zip with no such member stays whole, and is named when it is read.
    yield from [whole._replace(name=f"{name}/{member}", member=member) for member in members] or [whole]
