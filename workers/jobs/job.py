"""What one feature asks of the workers and of `up`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from temporalio.client import Client

from ...workflows.policy import Queue


@dataclass(frozen=True)
class Timetable:
    """A workflow that runs by itself, in the vault's time zone."""

    name: str
    workflow: Callable[..., Awaitable[Any]]
    """Its `run` method."""
    summary: str
    at: str
    """As "03:00"."""
    weekday: int | None = None
    """0 is Sunday. None is every day."""
    arguments: Sequence[Any] = ()
    timeout: timedelta = timedelta(hours=12)
    owed: Callable[[], bool] | None = None
    """Whether the store shows a missed run. It is asked when Temporal has no memory of the schedule."""


@dataclass(frozen=True)
class Job:
    workflows: Sequence[type] = ()
    """These all run on the `vault` queue."""
    activities: Mapping[Queue, Sequence[Callable[..., Any]]] = field(default_factory=dict)
    """Plain functions run in threads. A `NightclerkError` is retried only if it is `Unavailable`."""
    timetables: Sequence[Timetable] = ()
    reconcile: Callable[[Client], Awaitable[None]] | None = None
    """Called by `up` at its start and every few minutes, to take up whatever the store says is owed."""
    service: Callable[[Client], Awaitable[None]] | None = None
    """Runs inside `up` until it is cancelled, and is started again if it fails."""
