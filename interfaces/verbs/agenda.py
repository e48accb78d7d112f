"""What is due, and what happened."""

from typing import TYPE_CHECKING

from ...brain.vault.scope import Scope
from .base import Verbs
from .search import Day, as_day

if TYPE_CHECKING:
    from ...schemas.agenda import Agenda, Timeline


class AgendaVerbs(Verbs):
    def agenda(self, days: int = 14, *, project: str | None = None, agent: str | None = None) -> "Agenda":
        """What is overdue, and the tasks and appointments of the next `days` days, the earliest first.

        With `project`, what belongs to another project is left out.
        """
        from ...brain.projections.agenda import agenda

        return agenda(self._readable_vault, Scope(agent or self.agent, project or None), days)

    def timeline(
        self,
        *,
        since: Day = None,
        until: Day = None,
        about: str | None = None,
        project: str | None = None,
        agent: str | None = None,
    ) -> "Timeline":
        """What was captured, filed or not, oldest first. `about` is a person or a thing, by any of its names."""
        from ...brain.projections.timeline import timeline

        scope = Scope(agent or self.agent, project or None, since=as_day(since), until=as_day(until))
        return timeline(self._readable_vault, scope, about)
