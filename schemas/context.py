"""The brief. A named tuple, because the start hook must not wait for pydantic to load."""

from typing import NamedTuple

DEFAULT_BUDGET = 2000
MAX_BUDGET = 30_000


class Brief(NamedTuple):
    """What a run starts from."""

    text: str
    tokens: int
    left_out: list[str]
    """What did not fit the budget, each with where to find it."""
