"""How fast the agents and the person work."""

import asyncio
from contextlib import suppress


class Pace:
    """Everyone slows down as the inbox grows, so that a slow machine still gets through its nights."""

    def __init__(self, easy_depth):
        self._easy_depth = easy_depth
        self.over, self._slowness = asyncio.Event(), 1.0

    async def follow(self, files):
        while not self.over.is_set():
            with suppress(Exception):  # The store is down.
                depth = len(await asyncio.to_thread(files.names, "Inbox"))
                self._slowness = max(1, depth / self._easy_depth)
            await self._rest(1)

    async def turns(self, random, shortest, longest):
        """Yields at random gaps until the run is over."""
        while not self.over.is_set():
            yield
            left = random.uniform(shortest, longest)
            while left > 0 and not self.over.is_set():
                await self._rest(step := min(1, left * self._slowness + 0.001))
                left -= step / self._slowness

    async def _rest(self, seconds):
        with suppress(TimeoutError):
            await asyncio.wait_for(self.over.wait(), seconds)
