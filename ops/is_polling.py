"""A worker's health check: exits 0 if Temporal has lately seen this machine ask for work on the given queue."""

import asyncio
import socket
import sys
import time

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from nightclerk.brain.vault import Vault
from nightclerk.schemas.errors import NightclerkError
from nightclerk.workers.client.connection import connect

_LATELY_SECONDS = 180  # An idle worker asks once a minute.


async def is_polling(queue: str) -> bool:
    client = await connect()
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=f"{queue}-{Vault.open().id}"),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    return any(
        poller.identity.endswith(f"@{socket.gethostname()}")
        and time.time() - poller.last_access_time.seconds < _LATELY_SECONDS
        for poller in (await client.workflow_service.describe_task_queue(request)).pollers
    )


if __name__ == "__main__":
    try:
        sys.exit(0 if asyncio.run(is_polling(sys.argv[1])) else f"No worker here is polling {sys.argv[1]}.")
    except NightclerkError as error:
        sys.exit(str(error))
