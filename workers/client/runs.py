"""Start a workflow, and wait for its result."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar, TypeVarTuple

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle, WorkflowQueryFailedError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from ...brain.vault import Vault
from ...schemas.errors import NightclerkError, Unavailable
from ...workflows.policy import cause_of, queue_name
from .labels import details, search_attributes, workflow_id

Input = TypeVarTuple("Input")
Result = TypeVar("Result")
Progress = Callable[[str], None]

LONGEST_RUN = timedelta(hours=12)


def run_blocking(work: Coroutine[Any, Any, Result]) -> Result:
    """Wait for `work`, also when the caller is itself inside an event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(contextvars.copy_context().run, asyncio.run, work).result()
    return asyncio.run(work)


async def start(
    client: Client,
    vault: Vault,
    run: Callable[[Any, *Input], Awaitable[Result]],
    *input: *Input,
    summary: str,
    agent: str | None = None,
    id: str | None = None,
    timeout: timedelta = LONGEST_RUN,
) -> WorkflowHandle[Any, Result]:
    """Start the workflow whose `run` method is given, or join the one that is running under this `id`."""
    return await client.start_workflow(
        run,
        args=input,
        id=id or workflow_id(vault, kind_of(run)),
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        task_queue=queue_name("vault", vault.id),
        execution_timeout=timeout,
        static_summary=summary,
        static_details=details(vault),
        search_attributes=await search_attributes(client, vault.id, kind_of(run), agent),
    )


async def result_of(handle: WorkflowHandle[Any, Result], progress: Progress | None = None) -> Result:
    watcher = asyncio.create_task(_follow(handle, progress)) if progress else None
    try:
        return await _result_across_restarts(handle)
    except WorkflowFailureError as error:
        raise NightclerkError(cause_of(error.cause)) from error
    finally:
        if watcher:
            watcher.cancel()


@contextmanager
def plain_outages() -> Iterator[None]:
    """Turn a lost connection into an error for a person."""
    try:
        yield
    except RPCError as error:
        raise Unavailable(
            f"Temporal stopped answering ({error.message}). Nothing is lost: check the server, and run this again."
        ) from error


async def has_home_worker(client: Client, vault: Vault) -> bool:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue_name("vault", vault.id)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    return bool((await client.workflow_service.describe_task_queue(request)).pollers)


async def require_home_worker(client: Client, vault: Vault) -> None:
    if not await has_home_worker(client, vault):
        raise Unavailable(
            "This is not the vault's home, and the home has no worker on this Temporal. "
            "Start `nightclerk worker` there; or, if it is gone, run `nightclerk home --take` here."
        )


async def _result_across_restarts(handle: WorkflowHandle[Any, Result]) -> Result:
    for _ in range(2):  # Each try lasts about ten seconds, in which `up` restarts a server that died.
        try:
            return await handle.result()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise
    return await handle.result()


async def _follow(handle: WorkflowHandle[Any, Any], progress: Progress) -> None:
    shown = ""
    while True:
        await asyncio.sleep(0.7)
        with suppress(RPCError, WorkflowQueryFailedError):
            if (step := await handle.query("progress")) and step != shown:
                progress(shown := step)


def kind_of(run: Callable[..., Any]) -> str:
    return run.__qualname__.partition(".")[0].lower()
