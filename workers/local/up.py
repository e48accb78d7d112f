"""`up`: Temporal, the workers, the schedules and the watchers of one vault, kept running."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from google.protobuf.duration_pb2 import Duration
from temporalio.api.namespace.v1 import NamespaceConfig
from temporalio.api.workflowservice.v1 import UpdateNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from ...brain.base.locks import Busy, file_lock
from ...brain.base.machine import state_root
from ...brain.base.subprocesses import OWN_COMMAND, Child, free_port
from ...brain.vault import Vault
from ...brain.vault.home import require_home
from ...schemas.errors import Conflict, NightclerkError, Unavailable
from ...workflows.policy import queue_name
from ..client import up_address
from ..client.connection import connect
from ..client.runs import has_home_worker
from ..upkeep import FailureCounter, ensure_schedules, keep_up, while_home
from .lifetime import first_of
from .programs import ensure_program
from .server import LocalTemporal

Addresses = dict[str, str | None]
Serve = Callable[[AsyncExitStack, Addresses], Awaitable[None]]
"""Starts what people and commands connect to, for the life of the stack, and adds its addresses."""

_STEADY_SECONDS = 20
_HISTORY = timedelta(days=30)

log = logging.getLogger("nightclerk.up")


async def up(vault: Vault, serve: Serve, ready: Callable[[Addresses], None]) -> None:
    """Runs until cancelled. With TEMPORAL_ADDRESS set, that server is used, and none is started."""
    require_home(vault)
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(file_lock(up_address.lock_path(vault), "running `up`", wait=2))
        except Busy as error:
            raise Conflict(
                "`up` is already running for this vault. `nightclerk status` shows its addresses."
            ) from error
        up_address.announce(vault, None)
        server, children = None, list[_Supervised]()
        if not up_address.cluster_configured():
            program = await asyncio.to_thread(ensure_program, "temporal", vault.settings.temporal.program)
            # Until its server listens, another vault's `up` would find the same ports free.
            with file_lock(os.path.join(state_root(), "ports.lock"), "starting Temporal", wait=120):
                server = _local_server(vault, program)
                children.append(await stack.enter_async_context(_Supervised("Temporal", server.start)))
        client = await connect(server.address if server else None)
        if server:
            await _keep_history(client)
        worker = await stack.enter_async_context(
            _Supervised("The worker", partial(_start_worker, vault, server))
        )
        addresses = _addresses(vault, client, server)
        await serve(stack, addresses)
        await ensure_schedules(client, vault)
        await _wait_for(worker.child, client, vault)
        up_address.announce(vault, addresses)
        stack.callback(up_address.announce, vault, None)
        ready(addresses)

        async def restore() -> None:
            """The server may be back without its database."""
            await _keep_history(client)
            await ensure_schedules(client, vault)

        restarts = [child.restart_for_ever(vault, restore) for child in children]
        await first_of(keep_up(client, vault), while_home(vault), worker.restart_for_ever(vault), *restarts)


class _Supervised:
    """A child that is started again whenever it dies."""

    def __init__(self, name: str, start: Callable[[], Awaitable[Child]]) -> None:
        self._name, self._start = name, start

    async def __aenter__(self) -> "_Supervised":
        self.child = await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.child.stop()

    async def restart_for_ever(
        self, vault: Vault, afterwards: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        failures = FailureCounter(vault, self._name)
        while True:
            recovery = asyncio.create_task(failures.clear(after=_STEADY_SECONDS))
            try:
                await self.child.ended()
            finally:
                recovery.cancel()
            self.child.stop(grace=0)
            log.warning("%s stopped, and is being started again", self._name)
            await failures.add(f"see {self.child.log}")
            await asyncio.sleep(min(2**failures.count / 8, 15))
            with suppress(
                NightclerkError, RPCError
            ):  # If it did not start, the loop comes straight back here.
                self.child = await self._start()
                if afterwards:
                    await afterwards()


def _local_server(vault: Vault, program: str) -> LocalTemporal:
    settings = vault.settings.temporal
    return LocalTemporal(
        program=program,
        log=Path(vault.state, "temporal.log"),
        port=free_port(settings.port),
        http_port=free_port(settings.http_port),
        ui_port=free_port(settings.ui_port),
        database=Path(vault.state, "temporal.db"),
    )


async def _start_worker(vault: Vault, server: LocalTemporal | None) -> Child:
    command = [*OWN_COMMAND, "worker", "--vault", vault.location]
    return Child([*command, "--under-up", server.address if server else ""], Path(vault.state, "worker.log"))


async def _wait_for(worker: Child, client: Client, vault: Vault) -> None:
    while not await has_home_worker(client, vault):
        if not worker.running:
            raise Unavailable(f"The worker did not start: {worker.last_words()} See {worker.log}.")
        await asyncio.sleep(0.1)


async def _keep_history(client: Client) -> None:
    config = NamespaceConfig(workflow_execution_retention_ttl=Duration(seconds=int(_HISTORY.total_seconds())))
    await client.workflow_service.update_namespace(
        UpdateNamespaceRequest(namespace=client.namespace, config=config)
    )


def _addresses(vault: Vault, client: Client, server: LocalTemporal | None) -> Addresses:
    return {
        "temporal": client.service_client.config.target_host,
        "temporal_ui": f"http://127.0.0.1:{server.ui_port}" if server else vault.settings.temporal.ui_url,
        "temporal_http": f"http://127.0.0.1:{server.http_port}" if server else None,
        "web": None,
        "namespace": client.namespace,
        "task_queue": queue_name("vault", vault.id),
    }
