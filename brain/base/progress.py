"""The heartbeat. Long work calls `beat` as it advances, and a worker passes that on to Temporal."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Result = TypeVar("Result")

_listener: ContextVar[Callable[[], None] | None] = ContextVar("progress", default=None)


def beat() -> None:
    """Say that the work has advanced. It is cheap enough for any loop, and does nothing if nobody listens."""
    if listener := _listener.get():
        listener()


@contextmanager
def listening(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` at each `beat` in this block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def while_beating(call: Callable[[], Result]) -> Result:
    """Make a blocking call, beating every second. The call needs its own deadline, or a hang would go unseen."""
    if _listener.get() is None:
        return call()
    from concurrent.futures import Future, wait

    answer: Future[Result] = Future()

    def make() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    # A daemon, so that stopping the worker does not wait for a slow server.
    threading.Thread(target=copy_context().run, args=(make,), daemon=True).start()
    while True:
        beat()
        if wait([answer], timeout=1).done:
            return answer.result()
