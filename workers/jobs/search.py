"""Inside `up`, the index is kept warm, so that a search finds nothing left to do."""

import asyncio
import threading

from temporalio.client import Client

from ...brain.vault import Vault
from .job import Job


def job(vault: Vault) -> Job:
    async def keep_warm(_: Client) -> None:
        stop = threading.Event()
        try:
            await asyncio.to_thread(_watch, vault, stop)
        finally:
            stop.set()

    return Job(service=keep_warm)


def _watch(vault: Vault, stop: threading.Event) -> None:
    from ...brain.search import open_index

    open_index(vault).watch(stop)
