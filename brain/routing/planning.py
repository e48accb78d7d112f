"""From a part of the inbox to a checked plan, by whichever planner. Nothing here changes the vault."""

from collections.abc import Collection
from dataclasses import replace

from ...schemas.capture import Capture
from ...schemas.routing import Filed, RoutingBrief
from ..base.ids import short_id
from ..base.progress import beat
from ..models.llm import OverBudget, choose
from ..pages.editor import Outdated
from ..search import open_index
from ..vault import Vault
from ..vault.captures import ledger
from . import batches, review, sources
from .check_plan import LEFT_OUT, Policy, settle
from .filing import still_waiting
from .load_input import filed_capture, load_day, reading_desk
from .planner_input import Day
from .planners.model import Consultation
from .planners.offline import plan_offline
from .planners.parse_plan import Answer
from .planners.prompt import make_brief, plan_schema
from .records import Batch, Filing, Settled


def next_brief(vault: Vault, budget: int | None = None) -> RoutingBrief:
    """For the first part of the inbox, and a new source where there is room."""
    listed = list(batches.list_inbox(vault))
    filed = ledger.look_up(vault.store, (item.id for item in listed))
    listed = [item for item in listed if item.id not in filed]
    parts = batches.divide(listed, None, budget or batches.MODEL_TOKENS)
    captures = _captures(vault, parts[0]) if parts else []
    if captures:
        open_index(vault).refresh()
    day = _day(
        vault,
        captures,
        sources.unread_sources(vault, 1) if len(parts) < 2 and not budget else [],
    )
    text = make_brief(vault, day).whole()
    names = [capture.id for capture in captures]
    return RoutingBrief(
        id=short_id(text),
        text=text,
        plan_schema=plan_schema(),
        captures=names,
        left_out=len(listed) - len(names),
    )


def plan_batch(vault: Vault, batch: Batch, asked: int = 0) -> Settled:
    """`asked` counts tonight's questions that are not yet in Review."""
    captures = _captures(vault, batch)
    if not captures and not batch.sections:
        return Settled()
    day, policy = _day(vault, captures, batch.sections), _policy(vault, asked)
    if (model := choose(vault, batch.planner)) is None:
        return settle(day, plan_offline(day), reading_desk(vault), replace(policy, offline=True))
    talk = Consultation(vault, model, policy)
    proposal = talk.plan(day)
    planned = replace(day, captures=[capture for capture in day.captures if capture.id not in talk.unplanned])
    settled = settle(planned, proposal, reading_desk(vault), replace(policy, waits=lambda *_: False))
    settled.tokens = talk.tokens
    if talk.stop:
        settled.filings += _waiting(
            [capture.id for capture in captures if capture.id in talk.unplanned], str(talk.stop)
        )
        settled.notice, settled.failure = (
            (str(talk.stop), None) if isinstance(talk.stop, OverBudget) else (None, str(talk.stop))
        )
    return settled


def check_answer(vault: Vault, batch: Batch, answer: Answer, refused_before: Collection[str]) -> Settled:
    """A capture waits the first time that its changes are refused: that is the repair round."""
    named = {entry.id for entry in answer.plan.captures}
    captures = _captures(vault, batch)
    day = _day(vault, [capture for capture in captures if capture.id in named], batch.sections)
    policy = replace(
        _policy(vault, 0),
        waits=lambda name, refusal: isinstance(refusal, Outdated) or name not in refused_before,
    )
    settled = settle(day, answer.plan, reading_desk(vault), policy)
    for capture in (capture for capture in captures if capture.id not in named):
        settled.filings += _waiting([capture.id], answer.malformed.get(capture.id, LEFT_OUT))
    return settled


def leave_waiting(vault: Vault, batch: Batch, reason: str) -> Settled:
    return Settled(filings=_waiting([capture.id for capture in _captures(vault, batch)], reason))


def _waiting(names: list[str], reason: str) -> list[Filing]:
    return [Filing(result=Filed(id=name, outcome="waiting", reason=reason)) for name in names]


def _captures(vault: Vault, batch: Batch) -> list[Capture]:
    found = {item.capture.id: item.capture for item in still_waiting(vault, batch.files)}
    filed = ledger.look_up(vault.store, found)
    return [capture for name, capture in found.items() if name not in filed]


def _day(vault: Vault, captures: list[Capture], new_sources: list[str]) -> Day:
    items, links = sources.sections_of(vault, new_sources)
    return load_day(vault, [*captures, *items], links, beat)


def _policy(vault: Vault, asked: int) -> Policy:
    settings = vault.settings.routing
    return Policy(
        threshold=settings.threshold,
        questions=max(0, settings.questions_per_night - review.asked_today(vault) - asked),
        look_up=lambda name: filed_capture(vault, name),
        may_edit=lambda _: settings.edit_personal_notes,
    )
