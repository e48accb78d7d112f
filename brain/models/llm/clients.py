"""How each maker's agent is run as a plain model: no tools, hooks, MCP servers or saved conversation."""

import json
import mimetypes
import os
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .request import Image

_ROLE = "You are a careful clerk with no tools. Do what the message asks, and reply with its JSON only."


class Launch(NamedTuple):
    arguments: list[str]
    input: str
    environment: Mapping[str, str] = {}


class Printed(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    error: str = ""


class Client(NamedTuple):
    program: str
    maker: str
    launch: Callable[[list[str], str, Image | None, Path], Launch]
    """From the user's own arguments, the prompt, an image and the empty folder."""
    read: Callable[[str], Printed]


def _launch_claude(given: list[str], prompt: str, image: Image | None, folder: Path) -> Launch:
    arguments = [
        *given,
        "--print",
        "--tools",
        "",
        "--strict-mcp-config",
        "--safe-mode",
        "--no-session-persistence",
    ]
    arguments += ["--system-prompt", _ROLE]
    if image is None:
        return Launch([*arguments, "--output-format", "json"], prompt)
    message = {"role": "user", "content": [image.block(), {"type": "text", "text": prompt}]}
    arguments += ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    return Launch(arguments, json.dumps({"type": "user", "message": message}) + "\n")


def _read_claude(output: str) -> Printed:
    if (result := _last(_events(output), "result")) is None:
        return Printed(output)
    usage, text = result.get("usage") or {}, str(result.get("result") or "")
    read = sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    error = (text or str(result.get("subtype"))) if result.get("is_error") else ""
    return Printed(text, read, usage.get("output_tokens") or 0, error)


def _launch_codex(given: list[str], prompt: str, image: Image | None, folder: Path) -> Launch:
    flags = ["--skip-git-repo-check", "--ephemeral", "--json"]
    own = [argument for argument in given if argument not in ("exec", "-", *flags)]
    settings = ['sandbox_mode="read-only"', 'web_search="disabled"', "notify=[]", "project_doc_max_bytes=0"]
    settings += [f"features.{name}=false" for name in _CODEX_FEATURES]
    settings += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers()]
    pictures = [f"--image={_saved(image, folder)}"] if image else []
    return Launch(["exec", *own, *flags, *(f"--config={setting}" for setting in settings), *pictures], prompt)


_CODEX_FEATURES = (
    "hooks", "shell_tool", "unified_exec", "view_image", "apps", "plugins", "multi_agent", "goals", "sleep_tool",
    "image_generation", "browser_use", "computer_use", "tool_suggest", "memories", "shell_snapshot",
)  # fmt: skip


def _codex_servers() -> list[str]:
    """Codex has no switch for all of them, and without its settings file it would lose its provider too."""
    settings = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    with suppress(OSError, ValueError):
        return list(tomllib.loads(settings.read_text("utf-8")).get("mcp_servers", {}))
    return []


def _read_codex(output: str) -> Printed:
    if not (events := _events(output)):
        return Printed(output)
    message = _last([event.get("item") or {} for event in events], "agent_message") or {}
    usage = (_last(events, "turn.completed") or {}).get("usage") or {}
    error = ((_last(events, "turn.failed") or {}).get("error") or {}).get("message", "")
    return Printed(
        message.get("text", ""), usage.get("input_tokens", 0), usage.get("output_tokens", 0), error
    )


def _launch_gemini(given: list[str], prompt: str, image: Image | None, folder: Path) -> Launch:
    settings = {
        "hooksConfig": {"enabled": False},
        "tools": {"core": [], "discoveryCommand": ""},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False, "autoMemory": False},
    }
    (own := folder / ".gemini").mkdir()
    (own / "settings.json").write_text(json.dumps(settings), "utf-8")
    (own / "system.md").write_text(_ROLE, "utf-8")
    (own / "policy.toml").write_text('[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n', "utf-8")
    arguments = [*given, "--skip-trust", "--output-format=stream-json", f"--policy={own / 'policy.toml'}"]
    arguments += ["--extensions=none", f"--allowed-mcp-server-names={folder.parent.name}"]
    picture = f"\n@{_saved(image, folder).name}\n" if image else ""
    environment = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": str(own / "system.md")}
    return Launch(arguments, prompt + picture, environment)


def _read_gemini(output: str) -> Printed:
    if (result := _last(events := _events(output), "result")) is None:
        return Printed(output)
    text = "".join(event.get("content", "") for event in events if event.get("role") == "assistant")
    stats, error = result.get("stats") or {}, (result.get("error") or {}).get("message", "")
    read = stats.get("input_tokens", 0)
    return Printed(text, read, max(0, stats.get("total_tokens", 0) - read), error)


def _saved(image: Image, folder: Path) -> Path:
    path = folder / f"figure{mimetypes.guess_extension(image.media_type)}"
    path.write_bytes(image.data)
    return path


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
    "gemini": Client("gemini", "Google", _launch_gemini, _read_gemini),
}
