"""The steps of a night, up to its last commit of captures. Each can be repeated, however late."""

from collections.abc import Sequence

from ...schemas.errors import NotFound, Unavailable
from ...schemas.routing import NightOptions, Snapshot
from ..base.ids import short_id
from ..base.progress import beat
from ..base.telemetry import link_to
from ..models.llm import planner_for
from ..pages import generated
from ..pages.editor import Desk
from ..projections.sweep import sweep
from ..routing import batches, planning, review, sources, worklist
from ..routing.check_plan import LEFT_OUT
from ..routing.filing import commit_edit, desk_on, file_batch, still_waiting
from ..routing.journal import write_journals
from ..routing.planners.parse_plan import Answer
from ..routing.records import Batch, Night, Settled, night_path
from ..search import open_index
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.captures.inbox import Waiting
from ..vault.captures.leaving import copy_to_stream
from ..vault.captures.reconcile import reconcile
from ..vault.changes import log
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft
from ..vault.layout import internal
from ..vault.records import keep_first, load_record, load_table, save_table

_REFUSED = internal("routing", "refused.json")
_STREAMED_AT_ONCE = 2500
_STREAMED_TOKENS = 5_000_000
_SOURCES_A_NIGHT = 5


def begin(vault: Vault, night: str, workflow_id: str, run_id: str) -> None:
    """Finish what a crash left, and take in what people did by hand since the last night."""
    recover(vault)
    started = Night(
        id=night, workflow_id=workflow_id, run_id=run_id, started=vault.now(), log_from=log.length(vault)
    )
    keep_first(vault, night_path(night, "night"), started)
    reconcile(vault)
    generated.rescue_all(vault)
    closed = worklist.close_ticked(vault)
    open_index(vault).refresh(vectors=bool(inbox.entries(vault)))
    swept = sweep(vault)
    done = review.apply_answers(vault)
    done.events += ["close_task"] * closed + swept
    keep_first(vault, night_path(night, "done-0-begin"), done)


def snapshot(vault: Vault, night: str, options: NightOptions) -> Snapshot:
    """Put the inbox's words in the stream, and store its batches. Later captures wait for the next night."""
    if stored := load_record(vault, night_path(night, "snapshot"), Snapshot):
        return stored
    listed = sorted(batches.list_inbox(vault))
    part, tokens = list[batches.Listed](), 0
    for item in listed:
        part.append(item)
        if (
            len(part) >= _STREAMED_AT_ONCE
            or (tokens := tokens + item.tokens) > _STREAMED_TOKENS
            or item is listed[-1]
        ):
            _copy_to_stream(vault, still_waiting(vault, {each.path: each.hash for each in part}))
            part, tokens = [], 0
            beat()
    parts = divide(vault, listed, options, _handed_in(vault, options.plan) if options.plan else None)
    for number, batch in enumerate(parts):
        vault.store.put(night_path(night, f"batch-{number:04}"), batch.model_dump_json().encode())
    return keep_first(
        vault, night_path(night, "snapshot"), Snapshot(captures=len(listed), batches=len(parts))
    )


def divide(
    vault: Vault, listed: Sequence[batches.Listed], options: NightOptions, answer: Answer | None
) -> list[Batch]:
    if answer:
        named = {entry.id for entry in answer.plan.captures}
        unread = sources.unread_sources(vault, _SOURCES_A_NIGHT)
        drawn_on = [path for path in unread if named & sources.sections_of(vault, [path])[1].keys()]
        files = {item.path: item.hash for item in listed}
        return [Batch(planner=None, files=files, sections=drawn_on, answer=options.plan)]
    planner = planner_for(vault, options.planner)
    unread = [] if planner == "offline" else sources.unread_sources(vault, _SOURCES_A_NIGHT)
    parts = batches.divide(listed, planner)[: batches.MOST_BATCHES]
    return parts + [Batch(planner=planner, sections=[path]) for path in unread]


def plan(vault: Vault, night: str, number: int) -> None:
    """The first stored plan wins, so a retry pays for nothing twice and files nothing differently."""
    path = night_path(night, f"plan-{number:04}")
    if vault.store.stat(path):
        return
    batch = _batch(vault, night, number)
    last = load_record(vault, night_path(night, f"plan-{number - 1:04}"), Settled) if number else None
    if last and (why := last.failure or last.notice):
        settled = planning.leave_waiting(vault, batch, why)
        settled.failure, settled.notice = last.failure, last.notice
    elif batch.answer:
        refused = load_table(vault, _REFUSED)
        before = {name for name, when in refused.items() if when != night}
        settled = planning.check_answer(vault, batch, _handed_in(vault, batch.answer), before)
        waiting = {
            item.result.id: item.result.reason for item in settled.filings if item.result.outcome == "waiting"
        }
        kept = {
            name: refused.get(name, night)
            for name, why in waiting.items()
            if why != LEFT_OUT or name in refused
        }
        save_table(vault, _REFUSED, kept)
    else:
        settled = planning.plan_batch(vault, batch)
    keep_first(vault, path, settled)


def file(vault: Vault, night: str, number: int) -> None:
    """A capture leaves the inbox in the change that files it, so a repeat finds nothing to do."""
    path = night_path(night, f"done-1-{number:04}")
    settled = load_record(vault, night_path(night, f"plan-{number:04}"), Settled)
    if vault.store.stat(path) or settled is None:
        return
    batch = _batch(vault, night, number)
    captures = {item.capture.id: item.capture for item in still_waiting(vault, batch.files)}

    def add_to_journals(draft: Draft) -> Desk:
        write_journals(desk := desk_on(draft), captures, settled.filings)
        return desk

    commit_edit(vault, "Add the runs to the journals", add_to_journals)
    section_ids = sources.sections_of(vault, batch.sections)[1]
    own = [filing for filing in settled.filings if filing.result.id not in section_ids]
    done = file_batch(vault, batch.files, settled.model_copy(update={"filings": own}), beat)
    if batch.sections:
        claims = sources.file_claims(vault, batch.sections, settled)
        done.created, done.events = done.created + claims.created, done.events + claims.events
    keep_first(vault, path, done)


def hand_in(vault: Vault, answer: Answer) -> str:
    """Leave a plan in the store for a night to apply, and return its key."""
    data = answer.model_dump_json(exclude_defaults=True)
    vault.store.create(answer_path(key := short_id(data)), data.encode())
    return key


def answer_path(key: str) -> str:
    return internal("answers", f"{short_id(key)}.json")


def _handed_in(vault: Vault, key: str) -> Answer:
    if (answer := load_record(vault, answer_path(key), Answer)) is None:
        raise NotFound("The plan is no longer in the store. Hand it in again.")
    return answer


def _batch(vault: Vault, night: str, number: int) -> Batch:
    return load_record(vault, night_path(night, f"batch-{number:04}"), Batch) or Batch(planner="offline")


def _copy_to_stream(vault: Vault, waiting: list[Waiting]) -> None:
    link_to("file captures", (item.capture.trace for item in waiting))
    if not commit_edit(vault, "Copy the inbox to the stream", lambda draft: copy_to_stream(draft, waiting)):
        raise Unavailable(
            "A page of the stream kept changing while it was being added to. Run `nightclerk route` again."
        )
