"""Where things live in a vault. Every name is a setting, so an existing vault keeps its own."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ..base.ids import short_id
from ..store.base import INTERNAL

SETTINGS_FILE = "nightclerk.toml"
STATE_PAGES = ("Profile", "Goals", "Rules", "Worklist", "Projects")
PROJECT_PAGES = ("Goals", "Rules", "Worklist")
NO_PROJECT = "(no project)"
"""Stands for the project of a conversation that had none, so that its pages apply in no other."""
_ADOPTED = ("notes", "templates")  # We only add to these, so a person's own can be shared.
_KINDS = {
    "home": "home",
    "conventions": "conventions",
    "inbox": "inbox",
    "stream": "stream",
    "memories": "memory",
    "state": "state",
    "agents": "agent",
    "review": "review",
    "sources": "source",
    "maps": "map",
    "reports": "report",
    "drop": "drop",
    "archive": "archive",
    "templates": "template",
}


class Layout(NamedTuple):
    home: str = "Home.md"
    conventions: str = "AGENTS.md"
    inbox: str = "Inbox"
    stream: str = "Stream"
    notes: str = "Notes"
    memories: str = "Memories"
    state: str = "State"
    agents: str = "Agents"
    review: str = "Review"
    sources: str = "Sources"
    maps: str = "Maps"
    reports: str = "Reports"
    drop: str = "Drop"
    archive: str = "Archive"
    templates: str = "Templates"
    conversations: str = "Conversations"
    projects: str = "Projects"

    def kind_of(self, path: str) -> str:
        """One of the values of `_KINDS`; "conversation"; "internal" for dot folders and settings; else "note"."""
        if path == SETTINGS_FILE or path.startswith(".") or "/." in path:
            return "internal"
        for field, kind in _KINDS.items():
            name = getattr(self, field)
            if path == name or path.startswith(name + "/"):
                return kind
        # People keep notes of their own in folders with these names, so only pages named as ours count.
        if path.startswith(self.conversations + "/") and re.search(r"/\d{4}-\d\d-\d\d [^/]+\.md$", path):
            return "conversation"
        if self.project_folder_of(path):
            return "map" if path.endswith("/Hub.md") else "state"
        return "note"

    def project_folder_of(self, path: str) -> str | None:
        """The folder's name, if `path` is a state page or the hub of one project. Compare `project_folder`."""
        folder, _, page = path.removeprefix(self.projects + "/").partition("/")
        is_ours = page == "Hub.md" or page.removeprefix("More/").removesuffix(".md") in PROJECT_PAGES
        return folder if is_ours and path.startswith(self.projects + "/") else None

    def is_generated(self, path: str) -> bool:
        """Whether the page only restates others, and is rewritten by the night."""
        kind = self.kind_of(path)
        is_hub = kind == "agent" and path.endswith("/Hub.md")
        return is_hub or kind in ("home", "map", "report", "conversation")

    def stream_page(self, day: date) -> str:
        return f"{self.stream}/{day.year:04}/{day.isoformat()}.md"

    def state_page(self, name: str, project: str | None = None) -> str:
        """The path of a state page.

        `State/` holds what applies everywhere. A project has its own Goals, Rules and Worklist.
        """
        if project and name in PROJECT_PAGES:
            return f"{self.projects}/{project_folder(project)}/{name}.md"
        return f"{self.state}/{name}.md"

    def project_hub(self, project: str) -> str:
        return f"{self.projects}/{project_folder(project)}/Hub.md"

    def conversation_folder(self, project: str | None) -> str:
        return f"{self.conversations}/{project_folder(project or NO_PROJECT)}"

    def agent_folder(self, agent: str) -> str:
        """The folder of an agent. Names come from callers, so it is made safe, and is the same in any case."""
        safe = "".join(letter if letter.isalnum() or letter in "-_" else "-" for letter in agent.lower())
        return f"{self.agents}/{safe.strip('-')[:60] or 'agent'}"

    def agent_page(self, agent: str, page: str) -> str:
        """The path of an advisor's page. `page` is Role, Board, Hub, History or Journal/<month>."""
        return f"{self.agent_folder(agent)}/{page}.md"

    def private_folder(self, agent: str) -> str:
        return self.agent_folder(agent) + "/Private"

    def is_private(self, path: str) -> bool:
        """Whether it is a capture for one advisor alone."""
        lowered, agents = path.lower(), self.agents.lower() + "/"
        return lowered.startswith(agents) and lowered[len(agents) :].split("/")[1:-1][:1] == ["private"]

    def readable_by(self, agent: str | None, path: str) -> bool:
        """Whether a caller may read the page.

        An agent sees only the role of another. A caller with no agent name sees all but private captures. That
        caller is usually the person, but may be a client that was given no name.
        """
        lowered = path.lower()
        if not agent or not lowered.startswith(self.agents.lower() + "/"):
            return not self.is_private(path)
        below = lowered[len(self.agents) + 1 :].split("/")
        own = lowered.startswith(self.agent_folder(agent).lower() + "/")
        return own or len(below) == 1 or below[1:] == ["role.md"]


def project_folder(project: str) -> str:
    """A folder name that is this project's alone, in any letter case."""
    name = project.lower()
    safe = "".join(letter if letter.isalnum() or letter in "-_. ()" else "-" for letter in name)[:60].strip(
        ". "
    )
    return safe if safe == name else f"{safe[:55]}-{short_id(name)[:4]}"


def internal(*parts: str) -> str:
    """A path in our own bookkeeping folder."""
    return "/".join((INTERNAL, *parts))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def choose_layout(existing: Iterable[str]) -> Layout:
    """Names for a vault whose top level holds `existing`, avoiding any that we would empty or rewrite."""
    taken = {name.casefold(): name for name in existing}
    chosen = {}
    for field, name in Layout()._asdict().items():
        if field in _ADOPTED:
            chosen[field] = taken.get(name.casefold(), name)
            continue
        candidates = (name, *(f"{'Clerk ' * count}{name}" for count in range(1, len(taken) + 1)))
        chosen[field] = next(candidate for candidate in candidates if candidate.casefold() not in taken)
    return Layout(**chosen)
