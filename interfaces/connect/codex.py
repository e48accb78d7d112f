"""Codex's own settings: its config.toml, and its record of the hooks that the person trusts."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from ...brain.base.ids import digest
from .merging import SERVER, Table, Unmergeable, merged_server, parse, shaped

_OURS = "added by nightclerk connect"
_SETTINGS = (
    # Without a wait, the first request goes out before our server has named its tools.
    ("", "mcp_optional_startup_grace_ms", 10_000),
    # The daemon runs every conversation's hooks with the first one's environment, so an opt-out would miss.
    ("features", "daemon_auto_start", False),
)


def with_codex_server(text: str, server: Table | None) -> str:
    """Codex's settings with our server, or with None without it. What the person has chosen stays."""
    servers = shaped(parse(text, toml=True).get("mcp_servers", {}), dict, "mcp_servers")
    server = merged_server(servers, server)
    edited = text.replace("\r\n", "\n")
    try:
        for table, key, value in _SETTINGS:
            edited = _with_setting(edited, table, key, value if server else None)
        if server != servers.get(SERVER):
            edited = _with_server(edited, server)
    except TOMLKitError as error:
        raise Unmergeable(f"could not be edited ({error})") from error
    parse(edited, toml=True)
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def untrusted_hooks(config: Table, hooks: Table, path: Path) -> Iterator[tuple[str, Table]]:
    """The event and handler of each hook that Codex skips. It knows a trusted one by its place and its hash."""
    with suppress(AttributeError, TypeError, KeyError):  # Codex itself reports settings of the wrong shape.
        states = config.get("hooks", {}).get("state", {})
        for event, groups in hooks.get("hooks", {}).items():
            for first, group in enumerate(groups):
                for second, handler in enumerate(group["hooks"]):
                    keys = (trust_key(spelling, event, first, second) for spelling in (path, path.resolve()))
                    trusted = {states.get(key, {}).get("trusted_hash") for key in keys} - {None}
                    # We can work out the hash only for a hook as plain as ours.
                    is_plain = handler.keys() == {"type", "command", "timeout"} and group.keys() == {"hooks"}
                    if not trusted or (is_plain and trust_hash(event, handler) not in trusted):
                        yield event, handler


def trust_key(path: Path, event: str, group: int, handler: int) -> str:
    return f"{path}:{_snake_case(event)}:{group}:{handler}"


def trust_hash(event: str, handler: Table) -> str:
    identity = {"event_name": _snake_case(event), "hooks": [{**handler, "async": False}]}
    spelled = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{digest(spelled.encode())}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


def _with_server(text: str, server: Table | None) -> str:
    document: Any = tomlkit.parse(text)
    servers = document.get("mcp_servers", {})
    if isinstance(servers, InlineTable) and not server:
        del servers[SERVER]
    elif isinstance(servers, InlineTable):
        servers[SERVER] = _inline(server)
    elif not server:
        return _without_table(document, servers, SERVER, f"mcp_servers.{SERVER}")
    elif SERVER not in servers:
        table = {key: _inline(value) for key, value in server.items()}
        return _appended(text, tomlkit.dumps({"mcp_servers": {SERVER: table}}))
    else:
        for key, value in server.items():
            if servers[SERVER].get(key) != value:
                servers[SERVER][key] = _inline(value)
    return tomlkit.dumps(document)


def _with_setting(text: str, table: str, key: str, value: Any) -> str:
    """A comment marks the line as ours, and None takes it out again."""
    document: Any = tomlkit.parse(text)
    holder = shaped(document.get(table, {}), dict, table) if table else document
    if value is None:
        text = re.sub(rf"(?m)^[\w.]*{key} = \w+ +# {_OURS}\n", "", text)
        return re.sub(rf"\n?\[{table}\] # {_OURS}\n(?=\s*(?:\[|\Z))", "", text)
    if key in holder:
        return text
    line = f"{tomlkit.dumps({key: value}).strip()} # {_OURS}\n"
    if not table:
        return line + text
    if table not in document:
        return _appended(text, f"[{table}] # {_OURS}\n{line}")
    item = tomlkit.item(value)
    holder[key] = item if isinstance(holder, InlineTable) else item.comment(_OURS)
    return tomlkit.dumps(document)


def _without_table(document: Any, parent: Any, key: str, header: str) -> str:
    """To tomlkit, the comments above the next table are part of this one. So it is emptied, and loses its header."""
    if isinstance(parent[key], InlineTable):
        del parent[key]
        return tomlkit.dumps(document)
    for name in list(parent[key]):
        del parent[key][name]
    pattern = r"\s*\.\s*".join(f"[\"']?{name}[\"']?" for name in header.split("."))
    return re.sub(rf"(?m)(?:^\n)?^\[\s*{pattern}\s*\].*\n?", "", tomlkit.dumps(document))


def _appended(text: str, table: str) -> str:
    """At the end, where it cannot come between another table and the comments above that."""
    return text + "\n" * (0 if not text else 1 if text.endswith("\n") else 2) + table


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
