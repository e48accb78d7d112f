"""Another team's workflow leaves a note in the vault. It needs only Temporal, and the `id` in nightclerk.toml.

    TEMPORAL_ADDRESS=127.0.0.1:7233 python examples/temporal_workflow.py VAULT_ID

`nightclerk up` prints the address. If no nightclerk worker is running, the capture waits in Temporal.
"""

import asyncio
import sys
import uuid
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from nightclerk.interfaces import CaptureClient


class Memory:
    def __init__(self, captures: CaptureClient) -> None:
        self._captures = captures

    @activity.defn
    async def remember(self, text: str) -> None:
        """A workflow cannot signal-with-start, so an activity does. The run makes a retry harmless."""
        await self._captures.signal(text, run=activity.info().workflow_id, type="knowledge")


@workflow.defn
class Deploy:
    @workflow.run
    async def run(self, version: str) -> None:
        await workflow.execute_activity_method(
            Memory.remember,
            f"Checkout {version} is in production.",
            start_to_close_timeout=timedelta(seconds=30),
        )


async def main(vault_id: str) -> None:
    captures = await CaptureClient.connect(vault_id, agent="deployer")
    client, memory = captures.client, Memory(captures)
    async with Worker(client, task_queue="deploys", workflows=[Deploy], activities=[memory.remember]):
        await client.execute_workflow(Deploy.run, "2.4.1", id=f"deploy-{uuid.uuid4()}", task_queue="deploys")
    print("Deployed, and noted.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
