"""Where each client keeps its settings, and which of its events our hooks answer."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import BadInput


class Hook(NamedTuple):
    event: str
    """The client's name for it."""
    ours: str
    timeout: int
    """In the client's own unit."""


class Places(NamedTuple):
    servers: Path
    hooks: Path | None


HOOKS = {
    "claude-code": (
        Hook("SessionStart", "start", 20),
        Hook("UserPromptSubmit", "prompt", 15),
        Hook("Stop", "stop", 40),
        Hook("PreCompact", "stop", 40),
        Hook("SessionEnd", "end", 10),
    ),
    "codex": (
        Hook("SessionStart", "start", 20),
        Hook("UserPromptSubmit", "prompt", 15),
        Hook("Stop", "stop", 40),
        Hook("SessionEnd", "end", 3),
    ),
    "gemini": (
        Hook("SessionStart", "start", 20_000),
        Hook("BeforeAgent", "prompt", 15_000),
        Hook("AfterAgent", "stop", 40_000),
        Hook("SessionEnd", "end", 10_000),
    ),
    "cursor": (
        Hook("sessionStart", "start", 20),
        Hook("beforeSubmitPrompt", "stop", 20),
        Hook("afterFileEdit", "stop", 20),
        Hook("afterAgentResponse", "stop", 40),
        Hook("stop", "stop", 40),
        Hook("sessionEnd", "end", 10),
    ),
    "claude-desktop": (),
}

ALLOWED_TOOLS = ("context", "search", "read", "journal", "capture")
"""These run without the client asking. The rest can fetch an address or change a note, so it still asks."""
PERMISSIONS = {
    "claude-code": ("permissions", "allow", [f"mcp__nightclerk__{tool}" for tool in ALLOWED_TOOLS]),
    "gemini": ("tools", "allowed", [f"mcp_nightclerk_{tool}" for tool in ALLOWED_TOOLS]),
}
"""Where the file of hooks lists them, and how it spells them."""


def places(client: str, project: Path | None) -> Places:
    """The user's own settings, or those of the folder `project`."""

    def folder(name: str, variable: str = "") -> Path:
        return project / name if project else Path(os.environ.get(variable) or Path.home() / name)

    match client:
        case "claude-code" if project:
            return Places(project / ".mcp.json", project / ".claude/settings.local.json")
        case "claude-code":
            servers = folder("", "CLAUDE_CONFIG_DIR") / ".claude.json"
            return Places(servers, folder(".claude", "CLAUDE_CONFIG_DIR") / "settings.json")
        case "codex":
            home = folder(".codex", "CODEX_HOME")
            return Places(home / "config.toml", home / "hooks.json")
        case "gemini":
            return Places(settings := folder("", "GEMINI_CLI_HOME") / ".gemini/settings.json", settings)
        case "cursor":
            return Places(folder(".cursor") / "mcp.json", folder(".cursor") / "hooks.json")
    if project:
        raise BadInput("Claude Desktop has no settings for a project. Leave out --scope.")
    mac = sys.platform == "darwin"
    support = folder("Library/Application Support") if mac else folder(".config", "XDG_CONFIG_HOME")
    return Places(support / "Claude/claude_desktop_config.json", None)
