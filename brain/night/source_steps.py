"""The steps of a packet that holds a part of a source. They have the names and results of those for captures."""

from ...schemas.concepts import Claims, SourcePart
from ...schemas.routing import Checked, Halves, PacketRef, PacketResult, Prepared, Stop
from ..markdown import stem
from ..models import llm
from ..routing.concepts import claims, parts
from ..routing.concepts.packet import source_packet
from ..routing.planners.meaning import read_verdicts
from ..routing.records import Batch, Done, night_path, work_path
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.records import keep_first, load_record
from .requests import answer_to, batch_at, discard_answers, keep_request
from .steps import record


def prepare(vault: Vault, ref: PacketRef) -> Prepared:
    """Write the request for this part, unless one before it is unread."""
    batch, part = _batch(vault, ref)
    first_round = _stored(vault, ref.model_copy(update={"repair": False}), "settled") if ref.repair else None
    if (model := llm.choose(vault, batch.planner)) is None or not (first_round or parts.is_next(vault, part)):
        return Prepared()
    prompt = source_packet(vault, part, model.packet_tokens, first_round.refused if first_round else ())
    request = keep_request(vault, ref, "plan", prompt)
    return Prepared(captures=1, tokens=estimate_tokens(request.system + request.content))


def check(vault: Vault, ref: PacketRef) -> Checked:
    batch, part = _batch(vault, ref)
    if (checked := _stored(vault, ref, "checked")) is None:
        answer = answer_to(vault, ref, "plan")
        if (checked := claims.check_claims(vault, part, answer.value) if answer else batch.claims) is None:
            return Checked()
        checked = keep_first(vault, work_path(ref.night, f"checked-{ref.name}"), checked)
    count = len(checked.accepted) if _needs_reading(vault, batch, checked) else 0
    if count:
        keep_request(vault, ref, "meaning", claims.meaning_prompt("1", checked))
    return Checked(accepted=len(checked.accepted), refused=len(checked.refused), to_judge=count)


def settle(vault: Vault, ref: PacketRef) -> Checked:
    if (checked := _stored(vault, ref, "checked")) and _needs_reading(vault, batch_at(vault, ref), checked):
        answer = answer_to(vault, ref, "meaning")
        checked = answer and claims.with_verdicts(checked, read_verdicts(answer.value))
    if checked is None:
        return Checked()
    settled = keep_first(vault, work_path(ref.night, f"settled-{ref.name}"), checked)
    return Checked(accepted=len(settled.accepted), refused=len(settled.refused))


def file(vault: Vault, ref: PacketRef) -> PacketResult:
    """Write the claims. The part counts as read once any is filed, or nothing is left to mend."""
    (batch, part), waiting = _batch(vault, ref), PacketResult(outcomes={"waiting": 1})
    if (settled := _stored(vault, ref, "settled")) is None:
        return waiting
    to_repair = bool(settled.refused and batch.planner and not ref.repair)
    if load_record(vault, night_path(ref.night, f"done-1-{ref.name}"), Done) is None:
        if (written := claims.file_claims(vault, part, settled.accepted)) is None:
            return waiting
        if settled.accepted or not settled.refused or ref.repair:
            parts.mark_read(vault, part)
        made, filed = written
        done = Done(created=made, updated=list(dict.fromkeys(filed)), events=["claim"] * len(filed))
        done.refused = [] if to_repair else [item.reason for item in settled.refused]
        record(vault, ref.night, f"1-{ref.name}", done)
    discard_answers(vault, ref)
    return PacketResult(
        outcomes={"waiting" if to_repair else "filed": 1},
        accepted=len(settled.accepted),
        refused=len(settled.refused),
        to_repair=int(to_repair),
    )


def halve(vault: Vault, ref: PacketRef) -> Halves:
    """Split the part in two. A repair is not split, because the rest of its part has been filed."""
    batch, part = _batch(vault, ref)
    halves = dict(
        zip(
            (f"{ref.packet}a", f"{ref.packet}b"),
            [] if ref.repair else parts.halves(vault, part),
            strict=False,
        )
    )
    for name, half in halves.items():
        keep_first(vault, work_path(ref.night, f"batch-{name}"), batch.model_copy(update={"source": half}))
    return Halves(packets=list(halves))


def set_aside(vault: Vault, stop: Stop) -> PacketResult:
    """Pass over a few passages that the model cannot take, so that the rest of the source is read."""
    _, part = _batch(vault, stop.ref)
    parts.mark_read(vault, part)
    what = "Some claims from" if stop.ref.repair else "A part of"
    notice = f"{what} {stem(part.path)} could not be worked into the notes. {stop.reason}"
    record(vault, stop.ref.night, f"1-{stop.ref.packet}-3", Done(notice=notice))
    return PacketResult(set_aside=int(stop.crashed))


def leave_waiting(vault: Vault, stop: Stop) -> PacketResult:
    """Leave the part unread."""
    return PacketResult(outcomes={"waiting": 1})


def _batch(vault: Vault, ref: PacketRef) -> tuple[Batch, SourcePart]:
    batch = batch_at(vault, ref)
    assert batch.source is not None
    return batch, batch.source


def _stored(vault: Vault, ref: PacketRef, step: str) -> Claims | None:
    return load_record(vault, work_path(ref.night, f"{step}-{ref.name}"), Claims)


def _needs_reading(vault: Vault, batch: Batch, checked: Claims) -> bool:
    return bool(checked.accepted) and not checked.judged and llm.choose(vault, batch.planner) is not None
