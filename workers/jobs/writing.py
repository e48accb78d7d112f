"""What captures and edits from other machines register."""

import asyncio
from functools import partial

from temporalio.client import Client

from ...activities.writing import Writing
from ...brain.vault import Vault
from ...brain.vault.captures import inbox
from ...brain.vault.changes.commit import recover
from ...workflows.capture import Capture
from ...workflows.edit import Edit
from ..salvage import keep_salvaging
from .job import Job


def job(vault: Vault) -> Job:
    writing = Writing(vault)

    async def reconcile(_: Client) -> None:
        await asyncio.to_thread(recover, vault)
        await asyncio.to_thread(inbox.empty_outbox, vault)

    return Job(
        workflows=[Capture, Edit],
        activities={"vault": [writing.store_captures, writing.commit_change]},
        reconcile=reconcile,
        service=partial(keep_salvaging, vault),
    )
