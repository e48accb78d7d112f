"""Phrases that many messages share."""

from collections.abc import Sequence


def some(items: Sequence[object], most: int) -> str:
    """List the first few items, as in "a, b and 3 more"."""
    return ", ".join(map(str, items[:most])) + (
        f" and {len(items) - most:,} more" if len(items) > most else ""
    )
