"""Things that the planner has met today, found again by likeness."""

from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np

from ...inputs.planner_input import PlannerInput

Item = TypeVar("Item")
_FOUND = 12


class Nearest(Generic[Item]):
    def __init__(self, day: PlannerInput) -> None:
        self._day = day
        self._items: list[Item] = []
        self._vectors = np.zeros((0, 0), np.float32)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def add(self, item: Item, vector: np.ndarray) -> None:
        if (count := len(self._items)) == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * count + 64, len(vector)))
        self._vectors[count] = vector
        self._items.append(item)

    def remove(self, item: Item) -> None:
        at = self._items.index(item)
        self._items[at], self._vectors[at] = self._items[-1], self._vectors[len(self._items) - 1]
        self._items.pop()

    def to(self, capture: str) -> list[tuple[Item, float]]:
        """With their similarities to that capture, the closest first."""
        if not self._items:
            return []
        alike = self._day.likeness(self._vectors[: len(self._items)] @ self._day.around[capture].vector)
        closest = np.argsort(-alike, kind="stable")[:_FOUND].tolist()
        return [(self._items[at], float(alike[at])) for at in closest]
