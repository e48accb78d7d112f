"""What a packet asks of the model, and its answers. Both are stored, so that no answer is paid for twice."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from ...schemas import plan
from ...schemas.concepts import SourcePlan
from ...schemas.errors import BadInput
from ...schemas.routing import Asked, Asking, PacketRef
from ..base.ids import short_id
from ..models import llm
from ..routing.concepts.claims import concepts_in
from ..routing.planners.meaning import read_verdicts
from ..routing.planners.parse_plan import read_plan
from ..routing.records import ANSWERS, Batch, Done, work_path
from ..vault import Vault
from ..vault.records import keep_first, load_record
from .steps import record

_AGAIN = "Your last answer could not be read. Answer with one JSON object in the schema."


class _Request(BaseModel):
    system: str
    content: str

    @property
    def answer_path(self) -> str:
        """Where its answer is kept. It goes by content, so a later night finds what a terminated one paid for."""
        return f"{ANSWERS}/{short_id(self.system, self.content)}.json"


class _Answer(BaseModel):
    value: Any


def ask(vault: Vault, asking: Asking) -> Asked:
    """Ask the model, unless its answer is stored. Raises a `ModelError` if it is down or badly set up."""
    ref, step = asking.ref, f"{asking.ref.name}-{asking.about}{'-again' * asking.again}"
    request = _request(vault, ref, asking.about)
    if stored := load_record(vault, work_path(ref.night, f"asked-{step}"), Asked):
        return stored
    model = llm.choose(vault, (batch := batch_at(vault, ref)).planner)
    if request is None or model is None or vault.store.stat(request.answer_path):
        return Asked()
    kind, read = _expected(batch, asking.about)
    content, asked = f"{request.content}\n\n{_AGAIN}" if asking.again else request.content, Asked()
    try:
        reply = model.ask_json(kind, purpose=asking.about, system=request.system, content=content)
        asked.tokens = reply.tokens
        read(reply.value)
        keep_first(vault, request.answer_path, _Answer(value=reply.value))
    except llm.OverBudget as error:
        asked = Asked(outcome="over_budget", tokens=error.tokens, reason=str(error))
    except (llm.TooLarge, llm.Refused, llm.SchemaFailed) as error:
        asked = Asked(outcome="halve", tokens=error.tokens, reason=str(error))
    except llm.Malformed as error:
        asked = Asked(outcome="unreadable", tokens=error.tokens, reason=str(error))
    except BadInput:
        asked.outcome, asked.reason = "unreadable", f"The answer of {model.name} does not fit the schema."
    asked = keep_first(vault, work_path(ref.night, f"asked-{step}"), asked)
    record(vault, ref.night, f"1-{step}", Done(tokens=asked.tokens))
    return asked


def batch_at(vault: Vault, ref: PacketRef) -> Batch:
    return load_record(vault, work_path(ref.night, f"batch-{ref.packet}"), Batch) or Batch(planner="offline")


def keep_request(vault: Vault, ref: PacketRef, about: str, prompt: tuple[str, str]) -> _Request:
    request = _Request(system=prompt[0], content=prompt[1])
    return keep_first(vault, work_path(ref.night, f"ask-{ref.name}-{about}"), request)


def answer_to(vault: Vault, ref: PacketRef, about: str) -> _Answer | None:
    request = _request(vault, ref, about)
    return request and load_record(vault, request.answer_path, _Answer)


def discard_answers(vault: Vault, ref: PacketRef) -> None:
    for request in filter(None, (_request(vault, ref, about) for about in ("plan", "meaning"))):
        vault.store.discard(request.answer_path)


def _request(vault: Vault, ref: PacketRef, about: str) -> _Request | None:
    return load_record(vault, work_path(ref.night, f"ask-{ref.name}-{about}"), _Request)


def _expected(batch: Batch, about: str) -> tuple[type[BaseModel], Callable[[Any], object]]:
    """The answer's type, and a reader that raises `BadInput` if nothing in it can be used."""
    if about == "meaning":
        return plan.Verdicts, read_verdicts
    return (SourcePlan, concepts_in) if batch.source else (plan.Plan, read_plan)
