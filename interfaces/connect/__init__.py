"""`connect`: add the MCP server and the hooks to a client's own settings."""

import difflib
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...brain.base.ids import random_id
from ...brain.base.machine import cache_root, state_root
from ...brain.text.encoding import Decoded, decode
from ...brain.text.secrets import mask_secrets
from ...schemas.agents import ChangedFile, Connection
from ...schemas.errors import BadInput, Conflict, NotFound, Unavailable
from .clients import HOOKS, PERMISSIONS, places
from .codex import with_codex_server
from .merging import SERVER, Table, Unmergeable, with_hooks, with_names, with_server

_PASSED_ON = ("AWS_PROFILE", "AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION")
_SERVER_OPTIONS: dict[str, Table] = {
    "claude-code": {"alwaysLoad": True},  # Otherwise the first request may go out before the server is up.
    "codex": {
        "env_vars": ["NIGHTCLERK_AGENT"],  # It passes on only those listed.
        "tools": {"capture": {"approval_mode": "approve"}},  # It allows those that only read by itself.
    },
}


class Target(NamedTuple):
    """The vault that a client is to use, and as whom."""

    location: str
    agent: str | None


def connect(client: str, target: Target | None, *, project: Path | None, dry_run: bool) -> Connection:
    """Add our hooks and server to a client's settings.

    With no `target`, remove what an earlier call added. Nothing is written unless every file can be merged.
    """
    where = places(client, project)
    old = {path: read_settings(path) for path in where if path}
    new = {path: decoded.text for path, decoded in old.items()}
    with explained(where.servers):
        server = _server(client, target) if target else None
        new[where.servers] = (with_codex_server if client == "codex" else with_server)(
            new[where.servers], server
        )
    if where.hooks:
        with explained(where.hooks):
            wanted = _handlers(client, target) if target else {}
            text = with_hooks(new[where.hooks], wanted, flat=client == "cursor", by_place=client == "codex")
            if client in PERMISSIONS:
                text = with_names(text, *PERMISSIONS[client], present=bool(target))
            new[where.hooks] = text
    changed = [path for path in new if new[path] != old[path].text]
    for path in () if dry_run else changed:
        _save(path, old[path], new[path])
    return Connection(
        client=client,
        files=[ChangedFile(path=str(path), diff=_diff(old[path].text, new[path])) for path in changed],
        written=bool(changed) and not dry_run,
        notices=list(_notices(client, target)) if target else [],
    )


def read_settings(path: Path) -> Decoded:
    try:
        return decode(path.read_bytes())
    except FileNotFoundError:
        return Decoded("")
    except OSError as error:
        raise Unavailable(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Unmergeable as error:
        raise BadInput(f"{path} {error}. Nothing was changed: correct that, and run this again.") from error


def _program() -> str:
    """A whole path, because desktop clients lack the shell's PATH. A link on PATH outlives upgrades."""
    installed = sys.argv[0] if Path(sys.argv[0]).name == SERVER else Path(sys.executable).with_name(SERVER)
    if not os.path.exists(installed):
        raise NotFound("The nightclerk command is not installed beside this Python. Run that command itself.")
    on_path = shutil.which(SERVER)
    return os.path.abspath(on_path if on_path and os.path.samefile(on_path, installed) else installed)


def _arguments(target: Target) -> list[str]:
    return ["--vault", target.location, *(["--agent", target.agent] if target.agent else [])]


def _environment(target: Target) -> dict[str, str]:
    """Clients start servers with few variables, and another state folder would not be the vault's home."""
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ and "://" in target.location}
    for kind, folder in (("STATE", state_root), ("CACHE", cache_root)):
        if os.environ.get(f"NIGHTCLERK_{kind}") or os.environ.get(f"XDG_{kind}_HOME"):
            env[f"NIGHTCLERK_{kind}"] = folder()
    return env


def _server(client: str, target: Target) -> Table:
    env = _environment(target)
    return {
        **({"type": "stdio"} if client in ("claude-code", "cursor") else {}),
        "command": _program(),
        "args": ["mcp", *_arguments(target), "--default-agent", client],
        **({"env": env} if env else {}),
        **_SERVER_OPTIONS.get(client, {}),
    }


def _handlers(client: str, target: Target) -> dict[str, Table]:
    env = [f"{name}={value}" for name, value in _environment(target).items()]
    program = [*(["env", *env] if env else []), _program()]
    return {
        hook.event: {
            **({} if client == "cursor" else {"type": "command"}),
            "command": shlex.join([*program, "hook", hook.ours, "--client", client, *_arguments(target)]),
            "timeout": hook.timeout,
        }
        for hook in HOOKS[client]
    }


def _notices(client: str, target: Target) -> Iterator[str]:
    if client == "codex":
        yield "Codex skips new and changed hooks until you trust them: type /hooks there."
        yield "If its shared daemon is running, stop it once: `codex app-server daemon stop`."
    if client == "claude-desktop":
        yield "Claude Desktop has no hooks, so it remembers only what it captures through the tools."
    if "://" in target.location:
        yield "No S3 key was written. The client needs one in ~/.aws/credentials or its own environment."
    if "/archive-v" in _program():
        yield "This nightclerk is in uv's cache, which gets emptied. Use `uv tool install`, and connect again."


def _diff(old: str, new: str) -> str:
    """Without neighbouring lines, which may hold another server's keys."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return mask_secrets("\n".join(line for line in lines if not line.startswith("@@")))


def _save(path: Path, old: Decoded, text: str) -> None:
    real = path.resolve()  # Settings are often links into a repository of dot files.
    staged = real.with_name(f".{real.name}.{random_id()}")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(old.encode(text))
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, staged)
        if read_settings(path).text != old.text:
            raise Conflict(f"{path} changed just now, and was left alone. Run this again.")
        if text.strip() in ("", "{}") and not path.is_symlink():
            real.unlink()
        else:
            staged.replace(real)
    except OSError as error:
        raise Unavailable(
            f"Cannot write {path}: {error.strerror}. Check its folder's permissions."
        ) from error
    finally:
        if os.path.lexists(staged):
            staged.unlink()
