"""The user's own agent as the model: it fetches a packet, and hands in its answer."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from pydantic import BaseModel

from ...schemas import plan
from ...schemas.concepts import SourcePlan
from ...schemas.errors import BadInput, NotFound
from ...schemas.routing import Routed, RoutingBrief
from ..base.ids import short_id
from ..models import llm
from ..search import open_index
from ..vault import Vault
from ..vault.captures import ledger
from ..vault.home import is_home
from ..vault.records import load_record
from . import backlog, batches, refiling
from .batches import Listed
from .concepts import claims as source_claims
from .concepts.packet import source_packet, text_tokens
from .concepts.parts import find_part, owed_parts, part_id
from .planners.meaning import claims, meaning_prompt, read_verdicts, with_verdicts
from .planners.packet import PACKET_TOKENS, Prompt, room_for_captures
from .planners.parse_plan import as_json, read_plan
from .planning import Planning, waiting
from .records import ANSWERS, Batch, Proposal

_UNJUDGED = "The meaning of the plan's lines is yet to be checked."


class Refiling(NamedTuple):
    project: str | None = None
    since: date | None = None


class HandedIn(BaseModel):
    """A plan, and the captures that it answers."""

    batch: Batch
    proposal: Proposal

    @property
    def key(self) -> str:
        return short_id(self.model_dump_json())


def next_brief(
    vault: Vault, budget: int | None = None, agent: str | None = None, refile: Refiling | None = None
) -> RoutingBrief:
    """The first there is of: a check of meaning, a packet, a part of a source, and backfilled conversations."""
    listed = _listed(vault, refile)
    if held := _held(vault, agent, refile):
        work = Planning(vault, held.batch)
        if held.batch.claims:
            prompt = Prompt(*source_claims.meaning_prompt(held.key, held.batch.claims))
        else:
            prompt = meaning_prompt(held.key, held.proposal, work.applier().look_up)
        return _brief(held.key, plan.Verdicts, prompt, work, listed)
    if not (listed or refile) and (
        part := next(owed_parts(vault, budget or text_tokens(PACKET_TOKENS)), None)
    ):
        prompt = Prompt(*source_packet(vault, part, PACKET_TOKENS))
        return _brief(part_id(part), SourcePlan, prompt, Planning(vault, Batch(source=part)), listed)
    if not (listed or refile) and is_home(vault):
        backlog.draw_for_model(vault, budget or room_for_captures(PACKET_TOKENS))
        listed = _listed(vault, refile)
    first = next(iter(batches.packets(listed, budget or room_for_captures(PACKET_TOKENS))), [])
    if first:
        open_index(vault).refresh(vectors=any(item.conversation is None for item in first))
    work, name = Planning(vault, batch_of(first, refile is not None)), _name(first, listed, budget)
    return _brief(name, plan.Plan, work.prompt(name, agent=agent), work, listed)


def receive(
    vault: Vault,
    given: BaseModel | dict[str, Any] | str,
    agent: str | None = None,
    refile: Refiling | None = None,
) -> HandedIn:
    """Read a plan, or the verdicts on the plan that is held."""
    value = as_json(given)
    if isinstance(value, dict) and "verdicts" in value:
        verdicts, held = read_verdicts(value), _held(vault, agent, refile)
        if held is None or verdicts.check not in ("", held.key):
            raise BadInput("No plan waits for these verdicts. `--brief` gives what is to be answered now.")
        if held.batch.claims:
            held.batch.claims = source_claims.with_verdicts(held.batch.claims, verdicts)
            return held
        judged = with_verdicts(held.proposal, verdicts, Planning(vault, held.batch).applier().look_up)
        return HandedIn(batch=held.batch, proposal=judged)
    if isinstance(value, dict) and "concepts" in value and not refile:
        part = find_part(vault, value.get("source"))
        batch = Batch(source=part, claims=source_claims.check_claims(vault, part, value))
        return HandedIn(batch=batch, proposal=Proposal())
    proposal, listed = read_plan(value), _listed(vault, refile)
    shown, named = _packet_named(proposal.packet, listed), proposal.named
    others = sorted(item for item in set(listed) - set(shown) if item.id in named)
    return HandedIn(batch=batch_of([*shown, *others], refile is not None), proposal=proposal)


def hold_for_check(vault: Vault, handed: HandedIn, agent: str | None) -> Routed | None:
    """With no model of ours to check its meaning, the plan waits, and that check is the next brief.

    A plan that takes one capture at a time is a program's, which cannot be expected to answer a check.
    """
    path, work = _held_path(agent, handed.batch.refiling), Planning(vault, handed.batch)
    if (found := handed.batch.claims) and found.accepted and not found.judged and llm.choose(vault) is None:
        vault.store.put(path, handed.model_dump_json().encode())
        notice = _check_is_next(len(found.accepted), len(found.accepted), "route")
        return Routed(
            report=None, captures=[], refused=[item.reason for item in found.refused], notice=notice
        )
    is_held = not handed.proposal.judged and not all(item.in_entry for item in handed.proposal.changes)
    checked = work.check(handed.proposal) if is_held and llm.choose(vault) is None else None
    if checked is None or not (count := len(claims(checked, work.applier().look_up))):
        vault.store.discard(path)
        return None
    vault.store.put(path, HandedIn(batch=handed.batch, proposal=checked).model_dump_json().encode())
    command = "refile" if handed.batch.refiling else "route"
    return Routed(
        report=None,
        captures=waiting([capture.id for capture in work.captures], _UNJUDGED),
        refused=[reason for item in checked.refused for reason in item.reasons],
        notice=_check_is_next(len(checked.changes), count, command),
    )


def _check_is_next(passed: int, to_check: int, command: str) -> str:
    return (
        f"{passed} changes passed the checks of code. The meaning of {to_check} is to be checked "
        f"before any is made: answer `{command} --brief` once more, best with a reader that has not seen the plan."
    )


def store(vault: Vault, handed: HandedIn) -> str:
    """Leave a plan for a workflow to apply, and return its key."""
    vault.store.create(path_of(handed.key), handed.model_dump_json().encode())
    return handed.key


def load(vault: Vault, key: str) -> HandedIn:
    if (handed := load_record(vault, path_of(key), HandedIn)) is None:
        raise NotFound("The plan is no longer in the store. Hand it in again.")
    return handed


def path_of(key: str) -> str:
    return f"{ANSWERS}/{short_id(key)}.json"


def batch_of(items: Sequence[Listed], is_refiling: bool = False) -> Batch:
    if is_refiling:
        return Batch(refiling=True, filed=[item.id for item in items])
    return Batch(files={item.path: item.hash for item in items})


def list_owed(vault: Vault, refile: Refiling) -> list[Listed]:
    owed = enumerate(refiling.owed(vault, *refile))
    # All of it is history, so none goes before the rest.
    return [batches.list_capture(c._replace(captured=c.occurred), n, for_model=True) for n, c in owed]


def _listed(vault: Vault, refile: Refiling | None) -> list[Listed]:
    if refile:
        return list_owed(vault, refile)
    listed = list(batches.list_inbox(vault, for_model=True))
    filed = ledger.look_up(vault.store, (item.id for item in listed))
    return [item for item in listed if item.id not in filed]


def _name(packet: Sequence[Listed], listed: Sequence[Listed], budget: int | None) -> str:
    """It says how to find the packet again after more has been captured, so a brief need write nothing."""
    newest = max((int(item.captured.timestamp()) for item in listed), default=0)
    return f"{short_id(*(item.id for item in packet))[:6]}-{newest:x}-{budget or 0:x}"


def _packet_named(name: str, listed: Sequence[Listed]) -> list[Listed]:
    """Empty if some of it has been filed since. The plan then answers only the captures that it names."""
    try:
        wanted, newest, budget = (part for part in name.split("-"))
        then = [item for item in listed if int(item.captured.timestamp()) <= int(newest, 16)]
        packets = batches.packets(then, int(budget, 16) or room_for_captures(PACKET_TOKENS))
    except ValueError:
        return []
    return next((packet for packet in packets if short_id(*(item.id for item in packet))[:6] == wanted), [])


def _held(vault: Vault, agent: str | None, refile: Refiling | None) -> HandedIn | None:
    """None once any of its captures has been filed in another way."""
    held = load_record(vault, _held_path(agent, refile is not None), HandedIn)
    size = len(held.batch.filed or held.batch.files) if held else 0
    return held if held and len(Planning(vault, held.batch).captures) == size else None


def _held_path(agent: str | None, is_refiling: bool) -> str:
    return f"{ANSWERS}/held-{short_id(agent or '', str(is_refiling))}.json"


def _brief(
    name: str, answer: type[BaseModel], prompt: Prompt, work: Planning, listed: Sequence[Listed]
) -> RoutingBrief:
    names = [capture.id for capture in work.captures]
    return RoutingBrief(
        id=name,
        text=llm.as_one_text(answer, prompt.system, prompt.content),
        plan_schema=llm.schema_of(answer),
        captures=names,
        left_out=len(listed) - len(names),
        source=work.batch.source.path if work.batch.source else None,
    )
