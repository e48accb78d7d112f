"""How fast the agents and the person work."""

import asyncio
from contextlib import suppress

_EASY_DEPTH = 8


class Pace:
    """Everyone slows down as the inbox grows, so that a slow machine still gets through its nights."""

    def __init__(self):
        self.over, self._slowness = asyncio.Event(), 1.0

    async def follow(self, files):
        while not self.over.is_set():
            with suppress(Exception):  # The store is down.
                depth = len(await asyncio.to_thread(files.names, "Inbox"))
                self._slowness = max(1, depth / _EASY_DEPTH)
            await self._rest(1)

    async def turns(self, random, shortest, longest):
        """Yields at random gaps until the run is over."""
        while not self.over.is_set():
            yield
            await self._rest(random.uniform(shortest, longest) * self._slowness)

    async def _rest(self, seconds):
        with suppress(TimeoutError):
            await asyncio.wait_for(self.over.wait(), seconds)
