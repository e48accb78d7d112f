"""Workers for a vault's task queues."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import Any, get_args

from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor, Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from ..brain.base import progress, telemetry
from ..brain.base.machine import usable_cores
from ..brain.vault import Vault
from ..brain.vault.home import require_home
from ..schemas.errors import NightclerkError, NotHome, Unavailable
from ..workflows.policy import Queue, queue_name
from . import registry

log = logging.getLogger("nightclerk.worker")

QUEUES: tuple[Queue, ...] = get_args(Queue)
_SHARED_MODULES = (
    "nightclerk.schemas",
    "nightclerk.brain",
    "nightclerk.activities",
    "pydantic",
    "opentelemetry",
)
SANDBOX = SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules(*_SHARED_MODULES))


@asynccontextmanager
async def working(
    client: Client,
    vault: Vault,
    queues: Sequence[Queue] = QUEUES,
    *,
    grace: float = 0,
    slots: int | None = None,
) -> AsyncIterator[None]:
    """Serve `queues` while the block runs. At its end, activities get `grace` seconds to finish."""
    if "vault" in queues:
        require_home(vault)
    telemetry.start_counters(vault.id)
    activities = registry.activities(vault)
    async with AsyncExitStack() as stack:
        for queue in queues:
            at_once = slots or _slots(queue)
            worker = Worker(
                client,
                task_queue=queue_name(queue, vault.id),
                workflows=registry.WORKFLOWS if queue == "vault" else (),
                activities=activities,
                activity_executor=stack.enter_context(ThreadPoolExecutor(at_once, f"nightclerk-{queue}")),
                max_concurrent_activities=at_once,
                workflow_runner=SANDBOX,
                # A run that an earlier release began would otherwise hang. The store says what it still owed.
                workflow_failure_exception_types=[Exception],
                interceptors=[_Interceptor()],
                graceful_shutdown_timeout=timedelta(seconds=grace),
                sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
                max_heartbeat_throttle_interval=timedelta(seconds=5),
            )
            await stack.enter_async_context(worker)
        yield


def _slots(queue: Queue) -> int:
    # A document activity fills a core and may take 1.5 GB; the others mostly wait.
    return {"vault": 16, "documents": min(usable_cores(), 4), "models": 4}[queue]


class _Interceptor(Interceptor):
    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _AroundActivity(next)


class _AroundActivity(ActivityInboundInterceptor):
    """Passes `progress.beat` on as heartbeats, and fails an activity in our own errors' words alone."""

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        try:
            with progress.listening(_heartbeat()):
                result = await super().execute_activity(input)
        except NightclerkError as error:
            final = not isinstance(error, Unavailable | NotHome)  # The new home will take the retry.
            raise ApplicationError(str(error), type=type(error).__name__, non_retryable=final) from None
        log.info("%s finished in %s", activity.info().activity_type, activity.info().workflow_id)
        return result


def _heartbeat() -> Callable[[], None]:
    """Sends at most two heartbeats a second, because each one waits for the event loop."""
    last = 0.0

    def send() -> None:
        nonlocal last
        if (now := time.monotonic()) - last > 0.5:
            last = now
            activity.heartbeat()

    return send
