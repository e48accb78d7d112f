"""`worker`: serve some of a vault's queues on any Temporal."""

import logging
from collections.abc import Sequence

from ..brain.vault import Vault
from ..workflows.policy import Queue
from .client import up_address
from .client.connection import connect
from .local.lifetime import until_signalled
from .upkeep import keep_up, while_home
from .worker import working

log = logging.getLogger("nightclerk.worker")


async def work(
    vault: Vault, queues: Sequence[Queue], *, grace: float, slots: int | None, under_up: str | None
) -> None:
    """Serve the queues.

    Runs until signalled. `under_up` is set by `up`, which does the upkeep: its server's address, if it has one.
    """
    running = None if up_address.cluster_configured() else up_address.addresses(vault)
    client = await connect(under_up or (running["temporal"] if running else None))
    async with working(client, vault, queues, grace=grace, slots=slots):
        log.info("Serving %s for vault %s", ", ".join(queues), vault.id)
        duties = [while_home(vault)] if "vault" in queues else []
        if "vault" in queues and under_up is None and not running:
            duties.append(keep_up(client, vault))
        await until_signalled(*duties)
        log.info("Stopping; running activities have %s seconds to finish", grace)
