"""`forget` in Temporal: delete this vault's runs whose history holds the words."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from temporalio.api.common.v1 import WorkflowExecution as Execution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecution, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from ..brain.base.locks import file_lock
from ..brain.base.subprocesses import free_port
from ..brain.vault import Vault
from ..schemas.errors import NightclerkError
from ..workflows.policy import queue_name
from .client import up_address
from .client.connection import connect
from .client.runs import has_home_worker, run_blocking
from .local.programs import ensure_program
from .local.server import LocalTemporal
from .salvage import salvage

Holds = Callable[[bytes], bool]

_PATIENCE_SECONDS = 20
_CAPTURE_RUNS_KEPT = timedelta(minutes=5)


def forget_in_temporal(vault: Vault, holds: Holds) -> list[str]:
    """Delete the runs that hold the words.

    In the server that is in use, and in the database of each `up` that is not running. Returns what is left.
    """
    left = []
    running = up_address.addresses(vault)
    try:
        if running or up_address.cluster_configured():
            left += run_blocking(
                _in_server(vault, None if up_address.cluster_configured() else running, holds)
            )
        for database in Path(vault.identity).glob("*/temporal.db"):
            in_use = running and not up_address.cluster_configured() and database.parent == Path(vault.state)
            if not in_use and holds(_text_in(database.read_bytes())):
                with file_lock(str(database.with_name("up.lock")), "forgetting a capture", wait=2):
                    left += run_blocking(_in_database(vault, database, holds))
            _compact(database)
    except (NightclerkError, RPCError) as error:
        left.append(f"Temporal's history, which keeps a run for 30 days: {error}")
    return left


async def _in_server(vault: Vault, running: dict[str, str | None] | None, holds: Holds) -> list[str]:
    client = await (connect(running["temporal"], running["namespace"] or "default") if running else connect())
    return await _delete_runs(client, vault, holds, wait=await has_home_worker(client, vault))


async def _in_database(vault: Vault, database: Path, holds: Holds) -> list[str]:
    program = await asyncio.to_thread(ensure_program, "temporal", vault.settings.temporal.program)
    server = LocalTemporal(program, database.with_name("temporal.log"), free_port(), database=database)
    child = await server.start()
    try:
        return await _delete_runs(await connect(server.address), vault, holds, wait=False)
    finally:
        child.stop()


async def drop_stored_captures(vault: Vault, client: Client) -> None:
    """Keep deleting the `Capture` runs that have ended well, since their histories hold messages unmasked."""
    query = f"{_on_our_queue(vault)} AND WorkflowType = 'Capture' AND ExecutionStatus = 'Completed'"
    while True:
        with suppress(RPCError):
            ended = (datetime.now(UTC) - _CAPTURE_RUNS_KEPT).isoformat()
            for run in [run async for run in client.list_workflows(f"{query} AND CloseTime < '{ended}'")]:
                await _delete(client, run)
        await asyncio.sleep(_CAPTURE_RUNS_KEPT.total_seconds())


async def _delete_runs(client: Client, vault: Vault, holds: Holds, *, wait: bool) -> list[str]:
    """Delete the runs on one server. With `wait`, a run that is going on has time to end by itself."""
    runs = [
        run
        async for run in client.list_workflows(_on_our_queue(vault))
        if holds(_text_in(await _history(client, run)))
    ]
    for run in runs:
        with suppress(TimeoutError):
            async with asyncio.timeout(3 * _PATIENCE_SECONDS):
                await _finish(client, vault, run, time.monotonic() + _PATIENCE_SECONDS * wait)
                await _delete(client, run)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while runs and time.monotonic() < deadline:
        runs = [run for run in runs if await _history(client, run)]
        await asyncio.sleep(0.3)  # Also after the last look: a history's rows go just after its run does.
    return [
        f"The history of the Temporal run {run.id}. Delete it with `temporal workflow delete`."
        for run in runs
    ]


async def _finish(client: Client, vault: Vault, run: WorkflowExecution, deadline: float) -> None:
    """Returns once the run has ended, and every other message that it accepted is stored."""
    handle, settled = client.get_workflow_handle(run.id, run_id=run.run_id), set[str]()
    while (status := (await handle.describe()).status) == WorkflowExecutionStatus.RUNNING:
        if run.workflow_type == "Capture" and time.monotonic() > deadline:
            with suppress(RPCError):  # It has just ended.
                await handle.terminate(reason="Its history holds a capture that was forgotten.")
        await asyncio.sleep(0.2)
    while (
        run.workflow_type == "Capture"
        and status != WorkflowExecutionStatus.COMPLETED
        and run.run_id not in settled
    ):
        await salvage(vault, client, settled)
        await asyncio.sleep(0.2)


async def _delete(client: Client, run: WorkflowExecution) -> None:
    execution = Execution(workflow_id=run.id, run_id=run.run_id)
    await client.workflow_service.delete_workflow_execution(
        DeleteWorkflowExecutionRequest(namespace=client.namespace, workflow_execution=execution)
    )


def _text_in(data: bytes) -> bytes:
    """Payloads are UTF-8, and the bytes around them must not pass for another encoding."""
    return data.replace(b"\0", b" ").decode("utf-8", "replace").encode()


def _on_our_queue(vault: Vault) -> str:
    return f"TaskQueue = '{queue_name('vault', vault.id)}'"


async def _history(client: Client, run: WorkflowExecution) -> bytes:
    """Empty once the run is gone."""
    events = client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history_events()
    try:
        return b"\n".join([event.SerializeToString() async for event in events])
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return b""


def _compact(database: Path) -> None:
    """Vacuum the database, whose free pages may hold rows that an earlier release deleted."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(database, timeout=10)) as connection:
        if connection.execute("PRAGMA freelist_count").fetchone()[0]:
            connection.execute("VACUUM")
