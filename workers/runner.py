"""Run a workflow for a command, hosting whatever it lacks: a private server, or the workers."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from temporalio.client import Client

from ..brain.base.locks import file_lock
from ..brain.base.subprocesses import free_port
from ..brain.vault import Vault
from ..brain.vault.home import is_home, require_home
from .client import up_address
from .client.connection import connect
from .client.runs import (
    LONGEST_RUN,
    Progress,
    kind_of,
    plain_outages,
    require_home_worker,
    result_of,
    run_blocking,
    start,
)
from .local.programs import ensure_program
from .local.server import LocalTemporal
from .worker import working

Input = TypeVarTuple("Input")
Result = TypeVar("Result")


def run_workflow(
    vault: Vault,
    run: Callable[[Any, *Input], Awaitable[Result]],
    *input: *Input,
    summary: str,
    agent: str | None = None,
    progress: Progress | None = None,
    exclusive: bool = False,
    timeout: timedelta = LONGEST_RUN,
) -> Result:
    """Run a workflow, given by its `run` method, to its end.

    With `exclusive`, commands on this machine that run the same workflow take turns.
    """

    async def start_and_wait() -> Result:
        async with temporal_for(vault) as client:
            handle = await start(client, vault, run, *input, summary=summary, agent=agent, timeout=timeout)
            return await result_of(handle, progress)

    with ExitStack() as stack:
        if exclusive:
            lock = os.path.join(vault.state, f"{kind_of(run)}.lock")
            stack.enter_context(file_lock(lock, f"running {kind_of(run)}", wait=LONGEST_RUN.total_seconds()))
        return run_blocking(start_and_wait())


@asynccontextmanager
async def temporal_for(vault: Vault) -> AsyncIterator[Client]:
    """A client whose server has workers for `vault`, for as long as the block runs."""
    with plain_outages():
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
                await require_home_worker(client, vault)
            elif not running or (running["temporal"], running["namespace"]) != reached:
                await stack.enter_async_context(working(client, vault))
            yield client


@asynccontextmanager
async def _private_server(vault: Vault) -> AsyncIterator[Client]:
    program = await asyncio.to_thread(ensure_program, "temporal", vault.settings.temporal.program)
    server = LocalTemporal(program, Path(vault.state, "temporal.log"), free_port())
    child = await server.start()
    try:
        yield await connect(server.address)
    finally:
        child.stop(grace=0)
