"""Put our entries into a client's settings, or take them out, and leave everything else as it is."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

SERVER = "nightclerk"
Table = dict[str, Any]
_VACANT: Table = {"hooks": []}


class Unmergeable(Exception):
    """Says what is wrong with the file, as the end of a sentence."""


def parse(text: str, *, toml: bool) -> Table:
    try:
        settings = tomllib.loads(text) if toml else json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise Unmergeable(f"is not {'valid TOML' if toml else 'plain JSON'} ({error})") from error
    return shaped(settings, dict, "its top level")


def merged_server(servers: Table, server: Table | None) -> Table | None:
    """Our entry, with the keys and variables that the user added to it."""
    if not server or SERVER not in servers:
        return server
    old = shaped(servers[SERVER], dict, SERVER)
    tables = {key: shaped(old.get(key, {}), dict, key) for key in ("env", "tools")}
    env, tools = tables["env"] | server.get("env", {}), server.get("tools", {}) | tables["tools"]
    return {**old, **server, **({"env": env} if env else {}), **({"tools": tools} if tools else {})}


def with_server(text: str, server: Table | None) -> str:
    """A client's settings with our MCP server in them. None removes ours."""
    settings, key = parse(text, toml=False), "mcpServers"
    servers = shaped(settings.get(key, {}), dict, key)
    if (server := merged_server(servers, server)) == servers.get(SERVER):
        return text
    servers = {**servers, SERVER: server} if server else _without(servers, SERVER)
    return _as_json(_with(settings, key, servers), text)


def with_names(text: str, table: str, key: str, names: Sequence[str], *, present: bool) -> str:
    """Put `names` into the list at `key` of `table`, or take them out."""
    settings = parse(text, toml=False)
    holder = shaped(settings.get(table, {}), dict, table)
    old = shaped(holder.get(key, []), list, f"{table}.{key}")
    new = [name for name in old if present or name not in names]
    new += [name for name in names if present and name not in old]
    return text if new == old else _as_json(_with(settings, table, _with(holder, key, new)), text)


def with_hooks(text: str, wanted: Mapping[str, Table], *, flat: bool, by_place: bool) -> str:
    """`wanted` has our handler for each event. Cursor's lists are `flat`; the others hold groups.

    Ours are changed where they stand. For a client that knows hooks `by_place`, no other group ever moves up.
    """
    settings = parse(text, toml=False)
    if dict(our_hooks(settings)) == wanted and len(list(our_hooks(settings))) == len(wanted):
        return text
    events = dict(settings.get("hooks", {}))
    for event in {**dict(our_hooks(settings)), **wanted}:
        items = _with_handler(shaped(events.get(event, []), list, event), wanted.get(event), flat=flat)
        while items and items[-1] == _VACANT:
            items.pop()
        events = _with(events, event, [item for item in items if by_place or item != _VACANT])
    if events:
        version = {"version": 1} if flat and "version" not in settings else {}
        return _as_json({**version, **settings, "hooks": events}, text)
    rest = _without(settings, "hooks")
    return _as_json({} if flat and rest == {"version": 1} else rest, text)


def our_hooks(settings: Table) -> Iterator[tuple[str, Table]]:
    for event, items in shaped(settings.get("hooks", {}), dict, "hooks").items():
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


def _with_handler(items: list[Any], ours: Table | None, *, flat: bool) -> list[Any]:
    """`ours` takes the place of the first of our handlers, and any others go."""
    changed, waiting = list[Any](), [ours] if ours else []
    for item in items:
        handlers = list[Any]()
        for handler in _handlers(item):
            handlers += [handler] if not hook_command(handler) else [waiting.pop()] if waiting else []
        if handlers == _handlers(item):
            changed.append(item)
        elif not handlers:
            changed.append(_VACANT)
        else:
            changed.append({**item, "hooks": handlers} if "hooks" in item else handlers[0])
    if waiting:
        place = changed.index(_VACANT) if _VACANT in changed else len(changed)
        changed[place : place + 1] = waiting if flat else [{"hooks": waiting}]
    return changed


def _as_json(settings: Table, old: str) -> str:
    indent = re.search(r'\n([ \t]+)"', old)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "\n" if old.endswith("\n") or not old else ""
    return text.replace("\n", "\r\n") if "\r\n" in old else text


def _with(table: Table, key: str, value: Any) -> Table:
    """An empty value takes its key out."""
    return {**table, key: value} if value else _without(table, key)


def _without(table: Table, key: str) -> Table:
    return {name: value for name, value in table.items() if name != key}


def shaped(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise Unmergeable(f"has something other than {'a list' if kind is list else 'a table'} at {name}")
    return value
