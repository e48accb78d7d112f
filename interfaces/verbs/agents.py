"""The brief, and advisors."""

import os

from ...brain.context import make_brief
from ...brain.vault.intake import enclosing_project
from ...schemas.context import DEFAULT_BUDGET, Brief
from .base import Verbs


class AgentVerbs(Verbs):
    def context(
        self, *, agent: str | None = None, budget: int = DEFAULT_BUDGET, project: str | None = None
    ) -> Brief:
        """The brief that a run starts from, in at most `budget` tokens (and never over 30,000).

        `project`, by default the name of the enclosing git repository, puts that project's notes first.
        """
        project = project or enclosing_project(os.curdir)
        return make_brief(self._readable_vault, agent=agent or self.agent, project=project, budget=budget)
