"""What all workflows share: queue names, time limits, retries and progress."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, Literal, TypeVar, TypeVarTuple

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import FailureError

Input = TypeVarTuple("Input")
Result = TypeVar("Result")

Queue = Literal["vault", "documents", "models"]
"""Only the home serves `vault`, where workflows run and changes are committed. The others scale out."""

QUICK = timedelta(minutes=2)
SLOW = timedelta(minutes=30)
HEARTBEAT = timedelta(seconds=90)
"""Activities beat as they advance, so a dead worker is noticed long before `SLOW`."""

PATIENT = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_attempts=6)
"""About half a minute. The store still says what is owed, so the next run takes up what this one gives up."""
PAID = RetryPolicy(initial_interval=timedelta(seconds=5), maximum_attempts=3)


def run_activity(
    method: Callable[[Any, *Input], Result],
    *input: *Input,
    summary: str,
    queue: Queue = "vault",
    retry: RetryPolicy = PATIENT,
    limit: timedelta = SLOW,
    heartbeat: timedelta = HEARTBEAT,
    priority: int | None = None,
) -> Awaitable[Result]:
    """Run an activity with its input, if it takes one. A lower `priority` goes first, and 3 is the default."""
    return workflow.execute_activity_method(
        method,
        args=input,
        task_queue=sibling_queue(queue),
        start_to_close_timeout=limit,
        heartbeat_timeout=heartbeat,
        retry_policy=retry,
        priority=Priority(priority_key=priority),
        summary=summary,
    )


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
