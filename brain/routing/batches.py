"""Divide captures into packets: whole conversations of one project, today's before a backfill's."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from ...schemas.capture import Capture
from ..base.progress import beat
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.captures.git_commit import is_commit
from .checks.evidence import is_talk, project_of
from .planners.shown import shown

_MOST_PLAIN = 60
"""Each needs an answer of its own, which an exchange does not."""
_OFFLINE_CAPTURES = 500
_OFFLINE_TOKENS = 2_000_000
_READ_AT_ONCE = 200
_BACKFILLED = timedelta(hours=36)


class Listed(NamedTuple):
    """A capture without its words, so that a large inbox fits in memory."""

    occurred: datetime
    captured: datetime
    number: int
    id: str
    path: str
    hash: str
    project: str
    conversation: str | None
    tokens: int
    """For a model, of what a packet shows of it."""


def list_capture(capture: Capture, number: int, path: str = "", hash: str = "", *, for_model: bool) -> Listed:
    tokens = estimate_tokens(shown(capture) if for_model else capture.text)
    conversation = (capture.conversation or capture.run or "") if is_talk(capture) else None
    project = (project_of(capture) or "").casefold()
    return Listed(
        capture.occurred, capture.captured, number, capture.id, path, hash, project, conversation, tokens
    )


def list_inbox(vault: Vault, *, for_model: bool = False) -> Iterator[Listed]:
    entries, number = iter(inbox.entries(vault)), 0
    while chunk := list(islice(entries, _READ_AT_ONCE)):
        beat()
        for path, name, capture in inbox.waiting(vault, chunk):
            if not is_commit(capture):
                yield list_capture(capture, number := number + 1, path, name, for_model=for_model)


def in_time_order(listed: Sequence[Listed]) -> list[list[Listed]]:
    """The parts for the offline planner."""
    return _packed([[item] for item in sorted(listed)], _OFFLINE_TOKENS, _OFFLINE_CAPTURES)


def packets(listed: Sequence[Listed], budget: int) -> list[list[Listed]]:
    """The packets for a model. A conversation is cut, between exchanges, only if it does not fit one alone."""
    units: dict[tuple[str, str], list[Listed]] = {}
    for item in sorted(listed):
        units.setdefault(
            (item.project, item.id if item.conversation is None else item.conversation), []
        ).append(item)
    groups: dict[tuple[bool, str], list[list[Listed]]] = {}
    for (project, _), unit in units.items():
        is_backfill = all(item.captured - item.occurred > _BACKFILLED for item in unit)
        groups.setdefault((is_backfill, project), []).append(unit)
    ordered = sorted(groups, key=lambda key: key[0])
    return [packet for key in ordered for packet in _packed(groups[key], budget, _MOST_PLAIN)]


def _packed(units: Sequence[Sequence[Listed]], budget: int, most: int) -> list[list[Listed]]:
    parts, used, plain = [list[Listed]()], 0, 0
    for unit in units:
        size = sum(item.tokens for item in unit)
        for item in unit:
            needed = size if item is unit[0] and size <= budget else item.tokens
            if parts[-1] and (plain >= most or used + needed > budget):
                parts.append([])
                used = plain = 0
            parts[-1].append(item)
            used, plain = used + item.tokens, plain + (item.conversation is None)
    return [part for part in parts if part]
