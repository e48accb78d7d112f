"""This morning: what the passes of the latest day did."""

from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import quote

from starlette.responses import Response

from ....brain.projections import reports
from ....brain.routing import records
from ....brain.vault import Vault
from ....brain.vault.changes import log
from ....schemas.change import LogEntry
from ..visit import Visit
from .changes import shown_change

_PER_PAGE = 25
_ROUTINE = ("inbox", "stream")


def show(visit: Visit) -> Response:
    vault, page = visit.vault, visit.number("page")
    nights = _latest_passes(vault)
    steps = [done for night in reversed(nights) for done in records.steps_done(vault, night.id)]
    entries = _entries(vault, nights)
    filings = [entry for entry in entries if _is_filing(vault, entry)]
    filings.sort(key=lambda entry: -len(entry.change.filed))
    status = visit.brain.status()
    return visit.page(
        "morning",
        status=status,
        today=vault.now().date(),
        night_at=vault.settings.schedule.night,
        night=nights[0] if nights else None,
        started=nights[0].started.astimezone(vault.zone) if nights else None,
        passes=len(nights),
        run_url=_run_url(visit, nights[0]) if nights else None,
        outcomes=reports.outcomes(steps),
        tokens=sum(done.tokens for done in steps),
        notices=list(dict.fromkeys(done.notice for done in steps if done.notice)),
        reading=list(dict.fromkeys(path for done in steps for path in done.reading))[:3],
        report=reports.latest_report(vault),
        home=vault.layout.home if vault.store.stat(vault.layout.home) else None,
        changes=[shown_change(visit, entry) for entry in filings[(page - 1) * _PER_PAGE : page * _PER_PAGE]],
        routine=len(entries) - len(filings),
        page=page,
        more=len(filings) > page * _PER_PAGE,
    )


def route(visit: Visit) -> Response:
    visit.brain.route()
    return visit.redirect("/")


def _latest_passes(vault: Vault) -> list[records.Night]:
    """Newest first. A later pass with nothing to do must not hide the night's work."""
    nights = records.nights(vault)
    if (latest := next(nights, None)) is None:
        return []
    return [latest, *takewhile(lambda night: night.started.date() == latest.started.date(), nights)]


def _entries(vault: Vault, nights: Sequence[records.Night]) -> list[LogEntry]:
    end = log.length(vault)
    spans = (
        range(night.log_from + 1, (end if night.log_to is None else night.log_to) + 1) for night in nights
    )
    found = (log.entry(vault, number) for number in dict.fromkeys(n for span in spans for n in span))
    return [entry for entry in found if entry and entry.change.author == records.AUTHOR]


def _is_filing(vault: Vault, entry: LogEntry) -> bool:
    """Whether it did more than copy captures and restate other pages."""
    layout = vault.layout
    return any(
        layout.kind_of(step.path) not in _ROUTINE
        and not layout.is_generated(step.path)
        and not _is_journal(vault, step.path)
        for step in entry.change.steps
    )


def _is_journal(vault: Vault, path: str) -> bool:
    return vault.layout.kind_of(path) == "agent" and "/Journal/" in path


def _run_url(visit: Visit, night: records.Night) -> str | None:
    if not (ui := visit.addresses.get("temporal_ui")):
        return None
    namespace = visit.addresses.get("namespace") or "default"
    parts = ("namespaces", namespace, "workflows", night.workflow_id, night.run_id)
    return "/".join([ui.rstrip("/"), *(quote(part, safe="") for part in parts)])
