"""What documents registers."""

import asyncio

from temporalio.client import Client

from ...activities.ingest import Documents
from ...brain.documents.workspace import owed_now
from ...brain.vault import Vault
from ...workflows.ingest import Ingest
from ..client.ingestion import start_ingest
from ..drops import DropWatcher
from .job import Job


def job(vault: Vault) -> Job:
    steps = Documents(vault)

    async def take_up_what_is_owed(client: Client) -> None:
        for submission in await asyncio.to_thread(owed_now, vault):
            await start_ingest(client, vault, submission)

    return Job(
        workflows=[Ingest],
        activities={
            "vault": [
                steps.admit_document,
                steps.publish_source,
                steps.annotate_source,
                steps.finish_document,
                steps.refuse_document,
                steps.give_up_document,
            ],
            "documents": [steps.fetch_document, steps.survey_document, steps.read_pages, steps.read_figures],
            "models": [steps.describe_figures],
        },
        reconcile=take_up_what_is_owed,
        service=lambda client: DropWatcher(client, vault).watch(),
    )
