"""Divide the inbox into the parts that are planned one at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...schemas.routing import Planner
from ..base.progress import beat
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.captures import inbox
from .planners.prompt import CAPTURE_TOKENS
from .records import Batch

MODEL_TOKENS = 12_000
MOST_BATCHES = 250
"""Keeps a night's history within a few thousand events. The rest waits for the next night."""
_MODEL_CAPTURES = 60
_OFFLINE_CAPTURES = 500
_OFFLINE_TOKENS = 2_000_000
_READ_AT_ONCE = 200
_LABEL_TOKENS = 40


class Listed(NamedTuple):
    """A capture without its words, so that a large inbox fits in memory."""

    order: tuple[float, float, int]
    id: str
    path: str
    hash: str
    topic: str
    tokens: int


def list_inbox(vault: Vault) -> Iterator[Listed]:
    entries, number = iter(inbox.entries(vault)), 0
    while chunk := list(islice(entries, _READ_AT_ONCE)):
        beat()
        for path, name, capture in inbox.waiting(vault, chunk):
            order = (capture.occurred.timestamp(), capture.captured.timestamp(), number := number + 1)
            topic = capture.project or next(iter(capture.tags), "")
            yield Listed(order, capture.id, path, name, topic, estimate_tokens(capture.text))


def divide(listed: Sequence[Listed], planner: Planner | None, budget: int = MODEL_TOKENS) -> list[Batch]:
    """In order of time; for a model, by topic first, and a topic is cut only if it does not fit alone."""
    ordered = sorted(listed)
    if planner == "offline":
        parts = _packed([ordered], _OFFLINE_CAPTURES, _OFFLINE_TOKENS)
    else:
        topics: dict[str, list[Listed]] = {}
        for item in ordered:
            shown = item._replace(tokens=min(item.tokens, CAPTURE_TOKENS) + _LABEL_TOKENS)
            topics.setdefault(item.topic, []).append(shown)
        parts = _packed(list(topics.values()), _MODEL_CAPTURES, budget)
    return [Batch(planner=planner, files={item.path: item.hash for item in sorted(part)}) for part in parts]


def _packed(topics: Sequence[Sequence[Listed]], most: int, budget: int) -> list[list[Listed]]:
    parts: list[list[Listed]] = [[]]
    used = 0
    for topic in topics:
        if len(parts[-1]) + len(topic) > most or used + sum(item.tokens for item in topic) > budget:
            parts, used = [*parts, []], 0
        for item in topic:
            if parts[-1] and (len(parts[-1]) >= most or used + item.tokens > budget):
                parts.append([])
                used = 0
            parts[-1].append(item)
            used += item.tokens
    return [part for part in parts if part]
