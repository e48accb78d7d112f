"""The steps of a night before its first packet. Each can be repeated, however late."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ...schemas.errors import BadInput, Unavailable
from ...schemas.routing import Counts, Intake, NightOptions, Planner, RefileIntake, Snapshot
from ..admin.former_rules import keep_ticked
from ..admin.upgrade import upgrade, upgrade_notice
from ..base.progress import beat
from ..base.telemetry import link_to
from ..mending.requests import apply_ticked
from ..models import llm
from ..pages import generated
from ..projections.sweep import sweep
from ..routing import batches, handing_in, refiling
from ..routing.batches import Listed
from ..routing.concepts.packet import text_tokens
from ..routing.concepts.parts import owed_parts, unread_sources
from ..routing.filing import ticked_tasks
from ..routing.filing.commit import commit_edit, still_waiting
from ..routing.handing_in import Refiling, batch_of
from ..routing.planners.packet import room_for_captures
from ..routing.planning import waiting
from ..routing.records import Batch, Done, Night, night_path, work_path
from ..routing.review import answers
from ..search import open_index
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.captures.inbox import Waiting
from ..vault.captures.leaving import copy_to_stream
from ..vault.captures.reconcile import reconcile
from ..vault.changes import log
from ..vault.changes.commit import recover
from ..vault.records import keep_first, load_record
from .backfill_steps import take_up

_STREAMED_AT_ONCE = 2500
_STREAMED_TOKENS = 5_000_000
_SOURCE_PARTS = 10
_SMALLEST_PACKET = 6000


def begin(vault: Vault, night: str, workflow_id: str, run_id: str) -> Counts:
    """Finish what a crash left, and take in what people did by hand since the last night."""
    recover(vault)
    notice = upgrade_notice(vault) if upgrade(vault) else None
    keep_ticked(vault)
    started = Night(
        id=night, workflow_id=workflow_id, run_id=run_id, started=vault.now(), log_from=log.length(vault)
    )
    keep_first(vault, night_path(night, "night"), started)
    reconcile(vault)
    generated.rescue_all(vault)
    return record(
        vault, night, "0-begin", Done(events=["close_task"] * ticked_tasks.close_ticked(vault), notice=notice)
    )


def catch_up_index(vault: Vault) -> Counts:
    """Index what has changed. Vectors are made only if captures wait, whose planning needs them."""
    report = open_index(vault).refresh(vectors=bool(inbox.entries(vault)))
    return Counts(counts={"changed": report.changed, "embedded": report.embedded})


def apply_answers(vault: Vault, night: str) -> Counts:
    swept = sweep(vault)
    done = answers.apply_answers(vault)
    done.events += swept
    record(vault, night, "0-mends", apply_ticked(vault))
    return record(vault, night, "0-review", done)


def record(vault: Vault, night: str, step: str, done: Done) -> Counts:
    """Keep what a step did for the report, which reads the steps in the order of their names."""
    if done != Done():
        done = keep_first(vault, night_path(night, f"done-{step}"), done)
    return Counts(counts=Counter(done.events))


def snapshot(vault: Vault, intake: Intake) -> Snapshot:
    """Put the inbox's words in the stream, and store its packets. Later captures wait for the next night."""
    if stored := load_record(vault, work_path(intake.night, "snapshot"), Snapshot):
        return stored
    planner = planner_of(vault, intake.options)
    take_up(vault, planner)
    listed = sorted(batches.list_inbox(vault, for_model=planner not in (None, "offline")))
    part, tokens = list[Listed](), 0
    for item in listed:
        part.append(item)
        tokens += item.tokens
        if len(part) >= _STREAMED_AT_ONCE or tokens > _STREAMED_TOKENS or item is listed[-1]:
            _copy_to_stream(vault, still_waiting(vault, {each.path: each.hash for each in part}))
            part, tokens = [], 0
            beat()
    return _store_packets(vault, intake.night, intake.options, listed, is_refiling=False)


def snapshot_filed(vault: Vault, intake: RefileIntake) -> Snapshot:
    """Store the packets of what was filed without a model."""
    if stored := load_record(vault, work_path(intake.night, "snapshot"), Snapshot):
        return stored
    scope = Refiling(intake.options.project, intake.options.since)
    refiling.begin(vault, *scope)
    listed = [] if intake.options.plan else handing_in.list_owed(vault, scope)
    return _store_packets(vault, intake.night, intake.options, listed, is_refiling=True)


def planner_of(vault: Vault, options: NightOptions) -> Planner | None:
    return None if options.plan else llm.planner_for(vault, options.planner)


def divide(
    vault: Vault, listed: Sequence[Listed], planner: Planner, *, is_refiling: bool = False
) -> list[Batch]:
    if (model := llm.choose(vault, planner)) is None:
        parts = batches.in_time_order(listed)
    elif model.packet_tokens < _SMALLEST_PACKET:
        raise BadInput(
            f"A context of {model.context_tokens:,} tokens is too small to plan in. Give the model at least "
            f"{2 * _SMALLEST_PACKET:,}, and say so in claude.context_tokens."
        )
    else:
        parts = batches.packets(listed, room_for_captures(model.packet_tokens))
    return [batch_of(part, is_refiling).model_copy(update={"planner": planner}) for part in parts]


def _store_packets(
    vault: Vault, night: str, options: NightOptions, listed: Sequence[Listed], *, is_refiling: bool
) -> Snapshot:
    if planner := planner_of(vault, options):
        parts = divide(vault, listed, planner, is_refiling=is_refiling)
        parts += [] if is_refiling else _source_batches(vault, planner)
    else:
        handed = handing_in.load(vault, options.plan or "")
        keep_first(vault, work_path(night, "handed-in"), handed.proposal)
        left = [item.id for item in listed if item.path not in handed.batch.files]
        record(vault, night, "1-left", Done(captures=waiting(left)))
        parts = [handed.batch]
    for number, batch in enumerate(parts):
        vault.store.put(work_path(night, f"batch-{number:05}"), batch.model_dump_json().encode())
    found = Snapshot(captures=len(listed), packets=len(parts), planner=planner)
    return keep_first(vault, work_path(night, "snapshot"), found)


def _source_batches(vault: Vault, planner: Planner) -> list[Batch]:
    """They follow the captures, which so get the budget first."""
    model = llm.choose(vault, planner)
    owed = owed_parts(vault, text_tokens(model.packet_tokens)) if model else ()
    return [Batch(planner=planner, source=part) for part in islice(owed, _SOURCE_PARTS)]


def note_unread_sources(vault: Vault, night: str) -> None:
    """Record for the report how many sources wait to be read, if the night had a model."""
    found = load_record(vault, work_path(night, "snapshot"), Snapshot)
    if found and found.planner not in (None, "offline") and next(owed_parts(vault, _SMALLEST_PACKET), None):
        notice = f"Sources that wait to be read, in whole or in part: {len(unread_sources(vault)):,}."
        record(vault, night, "1-sources", Done(notice=notice))


def _copy_to_stream(vault: Vault, waiting: list[Waiting]) -> None:
    link_to("file captures", (item.capture.trace for item in waiting))
    if not commit_edit(vault, "Copy the inbox to the stream", lambda draft: copy_to_stream(draft, waiting)):
        raise Unavailable(
            "A page of the stream kept changing while it was being added to. Run `nightclerk route` again."
        )
