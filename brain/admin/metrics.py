"""The figures that an operator watches."""

import time

from ..vault import Vault, health
from ..vault.captures import inbox
from ..vault.layout import is_markdown


def review_count(vault: Vault) -> int:
    return sum(is_markdown(entry.path) for entry in vault.store.walk(vault.layout.review))


def gauges(vault: Vault) -> dict[str, float]:
    """The current values, by metric name."""
    unfiled = inbox.entries(vault)
    figures = {
        "nightclerk.inbox.depth": len(unfiled),
        "nightclerk.inbox.age": time.time() - unfiled[0].modified if unfiled else 0.0,
        "nightclerk.review.backlog": review_count(vault),
        "nightclerk.problems": len(health.overdue(vault, unfiled)),
    }
    if night := health.last_success(vault, "night"):
        figures["nightclerk.night.last_success"] = night.timestamp()
    return figures
