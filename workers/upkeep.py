"""What the home does beside serving its queue: schedules, reconciling, watchers and gauges."""

import asyncio
import logging
import threading
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from temporalio.client import Client
from temporalio.service import RPCError

from ..activities.nightly import report_lost_nights
from ..brain.admin.metrics import gauges
from ..brain.base import telemetry
from ..brain.documents.workspace import owed_now
from ..brain.vault import Vault, health
from ..brain.vault.captures import inbox
from ..brain.vault.changes.commit import recover
from ..brain.vault.home import require_home
from ..schemas.errors import NightclerkError, Unavailable
from ..schemas.indexing import IndexJob
from ..workflows.indexing import Index
from .client.ingestion import start_ingest
from .client.runs import result_of, start
from .drops import DropWatcher
from .forgetting import drop_stored_captures
from .registry import scheduled_runs
from .salvage import keep_salvaging
from .schedules import ensure_schedule

RECONCILE_SECONDS = 180
_HOME_CHECK_SECONDS = 5
_GAUGE_SECONDS = 30
_STEADY_SECONDS = 60
_LONGEST_BUILD = timedelta(days=7)

log = logging.getLogger("nightclerk.upkeep")


async def ensure_schedules(client: Client, vault: Vault) -> None:
    for run in await asyncio.to_thread(scheduled_runs, vault):
        await ensure_schedule(client, vault, run)


async def keep_up(client: Client, vault: Vault) -> None:
    """Do the home's background work.

    Runs until cancelled. Each part is on its own, so one that is slow or failing holds up no other.
    """
    rounds = [
        partial(finish_writes, vault),
        partial(resume_ingests, client, vault),
        partial(report_lost_nights, client, vault),
        partial(ensure_schedules, client, vault),
    ]
    services = [
        partial(keep_salvaging, vault, client),
        partial(drop_stored_captures, vault, client),
        partial(watch_drops, client, vault),
        partial(keep_index_warm, client, vault),
    ]
    parts = [keep_running(vault, work, pause=RECONCILE_SECONDS) for work in rounds]
    parts += [keep_running(vault, work) for work in services]
    if telemetry.is_on():
        parts.append(keep_running(vault, partial(_publish_gauges, vault), pause=_GAUGE_SECONDS))
    await asyncio.gather(*parts)


async def finish_writes(vault: Vault) -> None:
    await asyncio.to_thread(recover, vault)
    await asyncio.to_thread(inbox.empty_outbox, vault)


async def resume_ingests(client: Client, vault: Vault) -> None:
    for submission in await asyncio.to_thread(owed_now, vault):
        await start_ingest(client, vault, submission)


async def watch_drops(client: Client, vault: Vault) -> None:
    await DropWatcher(client, vault).watch()


async def keep_index_warm(client: Client, vault: Vault) -> None:
    """Index each change as it is made, so that a search finds nothing left to do. `Index` does a backlog."""

    def watch() -> bool:
        from ..brain.search import open_index

        return open_index(vault).watch(stop)

    stop = threading.Event()
    try:
        while await asyncio.to_thread(watch):
            run = await start(
                client,
                vault,
                Index.run,
                IndexJob(),
                summary="Build the index",
                id=f"index-{vault.id}",
                timeout=_LONGEST_BUILD,
            )
            await result_of(run)
    finally:
        stop.set()


async def keep_running(vault: Vault, work: "partial[Any]", *, pause: float | None = None) -> None:
    """Call `work` again each time it ends. While it keeps failing, `status` and the brief say so.

    A round is repeated after `pause`. Without one it is a service, which has recovered once it stays up.
    """
    name = f"{work.func.__module__.rpartition('.')[2]}.{work.func.__name__}"
    failures = FailureCounter(vault, f"Background work ({name})")
    await failures.clear()
    while True:
        recovery = None if pause else asyncio.create_task(failures.clear(after=_STEADY_SECONDS))
        try:
            await work()
        except Exception as error:
            log.warning("%s failed", name, exc_info=True)
            cause = str(error) if isinstance(error, NightclerkError | RPCError) else type(error).__name__
        else:
            cause = None
        finally:
            if recovery:
                recovery.cancel()
        if cause is not None:
            await failures.add(cause)
        elif failures.count:
            await failures.clear()
        await asyncio.sleep(min(2**failures.count, RECONCILE_SECONDS) if cause is not None else pause or 5)


class FailureCounter:
    """Failures of one part of `up`. One is ordinary; three in a row are worth a person's attention."""

    def __init__(self, vault: Vault, subject: str) -> None:
        self._vault, self._subject, self.count = vault, subject, 0

    async def add(self, cause: str) -> None:
        self.count += 1
        if self.count == 3:
            message = f"{self._subject} keeps failing: {cause.rstrip('.')}. Run `nightclerk doctor`."
            await asyncio.to_thread(health.report, self._vault, f"upkeep:{self._subject}", message)

    async def clear(self, *, after: float = 0) -> None:
        await asyncio.sleep(after)
        self.count = 0
        await asyncio.to_thread(health.clear, self._vault, f"upkeep:{self._subject}")


async def while_home(vault: Vault) -> None:
    """Wait for as long as this machine is the home. Raises `NotHome` once the vault's home has moved elsewhere."""
    while True:
        await asyncio.sleep(_HOME_CHECK_SECONDS)
        with suppress(Unavailable):
            await asyncio.to_thread(require_home, vault)


async def _publish_gauges(vault: Vault) -> None:
    for metric, value in (await asyncio.to_thread(gauges, vault)).items():
        telemetry.measure(metric, value, {"nightclerk.vault": vault.id})
