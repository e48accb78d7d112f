"""What `doctor` says about the clients on this machine. It reads their settings, and runs nothing from them."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ...brain.store import open_store
from ...brain.vault import Vault
from ...schemas.errors import NightclerkError
from ...schemas.vault import Check
from . import read_settings
from .clients import HOOKS, Places, places
from .codex import untrusted_hooks
from .merging import SERVER, Table, Unmergeable, hook_command, our_hooks, parse

_PURPOSES = {"prompt": " that recalls"}
_TRUST = "Type /hooks there."


def connection_checks(vault: Vault) -> list[Check]:
    """A check for each client that mentions nightclerk, in the user's settings or this folder's."""
    checks = []
    for client in HOOKS:
        scopes = [None] if client == "claude-desktop" or Path.cwd() == Path.home() else [None, Path.cwd()]
        for project in scopes:
            if finding := _examine(vault, client, places(client, project)):
                status, detail = finding
                repair = f" Run `nightclerk connect {client}{' --scope project' if project else ''}`."
                detail += repair * (status != "ok" and not detail.endswith(_TRUST))
                checks.append(Check(name=client, status=status, detail=detail))
    advice = f"No client is connected. Run `nightclerk connect CLIENT`, with one of {', '.join(HOOKS)}."
    return checks or [Check(name="clients", status="note", detail=advice)]


def _examine(vault: Vault, client: str, where: Places) -> tuple[Literal["ok", "note", "problem"], str] | None:
    try:
        servers, settings = map(_settings, where)
        hooks = {event: hook_command(handler) for event, handler in our_hooks(settings)}
    except NightclerkError:
        return None
    except Unmergeable as error:
        return "problem", f"A file of its settings {error}. Correct that."
    server = _server_command(servers)
    if not server and not hooks:
        return None
    absent = (hook for hook in HOOKS[client] if hook.ours not in hooks.get(hook.event, [])[2:3])
    missing = [f"the {hook.event} hook{_PURPOSES.get(hook.ours, '')}" for hook in absent]
    if missing := missing + ([] if server else ["the MCP server"]):
        return "problem", f"It lacks {' and '.join(missing)}."
    for command in (server, *hooks.values()):
        if not shutil.which(command[0]):
            return "problem", f"It runs {command[0]}, which is gone."
        named = command[command.index("--vault") + 1] if "--vault" in command[:-1] else vault.location
        if (named if "://" in named else open_store(named).location) != vault.location:
            return "note", f"It uses another vault, {named}."
    if settings.get("disableAllHooks"):
        return "problem", f"disableAllHooks is set in {where.hooks}, so nothing is captured. Remove that."
    if where.hooks and client == "codex":
        untrusted = list(untrusted_hooks(_trust_records(), settings, where.hooks))
        if untrusted:
            events = ", ".join(dict.fromkeys(event for event, _ in untrusted))
            status = "problem" if any(hook_command(handler) for _, handler in untrusted) else "note"
            return status, f"Codex skips hooks of {events}, which it does not trust. {_TRUST}"
    return "ok", "the MCP server" + (f" and {len(hooks)} hooks use" if hooks else " uses") + " this vault"


def _trust_records() -> Table:
    """They are in the user's own file, even for a project's hooks."""
    with suppress(NightclerkError, Unmergeable):
        return parse(read_settings(places("codex", None).servers).text, toml=True)
    return {}


def _settings(path: Path | None) -> Table:
    text = read_settings(path).text if path else ""
    return parse(text, toml=path.suffix == ".toml") if path and SERVER in text else {}


def _server_command(settings: Table) -> list[str]:
    try:
        server = (settings.get("mcpServers") or settings["mcp_servers"])[SERVER]
        return [str(word) for word in (server["command"], *server.get("args", ()))]
    except (KeyError, TypeError):
        return []
