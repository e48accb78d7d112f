"""What the home does beside serving its queue: schedules, reconciling, watchers and gauges."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

from temporalio.client import Client
from temporalio.service import RPCError

from ..brain.admin.metrics import vitals
from ..brain.base import telemetry
from ..brain.vault import Vault, health
from ..brain.vault.home import require_home
from ..schemas.errors import NightclerkError, Unavailable
from .jobs import all_jobs
from .schedules import ensure_schedule

RECONCILE_SECONDS = 180
_HOME_CHECK_SECONDS = 5
_GAUGE_SECONDS = 30
_STEADY_SECONDS = 60

log = logging.getLogger("nightclerk.upkeep")


async def ensure_schedules(client: Client, vault: Vault) -> None:
    for job in await asyncio.to_thread(all_jobs, vault):
        for timetable in job.timetables:
            await ensure_schedule(client, vault, timetable)


async def keep_up(client: Client, vault: Vault) -> None:
    """Runs until cancelled. Each part is on its own, so one that is slow or failing holds up no other."""
    jobs = all_jobs(vault)
    rounds = [partial(job.reconcile, client) for job in jobs if job.reconcile]
    rounds.append(partial(ensure_schedules, client, vault))
    parts = [keep_running(vault, work, pause=RECONCILE_SECONDS) for work in rounds]
    parts += [keep_running(vault, partial(job.service, client)) for job in jobs if job.service]
    if telemetry.is_on():
        parts.append(keep_running(vault, partial(_publish_gauges, vault), pause=_GAUGE_SECONDS))
    await asyncio.gather(*parts)


async def keep_running(vault: Vault, work: "partial[Awaitable[None]]", *, pause: float | None = None) -> None:
    """Call `work` again each time it ends. While it keeps failing, `status` and the brief say so.

    A round is repeated after `pause`. Without one it is a service, which has recovered once it stays up.
    """
    name = f"{work.func.__module__.rpartition('.')[2]}.{work.func.__name__}"
    trouble = Trouble(vault, f"Background work ({name})")
    await trouble.over()
    while True:
        recovery = None if pause else asyncio.create_task(trouble.over(after=_STEADY_SECONDS))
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
            await trouble.again(cause)
        elif trouble.failures:
            await trouble.over()
        await asyncio.sleep(min(2**trouble.failures, RECONCILE_SECONDS) if cause is not None else pause or 5)


class Trouble:
    """Failures of one part of `up`. One is ordinary; three in a row are worth a person's attention."""

    def __init__(self, vault: Vault, subject: str) -> None:
        self._vault, self._subject, self.failures = vault, subject, 0

    async def again(self, cause: str) -> None:
        self.failures += 1
        if self.failures == 3:
            message = f"{self._subject} keeps failing: {cause.rstrip('.')}. Run `nightclerk doctor`."
            await asyncio.to_thread(health.report, self._vault, f"upkeep:{self._subject}", message)

    async def over(self, *, after: float = 0) -> None:
        await asyncio.sleep(after)
        self.failures = 0
        await asyncio.to_thread(health.clear, self._vault, f"upkeep:{self._subject}")


async def while_home(vault: Vault) -> None:
    """Raises `NotHome` once the vault's home has moved elsewhere."""
    while True:
        await asyncio.sleep(_HOME_CHECK_SECONDS)
        with suppress(Unavailable):
            await asyncio.to_thread(require_home, vault)


async def _publish_gauges(vault: Vault) -> None:
    for metric, value in (await asyncio.to_thread(vitals, vault)).items():
        telemetry.measure(metric, value, {"nightclerk.vault": vault.id})
