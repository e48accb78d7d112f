"""The brief, and advisors."""

import os
from typing import TYPE_CHECKING

from ...brain.brief import make_brief
from ...brain.vault.projects import project_of
from ...schemas.context import DEFAULT_BUDGET, Brief
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.agents import Advisors, NewAdvisor


class AgentVerbs(Verbs):
    def context(
        self, *, agent: str | None = None, budget: int = DEFAULT_BUDGET, project: str | None = None
    ) -> Brief:
        """The brief that a run starts from, in at most `budget` tokens (and never over 30,000).

        `project`, by default the name of the enclosing git repository, puts that project's notes first.
        """
        vault = self._readable_vault
        project = project_of(vault, os.curdir) if project is None else project
        return make_brief(vault, agent=agent or self.agent, project=project, budget=budget)

    def new_agent(self, name: str, *, role: str | None = None) -> "NewAdvisor":
        """Give an advisor its role, board, hub and history pages. It only adds, and can be repeated.

        `role` is a starter role. By default it is the one called `name`, or an outline to fill in.
        """

        from ...brain.admin.advisors import create_advisor
        from ...workers.client.relay import commit_anywhere

        return create_advisor(self._vault, name, role, author=self._author, commit=commit_anywhere)

    def agents(self) -> "Advisors":
        """Every agent that has pages in the vault, and the starter roles."""
        from ...brain.admin.advisors import list_advisors

        return list_advisors(self._vault)
