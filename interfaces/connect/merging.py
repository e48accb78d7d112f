"""Put our entries into a client's settings, or take them out, and leave everything else as it is."""

import copy
import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

SERVER = "nightclerk"
Table = dict[str, Any]
_BARE_KEY = r"[A-Za-z0-9_-]+"


class Unmergeable(Exception):
    """Says what is wrong with the file, as the end of a sentence."""


def parse(text: str, *, toml: bool) -> Table:
    try:
        settings = tomllib.loads(text) if toml else json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise Unmergeable(f"is not {'valid TOML' if toml else 'plain JSON'} ({error})") from error
    return _shaped(settings, dict, "its top level")


def with_server(text: str, server: Table | None, *, toml: bool) -> str:
    """None removes ours. Keys and variables that the user added to our entry stay."""
    settings, key = parse(text, toml=toml), "mcp_servers" if toml else "mcpServers"
    servers = _shaped(settings.get(key, {}), dict, key)
    old = _shaped(servers[SERVER], dict, SERVER) if SERVER in servers else None
    if server and old:
        env = {**_shaped(old.get("env", {}), dict, "env"), **server.get("env", {})}
        server = {**old, **server, **({"env": env} if env else {})}
    if server == old:
        return text
    if toml:
        return _with_toml_server(text, server, {**settings, key: _without(servers, SERVER)})
    servers = {**servers, SERVER: server} if server else _without(servers, SERVER)
    return _as_json({**settings, key: servers} if servers else _without(settings, key), text)


def with_hooks(text: str, wanted: Mapping[str, Table], *, flat: bool) -> str:
    """`wanted` has our handler for each event. Cursor's lists are `flat`; the others hold groups."""
    settings = parse(text, toml=False)
    if dict(our_hooks(settings)) == wanted and len(list(our_hooks(settings))) == len(wanted):
        return text
    events = copy.deepcopy(settings.get("hooks", {}))
    for event in dict(our_hooks(settings)):
        events[event] = [rest for item in events[event] if (rest := _without_ours(item)) is not None]
        if not events[event] and event not in wanted:
            del events[event]
    for event, handler in wanted.items():
        _shaped(events.setdefault(event, []), list, event).append(handler if flat else {"hooks": [handler]})
    if events:
        version = {"version": 1} if flat and "version" not in settings else {}
        return _as_json({**version, **settings, "hooks": events}, text)
    rest = _without(settings, "hooks")
    return _as_json({} if flat and rest == {"version": 1} else rest, text)


def our_hooks(settings: Table) -> Iterator[tuple[str, Table]]:
    for event, items in _shaped(settings.get("hooks", {}), dict, "hooks").items():
        for item in items if isinstance(items, list) else ():
            yield from ((event, handler) for handler in _handlers(item) if hook_command(handler))


def hook_command(handler: Any) -> list[str]:
    """The program and arguments of one of our hooks. Empty for anyone else's."""
    try:
        words = shlex.split(handler["command"]) if isinstance(handler["command"], str) else []
    except (KeyError, TypeError, ValueError):
        return []
    while words and (words[0] == "env" or re.match(r"\w+=", words[0])):
        del words[0]
    return words if words[1:2] == ["hook"] and os.path.basename(words[0]) == SERVER else []


def _handlers(item: Any) -> list[Any]:
    return item["hooks"] if isinstance(item, dict) and isinstance(item.get("hooks"), list) else [item]


def _without_ours(item: Any) -> Any:
    others = [handler for handler in _handlers(item) if not hook_command(handler)]
    return item if others == _handlers(item) else {**item, "hooks": others} if others else None


def _with_toml_server(text: str, server: Table | None, others: Table) -> str:
    """Our table's lines are cut out or written anew, and the result is parsed to be sure.

    A TOML library would drop the comments above the next table along with ours.
    """
    ending = "\r\n" if "\r\n" in text else "\n"
    kept, place, inside = list[str](), None, False
    for line in text.splitlines(keepends=True):
        if re.match(r"\s*\[+[^\[\],]+\]+\s*(#|$)", line):
            inside = bool(re.match(rf"""\s*\[\s*mcp_servers\s*\.\s*["']?{SERVER}["']?\s*[.\]]""", line))
            if inside and place is None:
                place = len(kept) - (kept[-1:] == [ending])
                del kept[place:]
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    before, after = "".join(kept[:place]), "" if place is None else "".join(kept[place:])
    if server:
        lines = [f"[mcp_servers.{SERVER}]", *_toml_pairs(server), ""]
        before += ending * (0 if not before else 1 if before.endswith("\n") else 2) + ending.join(lines)
    with suppress(Unmergeable):
        written = parse(before + after, toml=True)
        servers = written.pop("mcp_servers", {})
        if servers.pop(SERVER, None) == server and {**written, "mcp_servers": servers} == others:
            return before + after
    raise Unmergeable("lists its MCP servers inline, and not as [mcp_servers.NAME] tables")


def _toml_pairs(table: Table) -> list[str]:
    """JSON spells strings, numbers and lists of them as TOML does."""
    return [
        f"{key if re.fullmatch(_BARE_KEY, key) else json.dumps(key)} = "
        + (f"{{ {', '.join(_toml_pairs(value))} }}" if isinstance(value, dict) else _spelled(value))
        for key, value in table.items()
    ]


def _spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _as_json(settings: Table, old: str) -> str:
    indent = re.search(r'\n([ \t]+)"', old)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "\n" if old.endswith("\n") or not old else ""
    return text.replace("\n", "\r\n") if "\r\n" in old else text


def _without(table: Table, key: str) -> Table:
    return {name: value for name, value in table.items() if name != key}


def _shaped(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise Unmergeable(f"has something other than {'a list' if kind is list else 'a table'} at {name}")
    return value
