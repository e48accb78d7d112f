"""The end of a night: the sweep, the report and the log, and what others may ask about it afterwards."""

from datetime import timedelta
from itertools import takewhile

from ...schemas.routing import Ending, NightSummary, Routed
from ..admin.git import commit_to_git
from ..base.progress import beat
from ..brief.ranking import store_ranking
from ..lint import quick_pass
from ..pages import generated
from ..pages.logbook import log_line
from ..projections import reports
from ..projections.refresh import rewrite_projections
from ..projections.sweep import sweep
from ..routing import records
from ..routing.filing import commit_edit
from ..routing.records import NIGHTS, Done, Night, night_path
from ..search import open_index
from ..vault import Vault, health
from ..vault.changes import log
from ..vault.changes.draft import Draft
from ..vault.changes.tidying import tidy
from ..vault.questions import open_questions
from ..vault.records import keep_first, load_record

_PLANS_KEPT = timedelta(days=7)
_MOST_NIGHTS_KEPT = 48
_HEALTH = "night"


def project(vault: Vault, night: str) -> None:
    keep_first(vault, night_path(night, "done-2-sweep"), Done(events=sweep(vault)))
    beat()
    rewrite_projections(vault)
    tidy(vault)


def lint(vault: Vault, night: str) -> None:
    """The quick pass, over what the night changed."""
    own = load_record(vault, night_path(night, "night"), Night)
    changes = (entry.change for entry in log.newest_first(vault, after=own.log_from)) if own else ()
    paths = {step.path for change in changes for step in change.steps if step.after}
    found = quick_pass(vault, sorted(paths))
    keep_first(vault, night_path(night, "done-3-lint"), Done(lint=found.headline if paths else None))


def refresh_index(vault: Vault) -> None:
    open_index(vault).refresh()
    store_ranking(vault)


def report(vault: Vault, ending: Ending) -> NightSummary:
    """However the night ended. Only the first attempt writes its line in the log."""
    steps = records.steps_done(vault, ending.night)
    failure = ending.failure or next((done.failure for done in steps if done.failure), None)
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
        pages = {
            path: reports.render_report(today, all_day, health.overdue(vault), list(open_questions(vault)))
        }
        spent, failed = f" {tokens:,} tokens." if tokens else "", f" Failed: {failure}" if failure else ""

        def edit(draft: Draft) -> None:
            generated.write_pages(draft, pages)
            log_line(draft, "night", reports.headline(steps) + spent + failed)

        commit_edit(vault, "Write the morning report", edit)
        generated.note_written(vault, pages)
        keep_first(vault, night_path(ending.night, "done-4-report"), Done(failure=failure))
        if not ending.failure:
            rewrite_projections(vault, only_home=True)
        if own:
            ended = own.model_copy(update={"log_to": log.length(vault)})
            vault.store.put(night_path(own.id, "night"), ended.model_dump_json().encode())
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
        captures=[result for done in steps for result in done.captures],
        tokens=summary.tokens,
        failure=summary.failure,
        notice=next((done.notice for done in steps if done.notice), None),
    )


def _prune(vault: Vault) -> None:
    oldest, names = f"{vault.now() - _PLANS_KEPT:%Y%m%d}", vault.store.children(NIGHTS)
    for name in {*names[:-_MOST_NIGHTS_KEPT], *(name for name in names if name < oldest)}:
        vault.store.discard_folder(f"{NIGHTS}/{name}")
