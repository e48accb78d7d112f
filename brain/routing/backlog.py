"""Backfilled conversations that no night has planned. They lie in the stream, and enter the inbox a share at a time.

The record names pages of the stream, each with the time from which its exchanges were backfilled. Losing it costs
little: `refile` still finds whatever no model has read.
"""

from collections.abc import Collection, Iterable
from datetime import date

from ...schemas.capture import Capture
from ..base.progress import beat
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.exchange import is_exchange, parse_exchange, standing
from ..vault.changes.commit import settled
from ..vault.layout import internal
from ..vault.records import load_table, save_table
from .planners.offline.standing import standing_rules
from .planners.shown import shown
from .refiling import dealt_with

_FILE = internal("routing", "backlog.json")


def add(vault: Vault, exchanges: Iterable[Capture]) -> None:
    with settled(vault, "noting what a backfill leaves for the night"):
        pages = load_table(vault, _FILE)
        for capture in exchanges:
            page, at = stream.page_of(vault.layout, capture), int(capture.captured.timestamp())
            pages[page] = min(pages.get(page, at), at)
        save_table(vault, _FILE, pages)


def newest_day(vault: Vault) -> date | None:
    return max(filter(None, map(stream.day_of, load_table(vault, _FILE))), default=None)


def draw_for_model(vault: Vault, tokens: int) -> None:
    """Put the newest conversations in the inbox, until they come to `tokens`."""
    pages = load_table(vault, _FILE)
    read = dealt_with(vault) if pages else ()
    for page in sorted(pages, reverse=True):
        if tokens <= 0:
            return
        conversations: dict[str | None, list[Capture]] = {}
        for capture in _owed(vault, page, pages[page], read):
            conversations.setdefault(capture.conversation, []).append(capture)
        drawn = list[Capture]()
        while conversations and tokens > 0:
            drawn += (whole := conversations.popitem()[1])
            tokens -= sum(estimate_tokens(shown(capture)) for capture in whole)
        _draw(vault, drawn, [] if conversations else [page])


def draw_rules(vault: Vault) -> None:
    """Put the exchanges that lay down a rule in the inbox. Without a model nothing else is taken from them."""
    if pages := load_table(vault, _FILE):
        read = dealt_with(vault)
        owed = (capture for page, since in pages.items() for capture in _owed(vault, page, since, read))
        _draw(vault, list(filter(_lays_down_a_rule, owed)), pages)


def _lays_down_a_rule(capture: Capture) -> bool:
    return any(map(standing_rules, parse_exchange(capture.text).said_by("person")))


def _owed(vault: Vault, page: str, since: int, read: Collection[str]) -> list[Capture]:
    beat()
    exchanges = standing(
        entry.capture for entry in stream.read_page(vault, page) if is_exchange(entry.capture)
    )
    unread = [item for item in exchanges if item.captured.timestamp() >= since and item.id not in read]
    filed = ledger.look_up(vault.store, (capture.id for capture in unread))
    return sorted((item for item in unread if filed.get(item.id)), key=lambda item: item.occurred)


def _draw(vault: Vault, captures: list[Capture], finished: Collection[str]) -> None:
    """They are then as any that a night has copied to the stream and has yet to file."""
    with settled(vault, "taking up backfilled conversations"):
        filed = ledger.look_up(vault.store, (capture.id for capture in captures))
        drawn = [capture for capture in captures if filed.get(capture.id)]
        for capture in drawn:
            inbox.place(vault, capture)
            beat()
        ledger.correct(vault.store, dict.fromkeys(capture.id for capture in drawn))
        pages = load_table(vault, _FILE)
        save_table(vault, _FILE, {page: since for page, since in pages.items() if page not in finished})
