"""Filing, journals and Review."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ...schemas.errors import BadInput, Conflict, NightclerkError
from .base import Verbs

if TYPE_CHECKING:
    from datetime import date

    from ...brain.routing.handing_in import HandedIn, Refiling
    from ...schemas.plan import Plan
    from ...schemas.routing import Journal, NightOptions, Planner, Review, Routed, RoutingBrief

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
        from ...brain.night.dry_run import preview_night, preview_plan
        from ...brain.routing import handing_in
        from ...schemas.routing import NightOptions

        if planner and plan is not None:
            raise BadInput("A plan needs no planner. Give one or the other.")
        vault, options = self._vault, NightOptions(patient=False)
        if plan is None:
            options.planner = planner_for(vault, planner)
            return preview_night(vault, options.planner) if dry_run else self._run(options, None, progress)
        handed = handing_in.receive(vault, plan, self.agent)
        if dry_run:
            return preview_plan(vault, handed)
        return handing_in.hold_for_check(vault, handed, self.agent) or self._run(options, handed, progress)

    def route_brief(self, *, budget: int | None = None) -> "RoutingBrief":
        """What a planner is to answer next: a packet, or a check of meaning. `budget` bounds a packet's captures."""
        from ...brain.routing.handing_in import next_brief

        if budget is not None and budget < 1:
            raise BadInput(f"The budget must be at least 1 token, not {budget}.")
        return next_brief(self._vault, budget, self.agent)

    def refile(
        self,
        *,
        project: str | None = None,
        since: "date | str | None" = None,
        apply: bool = False,
        plan: "Plan | dict[str, Any] | str | None" = None,
        progress: Callable[[str], None] | None = None,
    ) -> "Routed":
        """Have a model go over what was filed without one. Its `changes` are made only with `apply`.

        Applying makes exactly the changes that were last shown, as one change. `plan` answers `refile_brief`.
        """
        from ...brain.models import llm
        from ...brain.night.finish import after_refiling
        from ...brain.routing import handing_in, refiling
        from ...schemas.routing import RefileOptions, Routed

        vault, scope = self._vault, _refiling(project, since)
        if not refiling.begin(vault, *scope) and apply:
            raise Conflict(
                "The changes that were shown are for other captures, or a page has changed since. "
                "Run `nightclerk refile` to see them afresh."
            )
        options = RefileOptions(project=scope.project, since=scope.since, patient=False)
        routed, is_shown = Routed(report=None, captures=[]), bool(refiling.staged(vault).results)
        if plan is not None:
            handed = handing_in.receive(vault, plan, self.agent, scope)
            if held := handing_in.hold_for_check(vault, handed, self.agent):
                return held
            routed = self._run(options, handed, progress)
        elif (model := llm.choose(vault)) and not (apply and is_shown):
            options.planner = model.kind
            routed = self._run(options, None, progress)
        elif not is_shown:
            raise BadInput(
                "Refiling needs a model. Choose one with routing.planner, or have your own agent answer "
                "`nightclerk refile --brief`."
            )
        results = refiling.staged(vault).results | {result.id: result for result in routed.captures}
        routed.captures, routed.changes = list(results.values()), refiling.as_diff(vault)
        if apply and not routed.failure:
            routed.change = refiling.apply(vault)
            after_refiling(vault)
        return routed

    def refile_brief(
        self, *, project: str | None = None, since: "date | str | None" = None
    ) -> "RoutingBrief":
        """As `route_brief`, for the next packet that no model has read."""
        from ...brain.routing import handing_in, refiling

        refiling.begin(self._vault, *(scope := _refiling(project, since)))
        return handing_in.next_brief(self._vault, None, self.agent, scope)

    def _run(
        self, options: "NightOptions", handed: "HandedIn | None", progress: Callable[[str], None] | None
    ) -> "Routed":
        from ...brain.night import finish
        from ...brain.routing import handing_in
        from ...schemas.routing import NightSummary, RefileOptions
        from ...workers.runner import run_workflow
        from ...workflows.nightly import Nightly, Refile
        from ...workflows.packet import MODEL_FAILED

        vault = self._vault
        options.plan = handing_in.store(vault, handed) if handed else None
        start = partial(run_workflow, vault, agent=self.agent, progress=progress, exclusive=True)
        try:
            if isinstance(options, RefileOptions):
                ended = start(Refile.run, options, summary="Refile")
            else:
                ended = start(Nightly.run, options, summary="File the inbox")
        except NightclerkError as error:
            failure = getattr(error.__cause__, "cause", None)
            details = getattr(failure, "details", ())
            if getattr(failure, "type", None) != MODEL_FAILED or not details:
                raise
            ended = NightSummary.model_validate(details[0])
        finally:
            if options.plan:
                vault.store.discard(handing_in.path_of(options.plan))
        return finish.routed(vault, ended)

    def journal(self, query: str | None = None, *, of: str | None = None, limit: int = 5) -> "Journal":
        """The caller's last entries, or the last that hold `query` literally. A person may read anyone's."""
        from ...brain.routing.filing.journal import latest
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
        from ...brain.routing.review import ticking
        from ...brain.vault.changes.draft import Draft

        if (question is None) != (choice is None):
            raise BadInput("To answer, give both the question's id and the number of a choice.")
        if question is not None and choice is not None:
            ticking.tick(draft := Draft(self._vault), question, choice)
            if draft.commit(author=self._author, reason="Answer a question in Review").status != "done":
                raise Conflict("The question changed while it was being answered. Look at it again.")
        return ticking.listing(self._vault)


def _refiling(project: str | None, since: "date | str | None") -> "Refiling":
    from ...brain.routing.handing_in import Refiling
    from ...brain.text.dates import day_given

    return Refiling(project, day_given(since))
