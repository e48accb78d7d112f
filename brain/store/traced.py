"""A span around each request to a store."""

from collections.abc import Callable
from typing import Any, cast

from ..base import telemetry
from .base import Store

_TRACED = ("read", "stat", "children", "create", "replace", "remove", "put", "discard")


def traced(store: Store) -> Store:
    """Put a span around each request of the store, in place, so that it keeps its class."""
    kind = "folder" if store.root else "s3"

    def with_span(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            if not telemetry.in_trace():  # Background upkeep would otherwise start a trace for every file.
                return method(*arguments, **options)
            with telemetry.span(f"store {name}", {"nightclerk.store": kind}):
                return method(*arguments, **options)

        return call

    for name in _TRACED:
        setattr(store, name, with_span(name, cast(Callable[..., Any], getattr(store, name))))
    return store
