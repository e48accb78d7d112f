"""Run a workflow for a command: on the server that is running, or on a private one for its duration."""

import asyncio
import contextvars
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle, WorkflowQueryFailedError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from ..brain.base.locks import file_lock
from ..brain.base.subprocesses import free_port
from ..brain.vault import Vault
from ..brain.vault.home import is_home, require_home
from ..schemas.errors import NightclerkError, Unavailable
from ..workflows.policy import cause_of, queue_name
from .client import up_address
from .client.connection import connect
from .client.labels import details, search_attributes, workflow_id
from .local.programs import ensure_program
from .local.server import LocalTemporal

Result = TypeVar("Result")
Progress = Callable[[str], None]

_LONGEST_RUN = timedelta(hours=12)


def run_workflow(
    vault: Vault,
    run: Callable[..., Awaitable[Result]],
    *arguments: Any,
    summary: str,
    agent: str | None = None,
    progress: Progress | None = None,
    exclusive: bool = False,
    timeout: timedelta = _LONGEST_RUN,
) -> Result:
    """Run a workflow, given by its `run` method, to its end.

    With `exclusive`, commands on this machine that run the same workflow take turns.
    """

    async def start_and_wait() -> Result:
        async with temporal_for(vault) as client:
            handle = await start(
                client, vault, run, *arguments, summary=summary, agent=agent, timeout=timeout
            )
            return await result_of(handle, progress)

    with ExitStack() as stack:
        if exclusive:
            lock = os.path.join(vault.state, f"{_kind(run)}.lock")
            stack.enter_context(file_lock(lock, f"running {_kind(run)}", wait=_LONGEST_RUN.total_seconds()))
        return run_blocking(start_and_wait())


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
    run: Callable[..., Awaitable[Result]],
    *arguments: Any,
    summary: str,
    agent: str | None = None,
    id: str | None = None,
    timeout: timedelta = _LONGEST_RUN,
) -> WorkflowHandle[Any, Result]:
    """If a workflow with this `id` is still running, that is the one returned."""
    return await client.start_workflow(
        run,
        args=arguments,
        id=id or workflow_id(vault, _kind(run)),
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        task_queue=queue_name("vault", vault.id),
        execution_timeout=timeout,
        static_summary=summary,
        static_details=details(vault),
        search_attributes=await search_attributes(client, vault.id, _kind(run), agent),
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


@asynccontextmanager
async def temporal_for(vault: Vault) -> AsyncIterator[Client]:
    """A client whose server has workers for `vault`, for as long as the block runs."""
    from .worker import working

    try:
        async with AsyncExitStack() as stack:
            running = up_address.addresses(vault)
            if up_address.cluster_configured():
                client = await connect()
            elif running:
                client = await connect(running["temporal"], running["namespace"] or "default")
            else:
                require_home(vault)
                client = await stack.enter_async_context(_private_server(vault))
            reached = (client.service_client.config.target_host, client.namespace)
            if not is_home(vault):
                await _require_home_worker(client, vault)
            elif not running or (running["temporal"], running["namespace"]) != reached:
                await stack.enter_async_context(working(client, vault))
            yield client
    except RPCError as error:
        raise Unavailable(
            f"Temporal stopped answering ({error.message}). Nothing is lost: check the server, and run this again."
        ) from error


@asynccontextmanager
async def _private_server(vault: Vault) -> AsyncIterator[Client]:
    program = await asyncio.to_thread(ensure_program, "temporal", vault.settings.temporal.program)
    server = LocalTemporal(program, Path(vault.state, "temporal.log"), free_port())
    child = await server.start()
    try:
        yield await connect(server.address)
    finally:
        child.stop(grace=0)


async def has_home_worker(client: Client, vault: Vault) -> bool:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue_name("vault", vault.id)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    return bool((await client.workflow_service.describe_task_queue(request)).pollers)


async def _require_home_worker(client: Client, vault: Vault) -> None:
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


def _kind(run: Callable[..., Any]) -> str:
    return run.__qualname__.partition(".")[0].lower()
