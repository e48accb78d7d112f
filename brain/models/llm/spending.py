"""Tokens spent each day, on every machine. A call's record is in its file name, so one listing adds them up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ....schemas.errors import Unavailable
from ...base import telemetry
from ...base.ids import random_id
from ...base.locks import file_lock
from ...vault import Vault
from ...vault.layout import internal
from ...vault.vault import local_store
from .errors import OverBudget

SHORTEST_ANSWER = 1000


def spent_today(vault: Vault) -> int:
    """The tokens spent today, with those of the calls that are under way on this machine."""
    stores = (local_store(vault.location, "spending"), vault.store)
    counts = (name.partition("-")[0] for store in stores for name in store.children(_folder(vault)))
    return sum(int(count) for count in counts if count.isdigit())


@contextmanager
def allowance(vault: Vault, request_tokens: int, wanted: int) -> Iterator[int]:
    """Set a request's tokens aside while it runs, and give the room that is left for its answer.

    So calls made side by side cannot each count on the same tokens, and one whose process dies stays counted.
    """
    local, held = local_store(vault.location, "spending"), _name(vault, request_tokens + SHORTEST_ANSWER)
    with file_lock(os.path.join(vault.state, "spending.lock"), "adding up the tokens spent"):
        left = vault.settings.claude.token_budget - spent_today(vault) - request_tokens
        if left < min(wanted, SHORTEST_ANSWER):
            raise over_budget(vault)
        local.create(held, b"under way\n")
    try:
        yield min(wanted, left)
    finally:
        local.discard(held)


def record(vault: Vault, tokens: int, purpose: str) -> None:
    if not tokens:
        return
    telemetry.measure("nightclerk.tokens.spent", tokens, {"nightclerk.vault": vault.id})
    entry = (_name(vault, tokens), f"{purpose}\n".encode())
    try:
        vault.store.create(*entry)
        _clear_past_days(vault)
    except Unavailable:  # The answer has been paid for, so it must not be lost with the record.
        local_store(vault.location, "spending").create(*entry)


def _clear_past_days(vault: Vault) -> None:
    with suppress(Unavailable):
        for store in (vault.store, local_store(vault.location, "spending")):
            for day in store.children(internal("spending")):
                if (folder := internal("spending", day)) < _folder(vault):
                    store.discard_folder(folder)


def over_budget(vault: Vault, tokens: int = 0) -> OverBudget:
    budget = vault.settings.claude.token_budget
    return OverBudget(
        f"Today's budget of {budget:,} tokens does not cover this. Wait a day, or raise claude.token_budget.",
        tokens,
    )


def _name(vault: Vault, tokens: int) -> str:
    return f"{_folder(vault)}/{tokens}-{random_id()}"


def _folder(vault: Vault) -> str:
    return internal("spending", vault.now().date().isoformat())
