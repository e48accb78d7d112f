"""The [agents] table. Hooks and the brief read it through `brain.agents.options`, without pydantic."""

from pydantic import Field

from .base import Section


class AgentsSettings(Section, frozen=True):
    pinned: list[str] = Field(default=[])
    """Paths of up to 20 more pages to show in every brief, after the rules."""
    ignore_projects: list[str] = Field(default=[])
    """Projects from which hooks capture nothing: names of git repositories, or folders."""
    git_commit: bool = Field(default=False)
    """Commit a vault that is a git repository after each night and each agent turn. It is never pushed."""
