"""A dry run: what a night would do with the inbox, with nothing written to the vault."""

from ...schemas.routing import NightOptions, Routed
from ..routing import batches, planning
from ..routing.planners.parse_plan import Answer
from ..search import open_index
from ..vault import Vault
from . import steps


def rehearse(vault: Vault, options: NightOptions, answer: Answer | None) -> Routed:
    """Each batch is planned against the vault as it is, so a later one does not see an earlier one's notes."""
    routed, listed = Routed(report=None, captures=[]), sorted(batches.list_inbox(vault))
    if listed:
        open_index(vault).refresh()
    for batch in steps.divide(vault, listed, options, answer):
        if why := routed.failure or routed.notice:
            settled = planning.leave_waiting(vault, batch, why)
        elif answer:
            settled = planning.check_answer(vault, batch, answer, ())
        else:
            asked = sum(result.outcome == "review" for result in routed.captures)
            batch.sections = []
            settled = planning.plan_batch(vault, batch, asked)
            routed.failure, routed.notice = settled.failure, settled.notice
        names = {item.id for item in listed}
        routed.captures += [filing.result for filing in settled.filings if filing.result.id in names]
        routed.tokens += settled.tokens
    return routed
