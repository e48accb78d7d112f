"""Filing, journals and Review."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...schemas.errors import BadInput, Conflict
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.plan import Plan
    from ...schemas.routing import Journal, Planner, Review, Routed, RoutingBrief

MOST_JOURNAL_ENTRIES = 50


class RoutingVerbs(Verbs):
    def route(
        self,
        *,
        planner: "Planner | None" = None,
        dry_run: bool = False,
        plan: "Plan | dict[str, Any] | str | None" = None,
        progress: Callable[[str], None] | None = None,
    ) -> "Routed":
        """Run the night now. `plan` is an answer to `route_brief`, which is checked and applied.

        If a model cannot be reached, the result has a `failure` and its captures are `waiting`.
        """
        from ...brain.models.llm import planner_for
        from ...brain.night import finish, steps
        from ...brain.night.dry_run import rehearse
        from ...brain.routing.planners.parse_plan import read_answer
        from ...schemas.routing import NightOptions
        from ...workers.runner import run_workflow
        from ...workflows.nightly import Nightly

        if planner and plan is not None:
            raise BadInput("A plan needs no planner. Give one or the other.")
        vault, answer = self._vault, None if plan is None else read_answer(plan)
        options = NightOptions(planner=None if answer else planner_for(vault, planner))
        if dry_run:
            return rehearse(vault, options, answer)
        options.plan = steps.hand_in(vault, answer) if answer else None
        try:
            summary = run_workflow(
                vault,
                Nightly.run,
                options,
                summary="File the inbox",
                agent=self.agent,
                progress=progress,
                exclusive=True,
            )
        finally:
            if options.plan:
                vault.store.discard(steps.answer_path(options.plan))
        return finish.routed(vault, summary)

    def route_brief(self, *, budget: int | None = None) -> "RoutingBrief":
        """What a planner needs for the first part of the inbox. `budget` bounds the tokens of its captures."""
        from ...brain.routing.planning import next_brief

        if budget is not None and budget < 1:
            raise BadInput(f"The budget must be at least 1 token, not {budget}.")
        return next_brief(self._vault, budget)

    def journal(self, query: str | None = None, *, of: str | None = None, limit: int = 5) -> "Journal":
        """The caller's last entries, or the last that hold `query` literally. A person may read anyone's."""
        from ...brain.routing.journal import latest
        from ...schemas.routing import Journal

        vault, agent = self._vault, of or self.agent
        if not 1 <= limit <= MOST_JOURNAL_ENTRIES:
            raise BadInput(f"The limit must be from 1 to {MOST_JOURNAL_ENTRIES}. Search for what you need.")
        if agent and not vault.layout.readable_by(self.agent, vault.layout.agent_page(agent, "Journal/any")):
            raise BadInput(
                f"{self.agent} cannot read the journal of {agent}. Search the shared stream instead."
            )
        everyone = [name for name in vault.store.children(vault.layout.agents) if "." not in name]
        return Journal(agent=agent, entries=latest(vault, [agent] if agent else everyone, limit, query))

    def review(self, question: str | None = None, choice: int | None = None) -> "Review":
        """The open questions. With a question's id and a choice from 1, tick that box for the next pass."""
        from ...brain.routing import ticking
        from ...brain.vault.changes.draft import Draft

        if (question is None) != (choice is None):
            raise BadInput("To answer, give both the question's id and the number of a choice.")
        if question is not None and choice is not None:
            ticking.tick(draft := Draft(self._vault), question, choice)
            if draft.commit(author=self._author, reason="Answer a question in Review").status != "done":
                raise Conflict("The question changed while it was being answered. Look at it again.")
        return ticking.listing(self._vault)
