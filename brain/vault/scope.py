"""What one run may be shown: the one value that the brief, the planner, the hubs and the index apply."""

from datetime import date
from typing import NamedTuple


class Scope(NamedTuple):
    """A field that is not set limits nothing."""

    agent: str | None = None
    """Who is asking. Of another agent's pages, only the role is shown."""
    project: str | None = None
    kinds: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    def admits(self, project: str | None, *, conversation: bool = False) -> bool:
        """Whether something of `project` belongs here.

        What has no project may appear in any, unless it was only said in a conversation.
        """
        if self.project is None:
            return True
        return project.casefold() == self.project.casefold() if project else not conversation
