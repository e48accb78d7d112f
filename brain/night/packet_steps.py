"""The steps of one packet of captures. Each stores its result for the next, and can be repeated, however late."""

from collections import Counter

from ...schemas import plan
from ...schemas.routing import Checked, Filed, Halves, PacketRef, PacketResult, Prepared, Stop
from ..base.ids import short_id
from ..models import llm
from ..pages.editor import PageEditor
from ..routing import refiling
from ..routing.checks.evidence import is_talk
from ..routing.filing.commit import commit_edit, editor_on, file_batch, still_waiting
from ..routing.filing.journal import write_journals
from ..routing.planners.meaning import claims, meaning_prompt, read_verdicts, with_verdicts
from ..routing.planners.parse_plan import read_plan
from ..routing.planning import Planning, remember_refusals, waiting
from ..routing.records import Batch, Done, Proposal, Proposed, Settled, night_path, work_path
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.captures import leaving
from ..vault.changes.draft import Draft
from ..vault.records import keep_first, load_record
from .requests import answer_to, batch_at, discard_answers, keep_request
from .steps import record

_FORGOTTEN = "Its packet was cleared while it was being planned."


def prepare(vault: Vault, ref: PacketRef) -> Prepared:
    """Write the packet, from the notes as they are now."""
    work = _planning(vault, ref)
    if not work.captures or (model := llm.choose(vault, work.batch.planner)) is None:
        return Prepared()
    name = short_id(*(capture.id for capture in work.captures))[:6]
    request = keep_request(vault, ref, "plan", work.prompt(name, model.packet_tokens))
    return Prepared(captures=len(work.captures), tokens=estimate_tokens(request.system + request.content))


def check(vault: Vault, ref: PacketRef) -> Checked:
    """Make every check that code can, and write the request for the check of meaning."""
    work, path = _planning(vault, ref), work_path(ref.night, f"checked-{ref.name}")
    if (checked := load_record(vault, path, Proposal)) is None:
        if work.batch.planner is None:
            proposal = load_record(vault, work_path(ref.night, "handed-in"), Proposal)
        else:
            proposal = read_plan(answer.value) if (answer := answer_to(vault, ref, "plan")) else None
        if proposal is None:
            return Checked()
        checked = keep_first(vault, path, work.check(proposal))
    look_up = work.applier().look_up
    count = len(claims(checked, look_up)) if llm.choose(vault, work.batch.planner) else 0
    if count:
        keep_request(vault, ref, "meaning", meaning_prompt("1", checked, look_up))
    return Checked(accepted=len(checked.changes), refused=len(checked.refused), to_judge=count)


def settle(vault: Vault, ref: PacketRef) -> Checked:
    """Weigh the verdicts, and decide what becomes of each capture. The first stored decision wins."""
    work, path = _planning(vault, ref), work_path(ref.night, f"settled-{ref.name}")
    if (settled := load_record(vault, path, Settled)) is None:
        if work.batch.planner == "offline":
            settled = work.settle_offline()
        elif (proposal := _judged(vault, ref, work)) is None:
            return Checked()
        else:
            settled = work.settle(proposal)
        settled = keep_first(vault, path, settled)
    return Checked(accepted=len(settled.accepted), refused=len(settled.refused))


def file(vault: Vault, ref: PacketRef) -> PacketResult:
    """Commit the settled plan. A capture leaves the inbox in that change, so a repeat finds nothing to do."""
    settled = load_record(vault, work_path(ref.night, f"settled-{ref.name}"), Settled)
    if settled is None:
        return leave_waiting(vault, Stop(ref=ref, reason=_FORGOTTEN))
    work = _planning(vault, ref)
    repairs = sum(filing.result.outcome == "waiting" for filing in settled.filings)
    if (done := load_record(vault, night_path(ref.night, f"done-1-{ref.name}"), Done)) is None:
        done = _stage(work, settled) if work.batch.refiling else _commit(work, settled)
        if work.batch.planner != "offline":
            remember_refusals(vault, settled.filings, settled.refused)
        if not (repairs and work.batch.planner and not ref.repair):
            done.refused = [reason for item in settled.refused for reason in item.reasons]
        record(vault, ref.night, f"1-{ref.name}", done)
    discard_answers(vault, ref)
    outcomes = Counter(result.outcome for result in done.captures)
    return PacketResult(
        outcomes=dict(outcomes),
        accepted=len(settled.accepted),
        refused=len(settled.refused),
        to_repair=repairs,
    )


def halve(vault: Vault, ref: PacketRef) -> Halves:
    """Split the packet in two: between conversations if there are several, and otherwise between captures."""
    work, names = _planning(vault, ref), [f"{ref.packet}a", f"{ref.packet}b"]
    if vault.store.stat(work_path(ref.night, f"batch-{names[1]}")):
        return Halves(packets=names)
    if len(captures := work.captures) < 2:
        return Halves(packets=[])
    seams = [n for n in range(1, len(captures)) if captures[n].conversation != captures[n - 1].conversation]
    middle = min(seams or [len(captures) // 2], key=lambda n: abs(2 * n - len(captures)))
    for name, half in zip(names, (captures[:middle], captures[middle:]), strict=True):
        keep_first(vault, work_path(ref.night, f"batch-{name}"), work.only(half))
    return Halves(packets=names)


def set_aside(vault: Vault, stop: Stop) -> PacketResult:
    """Deal with the one capture that cannot be planned. A person is asked, unless it is an exchange."""
    ref, work = stop.ref, _planning(vault, stop.ref)
    if work.batch.refiling:
        results = [Filed(id=capture.id, outcome="stream", reason=stop.reason) for capture in work.captures]
        refiling.stage(vault, refiling.staged(vault).pages, results)
        done = Done(captures=results)
    elif stop.crashed:
        aside = (
            (item, leaving.set_aside(vault, item, stop.reason))
            for item in still_waiting(vault, work.batch.files)
        )
        done = Done(
            captures=[
                Filed(
                    id=item.capture.id,
                    outcome="review" if page else "waiting",
                    notes=[page] if page else [],
                    reason=stop.reason,
                )
                for item, page in aside
            ]
        )
    else:
        questions = [
            plan.Ask(
                do="ask", question=stop.reason, options=(), sources=(plan.Source(id=capture.id, quote=""),)
            )
            for capture in work.captures
            if not is_talk(capture)
        ]
        proposal = Proposal(changes=[Proposed(field="changes[0]", change=change) for change in questions])
        done = _commit(work, work.settle(proposal) if questions else work.settle_offline(), by_model=False)
        done.notice = f"The model could not plan a capture. {stop.reason}"
    record(vault, ref.night, f"1-{ref.packet}-3", done)
    outcomes = dict(Counter(result.outcome for result in done.captures))
    return PacketResult(outcomes=outcomes, set_aside=int(stop.crashed))


def leave_waiting(vault: Vault, stop: Stop) -> PacketResult:
    """Say why the captures of this packet stay where they are."""
    names = [capture.id for capture in _planning(vault, stop.ref).captures]
    record(vault, stop.ref.night, f"1-{stop.ref.packet}-4", Done(captures=waiting(names, stop.reason)))
    return PacketResult(outcomes={"waiting": len(names)} if names else {})


def leave_the_rest(vault: Vault, stop: Stop) -> PacketResult:
    """Say why this packet and all after it wait. Unless the night has failed, that is also its notice."""
    names, number = list[str](), int(stop.ref.packet)
    while batch := load_record(vault, work_path(stop.ref.night, f"batch-{number:05}"), Batch):
        names += [capture.id for capture in Planning(vault, batch).captures]
        number += 1
    done = Done(captures=waiting(names, stop.reason), notice=None if stop.crashed else stop.reason)
    record(vault, stop.ref.night, "1-rest", done)
    return PacketResult(outcomes={"waiting": len(names)})


def _commit(work: Planning, settled: Settled, *, by_model: bool = True) -> Done:
    vault, captures = work.vault, {capture.id: capture for capture in work.captures}

    def add_to_journals(draft: Draft) -> PageEditor:
        write_journals(editor := editor_on(draft), captures, settled)
        return editor

    commit_edit(vault, "Add the runs to the journals", add_to_journals)
    by_model = by_model and work.batch.planner != "offline"
    is_joint = any(len(unit.captures) != 1 for unit in settled.accepted) or any(map(is_talk, work.captures))
    done = file_batch(vault, work.batch.files, settled, whole=by_model and is_joint)
    if by_model:
        refiling.mark_read(vault, (result.id for result in done.captures if result.outcome != "waiting"))
    return done


def _stage(work: Planning, settled: Settled) -> Done:
    results = [filing.result for filing in settled.filings]
    if work.captures or not results:
        applier = work.applier()
        applier.new_notes = {note.path: note for note in settled.notes}
        for unit in settled.accepted:
            applier.attempt(unit.changes)
        refiling.stage(work.vault, applier.editor.written, results)
    return Done(captures=results)


def _judged(vault: Vault, ref: PacketRef, work: Planning) -> Proposal | None:
    """None if `forget` has cleared a record that it needs."""
    proposal = load_record(vault, work_path(ref.night, f"checked-{ref.name}"), Proposal)
    look_up = work.applier().look_up
    if proposal is None or not (llm.choose(vault, work.batch.planner) and claims(proposal, look_up)):
        return proposal
    answer = answer_to(vault, ref, "meaning")
    return answer and with_verdicts(proposal, read_verdicts(answer.value), look_up)


def _planning(vault: Vault, ref: PacketRef) -> Planning:
    return Planning(vault, batch_at(vault, ref))
