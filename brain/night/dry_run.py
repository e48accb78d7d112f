"""A dry run: what a night would do with the inbox, with nothing written to the vault."""

from ...schemas import plan
from ...schemas.errors import BadInput
from ...schemas.routing import Planner, Routed
from ..models import llm
from ..routing import batches
from ..routing.handing_in import HandedIn
from ..routing.planners.meaning import claims, meaning_prompt, with_verdicts
from ..routing.planners.parse_plan import read_plan
from ..routing.planning import Planning, waiting
from ..routing.records import Proposal, Settled
from ..search import open_index
from ..vault import Vault
from . import steps


def preview_night(vault: Vault, planner: Planner) -> Routed:
    """Plan each packet once, against the vault as it is: none sees another's notes, or is repaired."""
    routed, model = Routed(report=None, captures=[]), llm.choose(vault, planner)
    if listed := sorted(batches.list_inbox(vault, for_model=model is not None)):
        open_index(vault).refresh()
    for batch in steps.divide(vault, listed, planner):
        work, asked = Planning(vault, batch), sum(result.outcome == "review" for result in routed.captures)
        if model is None:
            _add(routed, work.settle_offline(asked=asked))
        elif not (routed.failure or routed.notice):
            try:
                _add(routed, work.settle(_consult(model, work, routed), asked=asked))
            except llm.OverBudget as error:
                routed.notice = str(error)
            except (llm.ModelError, BadInput) as error:
                routed.failure = str(error)
        if why := routed.failure or routed.notice:
            routed.captures += waiting([capture.id for capture in work.captures], why)
    return routed


def preview_plan(vault: Vault, handed: HandedIn) -> Routed:
    """What a plan that was handed in would do. Only the checks of code are made."""
    open_index(vault).refresh()
    routed, work = Routed(report=None, captures=[]), Planning(vault, handed.batch)
    if checked := handed.batch.claims:
        routed.concepts = list(dict.fromkeys(placed.path for placed in checked.accepted))
        routed.refused = [item.reason for item in checked.refused]
    else:
        _add(routed, work.settle(work.check(handed.proposal)))
    routed.captures += waiting(
        [item.id for item in batches.list_inbox(vault) if item.path not in handed.batch.files]
    )
    return routed


def _consult(model: llm.Model, work: Planning, routed: Routed) -> Proposal:
    prompt, look_up = work.prompt("1", model.packet_tokens), work.applier().look_up
    reply = model.ask_json(plan.Plan, purpose="plan", system=prompt.system, content=prompt.content)
    routed.tokens += reply.tokens
    if not claims(checked := work.check(read_plan(reply.value)), look_up):
        return checked
    prompt = meaning_prompt("1", checked, look_up)
    verdicts = model.ask(plan.Verdicts, purpose="meaning", system=prompt.system, content=prompt.content)
    routed.tokens += verdicts.tokens
    return with_verdicts(checked, verdicts.value, look_up)


def _add(routed: Routed, settled: Settled) -> None:
    routed.captures += [filing.result for filing in settled.filings]
    routed.refused += [reason for item in settled.refused for reason in item.reasons]
