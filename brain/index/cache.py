"""A bounded memory of what was fetched, so that only the rest is asked for."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Cache(Generic[Key, Value]):
    """Threads may share it. When it is full it starts again, which needs no lock."""

    def __init__(self, most: int = 4096) -> None:
        self._most = most
        self._held: dict[Key, Value] = {}

    def get(self, keys: Iterable[Key], fetch: Callable[[list[Key]], Mapping[Key, Value]]) -> dict[Key, Value]:
        """The values that there are, in the order of the keys. `fetch` is given all that are missing at once."""
        held, asked = self._held, dict.fromkeys(keys)
        found: dict[Key, Value] = {key: held[key] for key in asked if key in held}
        if len(found) == len(asked):
            return found
        self.keep(fetched := fetch([key for key in asked if key not in found]))
        found.update(fetched)
        return {key: found[key] for key in asked if key in found}

    def keep(self, values: Mapping[Key, Value]) -> None:
        if len(values) <= self._most:
            if len(self._held) + len(values) > self._most:
                self._held = {}
            self._held.update(values)
