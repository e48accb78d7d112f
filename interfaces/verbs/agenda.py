"""What is due, and what happened."""

from datetime import date, datetime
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

        vault = self._readable_vault
        first, last = _days_of(since, vault.now())[0], _days_of(until, vault.now())[1]
        scope = Scope(agent or self.agent, project or None, since=first, until=last)
        return timeline(vault, scope, about)


def _days_of(given: Day, now: datetime) -> tuple[date | None, date | None]:
    """The first and last day of a date, or of words such as `yesterday` or `last week`."""
    from ...brain.text.periods import periods_in

    periods = periods_in(given, now.date()) if isinstance(given, str) else []
    spans = [span for period in periods if period.words == given for span in period.spans]
    return spans[0] if len(spans) == 1 else (as_day(given), as_day(given))
