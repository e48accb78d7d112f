"""What all workflows share: queue names, time limits, retries and progress."""

from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import FailureError

Queue = Literal["vault", "documents", "models"]
"""Only the home serves `vault`, where workflows run and changes are committed. The others scale out."""

QUICK = timedelta(minutes=2)
SLOW = timedelta(minutes=30)
HEARTBEAT = timedelta(seconds=90)
"""For activities that beat on progress, so that a dead worker is noticed long before `SLOW`."""

PATIENT = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_attempts=6)
"""About half a minute. The store still says what is owed, so the next run takes up what this one gives up."""
PAID = RetryPolicy(initial_interval=timedelta(seconds=5), maximum_attempts=3)


def queue_name(queue: Queue, vault_id: str) -> str:
    return f"{queue}-{vault_id}"


def sibling_queue(queue: Queue) -> str:
    """Inside a workflow, that queue of the same vault."""
    return queue_name(queue, workflow.info().task_queue.partition("-")[2])


def cause_of(error: BaseException) -> str:
    """The words that a failed activity or workflow meant for a person."""
    while isinstance(error, FailureError) and error.cause and not getattr(error, "non_retryable", False):
        error = error.cause
    return error.message if isinstance(error, FailureError) else str(error)


class ShowsProgress:
    """A base for workflows. The step shows in the Temporal UI, and on the command line that is waiting."""

    _step = ""

    def step(self, text: str) -> None:
        self._step = text
        workflow.set_current_details(text)

    @workflow.query
    def progress(self) -> str:
        return self._step
