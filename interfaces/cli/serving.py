"""Commands that keep running."""

import os
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from enum import StrEnum
from typing import Annotated, Any, NoReturn, cast

import typer

from ...brain.base import telemetry
from ...schemas.errors import NightclerkError
from .session import Session, command

app = typer.Typer()


class QueueName(StrEnum):
    vault = "vault"
    documents = "documents"
    models = "models"


@command(app, example="nightclerk up")
def up(session: Session) -> None:
    """Run the nights, the drop folder and the web page. It runs Temporal too, until Ctrl-C."""
    from ...workers.local.lifetime import until_signalled
    from ...workers.local.up import up as run_up
    from .. import up_socket
    from ..web import server

    vault = session.brain._vault
    night = f"{vault.settings.schedule.night} {vault.config.timezone}"

    async def serve(stack: AsyncExitStack, addresses: dict[str, str | None]) -> None:
        await stack.enter_async_context(up_socket.serving(vault))
        addresses["web"] = await stack.enter_async_context(server.serving(vault, addresses))

    def described(addresses: dict[str, str | None]) -> str:
        names = {"web": "Web page", "temporal_ui": "Temporal UI", "temporal": "Temporal"}
        names |= {"temporal_http": "Temporal HTTP", "task_queue": "Task queue"}
        rows = [f"  {name:<14} {addresses[key]}" for key, name in names.items() if addresses[key]]
        return "\n".join(
            [f"nightclerk is up for {vault.location}", *rows, f"The night runs at {night}. Ctrl-C stops it."]
        )

    _serve(
        session,
        until_signalled(run_up(vault, serve, lambda addresses: session.show(addresses, described))),
    )


@command(app, example="TEMPORAL_ADDRESS=temporal:7233 nightclerk worker --queue documents")
def worker(
    session: Session,
    queue: Annotated[
        list[QueueName] | None, typer.Option(help="Can be repeated. Default: all three.")
    ] = None,
    slots: Annotated[int | None, typer.Option(min=1, help="Activities at once, for each queue.")] = None,
    grace: Annotated[
        float, typer.Option(min=0, help="Seconds that activities get to finish at shutdown.")
    ] = 30,
    under_up: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve a vault's task queues on a cluster. The TEMPORAL_* variables name it.

    Only the vault's home may serve `vault`; that worker also keeps the schedules and watches the drop folder.
    """
    from ...workers.standalone import work

    queues = cast(Any, list(dict.fromkeys(name.value for name in queue or QueueName)))
    _serve(session, work(session.brain._vault, queues, grace=grace, slots=slots, under_up=under_up))


def _serve(session: Session, work: Coroutine[Any, Any, None]) -> NoReturn:
    """Exits without waiting for threads: one may be minutes into indexing, and all of it can be resumed."""
    import asyncio

    from ...workers.logs import log_to
    from . import fail

    log_to(sys.stderr)
    status = 0
    try:
        asyncio.new_event_loop().run_until_complete(work)
    except NightclerkError as error:
        status = fail(error, as_json=session.json)
    if telemetry.is_on():
        from ...workers.telemetry import flush

        flush()
    sys.stdout.flush()
    os._exit(status)
