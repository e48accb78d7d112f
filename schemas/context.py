"""The brief. A named tuple, because the start hook must not wait for pydantic to load."""

from typing import NamedTuple, TypedDict

DEFAULT_BUDGET = 2000
MAX_BUDGET = 30_000


class BriefPart(TypedDict):
    name: str
    """Such as `rules`, `profile`, `left_off` or `open_work`."""
    lines: list[str]
    """As they stand in the text. A part with none has no heading there."""


class Brief(NamedTuple):
    """What a run starts from."""

    text: str
    tokens: int
    left_out: list[str]
    """What did not fit the budget, each with where to find it."""
    parts: list[BriefPart]
