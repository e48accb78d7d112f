"""How each maker's agent is run as a plain model: no tools, hooks, MCP servers or saved conversation."""

import json
import mimetypes
import os
import re
import tomllib
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...store import FolderStore
from .request import Image

_ROLE = "You are a careful clerk with no tools. Do what the message asks, and reply with its JSON only."
_CODEX_FEATURES = (
    "hooks", "shell_tool", "unified_exec", "view_image", "apps", "plugins", "multi_agent", "multi_agent_v2", "goals",
    "sleep_tool", "image_generation", "browser_use", "computer_use", "tool_suggest", "memories", "shell_snapshot",
    "model_catalog_lookup", "code_mode",
)  # fmt: skip
_NO_TOOLS = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
# Google's API rejects the empty list that Gemini CLI sends for no tools, so one stays: it sets a status line.
_IDLE_TOOL = ["update_topic", "UpdateTopicTool"]
_GEMINI_SETTINGS = {
    "general": {"topicUpdateNarration": True},
    "hooksConfig": {"enabled": False},
    "tools": {"core": _IDLE_TOOL, "discoveryCommand": ""},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
}


class Call(NamedTuple):
    given: list[str]
    """The user's own arguments."""
    prompt: str
    image: Image | None
    folder: Path
    """Where it runs: empty, and the same each time, because clients keep a record for each folder."""
    files: Path
    """For this call alone."""
    run: Callable[[list[str]], str]
    """What the program prints for other arguments."""


class Launch(NamedTuple):
    arguments: list[str]
    input: str
    environment: Mapping[str, str] = {}
    leaves: Callable[[], Iterable[Path]] = list
    """The files in which it keeps the conversation, to be deleted afterwards."""


class Printed(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    error: str = ""


class Client(NamedTuple):
    program: str
    maker: str
    launch: Callable[[Call], Launch]
    read: Callable[[str], Printed]
    sees_images: bool = True


def _launch_claude(call: Call) -> Launch:
    arguments = [*call.given, "--print", "--tools", "", "--strict-mcp-config", "--safe-mode"]
    arguments += ["--no-session-persistence", "--system-prompt", _ROLE]
    if call.image is None:
        return Launch([*arguments, "--output-format", "json"], call.prompt)
    message = {"role": "user", "content": [call.image.block(), {"type": "text", "text": call.prompt}]}
    arguments += ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    return Launch(arguments, json.dumps({"type": "user", "message": message}) + "\n")


def _read_claude(output: str) -> Printed:
    if (result := _last(_events(output), "result")) is None:
        return Printed(output)
    usage, text = result.get("usage") or {}, str(result.get("result") or "")
    read = sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    error = (text or str(result.get("subtype"))) if result.get("is_error") else ""
    return Printed(text, read, usage.get("output_tokens") or 0, error)


def _launch_codex(call: Call) -> Launch:
    flags = ["--skip-git-repo-check", "--ephemeral", "--json"]
    own = [argument for argument in call.given if argument not in ("exec", "-", *flags)]
    (role := call.files / "role.md").write_text(_ROLE, "utf-8")
    settings: dict[str, object] = {
        "sandbox_mode": "read-only",
        "web_search": "disabled",
        "notify": [],
        "project_doc_max_bytes": 0,
        "model_instructions_file": str(role),
        "skills.include_instructions": False,
        "tools.experimental_request_user_input.enabled": False,
        **{f"mcp_servers.{name}.enabled": False for name in _codex_servers(own)},
    }
    if catalog := _codex_catalog(call):
        settings["model_catalog_json"] = str(catalog)
    known = call.run(["features", "list"]).split()  # Releases differ, and an unknown name is an error.
    arguments = [
        "exec",
        *own,
        *flags,
        *(f"--disable={name}" for name in _CODEX_FEATURES if name in known or not known),
    ]
    arguments += [
        f"--config={name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()
    ]
    if call.image:
        picture = call.files / f"figure{mimetypes.guess_extension(call.image.media_type)}"
        picture.write_bytes(call.image.data)
        arguments.append(f"--image={picture}")
    # Codex sends the file of a skill that is named as $name.
    return Launch(arguments, re.sub(r"\$(?=[A-Za-z])", r"\\u0024", call.prompt))


def _codex_servers(given: list[str]) -> set[str]:
    """Codex has no switch for all of them, and without its settings it would lose its provider too."""
    home, names = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"), set[str]()
    profiles = (
        home / f"{name}.config.toml"
        for name in re.findall(r"(?:^| )(?:-p|--profile)[ =](\S+)", " ".join(given))
    )
    for path in (Path("/etc/codex/config.toml"), home / "config.toml", *profiles):
        with suppress(OSError, ValueError):
            names.update(tomllib.loads(path.read_text("utf-8")).get("mcp_servers", {}))
    return names


def _codex_catalog(call: Call) -> Path | None:
    """Its list of models, less the tools that each brings whatever the settings say."""
    try:
        models = [model | _NO_TOOLS for model in json.loads(call.run(["debug", "models"]))["models"]]
    except (ValueError, KeyError, TypeError):  # A release with no such list has no such tools.
        return None
    (path := call.files / "models.json").write_text(json.dumps({"models": models}), "utf-8")
    return path


def _read_codex(output: str) -> Printed:
    if not (events := _events(output)):
        return Printed(output)
    message = _last([event.get("item") or {} for event in events], "agent_message") or {}
    usage = (_last(events, "turn.completed") or {}).get("usage") or {}
    error = ((_last(events, "turn.failed") or {}).get("error") or {}).get("message", "")
    return Printed(
        message.get("text", ""), usage.get("input_tokens", 0), usage.get("output_tokens", 0), error
    )


def _launch_gemini(call: Call) -> Launch:
    own, session = FolderStore(str(call.folder)), str(uuid.uuid4())
    own.put(".gemini/settings.json", json.dumps(_GEMINI_SETTINGS).encode())
    (role := call.files / "role.md").write_text(_ROLE, "utf-8")
    arguments = [*call.given, "--skip-trust", "--output-format=stream-json"]
    arguments += ["--extensions=none", f"--allowed-mcp-server-names={session}", f"--session-id={session}"]
    environment = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": str(role)}
    kept = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "tmp")
    return Launch(
        arguments,
        call.prompt,
        environment,
        lambda: kept.glob(f"{call.folder.name}*/chats/*-{session[:8]}.json*"),
    )


def _read_gemini(output: str) -> Printed:
    if (result := _last(events := _events(output), "result")) is None:
        return Printed(output)
    text = "".join(event.get("content", "") for event in events if event.get("role") == "assistant")
    stats, error = result.get("stats") or {}, (result.get("error") or {}).get("message", "")
    read = stats.get("input_tokens", 0)
    return Printed(text, read, max(0, stats.get("total_tokens", 0) - read), error)


def _events(output: str) -> list[dict[str, Any]]:
    """The typed JSON objects in the output, which has one, or one list of them, on each line."""
    found = []
    for line in output.split("\n"):
        with suppress(ValueError):
            found += value if isinstance(value := json.loads(line), list) else [value]
    return [event for event in found if isinstance(event, dict) and "type" in event]


def _last(events: list[dict[str, Any]], kind: str) -> dict[str, Any] | None:
    return next((event for event in reversed(events) if event.get("type") == kind), None)


CLIENTS = {
    "claude-code": Client("claude", "Anthropic", _launch_claude, _read_claude),
    "codex": Client("codex", "OpenAI", _launch_codex, _read_codex),
    "gemini": Client("gemini", "Google", _launch_gemini, _read_gemini, sees_images=False),
}
