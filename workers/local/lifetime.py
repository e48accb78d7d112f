"""How a long-running process ends."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any


async def until_signalled(*work: Coroutine[Any, Any, Any]) -> None:
    """Run all of `work` until Ctrl-C, SIGTERM or SIGHUP, or until one part ends."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
            loop.add_signal_handler(number, stop.set)
    await first_of(stop.wait(), *work)


async def first_of(*work: Coroutine[Any, Any, Any]) -> None:
    """Run all of `work` until one part ends, then cancel the rest and let them tidy up."""
    tasks = [asyncio.create_task(part) for part in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
