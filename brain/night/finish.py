"""The end of a night: the sweep, the report and the log, and what others may ask about it afterwards."""

from datetime import timedelta
from itertools import takewhile

from ...schemas.routing import Counts, Ending, NightSummary, Routed
from ..admin.git import commit_to_git
from ..base.progress import beat
from ..brief.ranking import store_ranking
from ..lint.passes import quick_pass
from ..pages import generated
from ..pages.logbook import log_line
from ..projections import reports
from ..projections.agenda import report_lines
from ..projections.highlights import highlights
from ..projections.refresh import rewrite_projections
from ..projections.sweep import sweep
from ..routing import records
from ..routing.filing.commit import commit_edit
from ..routing.records import ANSWERS, NIGHTS, Done, Night, night_path
from ..search import open_index
from ..vault import Vault, health
from ..vault.changes import log
from ..vault.changes.draft import Draft
from ..vault.changes.tidying import tidy
from ..vault.questions import open_questions
from ..vault.records import keep_first, load_record
from .steps import note_unread_sources, record

_PLANS_KEPT = timedelta(days=7)
_MOST_NIGHTS_KEPT = 48
_HEALTH = "night"


def project(vault: Vault, night: str) -> Counts:
    note_unread_sources(vault, night)
    swept = record(vault, night, "2-sweep", Done(events=sweep(vault)))
    beat()
    rewrite_projections(vault)
    tidy(vault)
    return swept


def lint(vault: Vault, night: str) -> Counts:
    """The quick pass, over what the night changed."""
    own = load_record(vault, night_path(night, "night"), Night)
    changes = (entry.change for entry in log.newest_first(vault, after=own.log_from)) if own else ()
    paths = {step.path for change in changes for step in change.steps if step.after}
    # These hold only what was said, and parsing them would cost as much as indexing it.
    said = {path for path in paths if vault.layout.kind_of(path) in ("stream", "conversation")}
    found = quick_pass(vault, sorted(paths - said))
    record(vault, night, "3-lint", Done(lint=found.headline if paths else None))
    return Counts(counts={"pages": len(paths)})


def refresh_index(vault: Vault) -> Counts:
    found = open_index(vault).refresh()
    store_ranking(vault)
    return Counts(counts={"changed": found.changed, "embedded": found.embedded})


def unreported(vault: Vault) -> list[Night]:
    """The nights that have written no report, oldest first. Any that is not running was cut off."""
    return [night for night in records.nights(vault) if night.log_to is None][::-1]


def report_lost(vault: Vault, lost: Night, how: str, tonight: str | None = None) -> None:
    """A good night clears what `report` leaves in the brief, so the night that follows says it too."""
    said = f"The night that began at {lost.started:%Y-%m-%d %H:%M} {how}."
    report(vault, Ending(night=lost.id, failure=said))
    if tonight:
        record(vault, tonight, f"0-lost-{lost.id}", Done(notice=f"{said} This one took up its work."))


def end_refiling(vault: Vault, ending: Ending) -> NightSummary:
    steps = records.steps_done(vault, ending.night)
    clear_work(vault, ending.night)
    tokens = sum(done.tokens for done in steps)
    return NightSummary(
        night=ending.night, outcomes=reports.outcomes(steps), tokens=tokens, failure=ending.failure
    )


def after_refiling(vault: Vault) -> None:
    """The maps, the index and the brief follow at once, not at the next night."""
    open_index(vault).refresh(vectors=False)
    rewrite_projections(vault)
    store_ranking(vault)


def clear_work(vault: Vault, night: str) -> None:
    vault.store.discard_folder(f"{NIGHTS}/{night}/work")


def report(vault: Vault, ending: Ending) -> NightSummary:
    """However the night ended. Only the first attempt writes its line in the log."""
    steps = records.steps_done(vault, ending.night)
    failure = ending.failure
    if failure:
        health.report(
            vault,
            _HEALTH,
            f"The night of {vault.now():%Y-%m-%d} failed, and what it did not file still waits. {failure}",
        )
    else:
        health.clear(vault, _HEALTH)
        health.record_good_night(vault)
    today, own = vault.now().date(), load_record(vault, night_path(ending.night, "night"), Night)
    path, tokens = reports.report_path(vault, today), sum(done.tokens for done in steps)
    if own is None or own.log_to is None:
        passes = {
            night.id
            for night in takewhile(lambda night: night.started.date() >= today, records.nights(vault))
        }
        all_day = [
            done for name in sorted({*passes, ending.night}) for done in records.steps_done(vault, name)
        ]
        attention, questions = health.overdue(vault), open_questions(vault)
        pages = {
            path: reports.render_report(
                today, all_day, attention, questions, highlights(vault, all_day), report_lines(vault)
            )
        }
        spent, failed = f" {tokens:,} tokens." if tokens else "", f" Failed: {failure}" if failure else ""

        def edit(draft: Draft) -> None:
            generated.write_pages(draft, pages)
            log_line(draft, "night", reports.headline(steps) + spent + failed)

        commit_edit(vault, "Write the morning report", edit)
        keep_first(vault, night_path(ending.night, "done-4-report"), Done(failure=failure))
        if ending.finished or not failure:
            rewrite_projections(vault, only_home=True)
        if own:
            ended = own.model_copy(update={"log_to": log.length(vault)})
            vault.store.put(night_path(own.id, "night"), ended.model_dump_json().encode())
        clear_work(vault, ending.night)
        _prune(vault)
        commit_to_git(vault, f"File the night of {today}")
    return NightSummary(
        night=ending.night, report=path, outcomes=reports.outcomes(steps), tokens=tokens, failure=failure
    )


def routed(vault: Vault, summary: NightSummary) -> Routed:
    """A workflow's result stays small, so each capture's outcome is read from the store."""
    steps = records.steps_done(vault, summary.night)
    return Routed(
        report=summary.report,
        captures=list({result.id: result for done in steps for result in done.captures}.values()),
        tokens=summary.tokens,
        failure=summary.failure,
        notice=" ".join(dict.fromkeys(done.notice for done in steps if done.notice)) or None,
        concepts=list(dict.fromkeys(path for done in steps for path in done.updated)),
        refused=[reason for done in steps for reason in done.refused],
    )


def _prune(vault: Vault) -> None:
    oldest, names = f"{vault.now() - _PLANS_KEPT:%Y%m%d}", vault.store.children(NIGHTS)
    for name in {*names[:-_MOST_NIGHTS_KEPT], *(name for name in names if name < oldest)}:
        vault.store.discard_folder(f"{NIGHTS}/{name}")
    for entry in list(vault.store.walk(ANSWERS)):
        if entry.modified < (vault.now() - _PLANS_KEPT).timestamp():
            vault.store.discard(entry.path)
