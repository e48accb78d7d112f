"""Spans and metrics for the library. They cost nothing, and load nothing, until `workers.telemetry` turns them on.

Attributes are counts, kinds and ids. A path or a query is someone's words, and never goes in.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

Attribute = str | int | float | bool
COUNTERS = {
    "nightclerk.tokens.spent": ("{token}", "Model tokens, in and out."),
    "nightclerk.pages.ingested": ("{page}", "Document pages read."),
}
_LINKS_PER_SPAN = 128  # The SDK's default limit.

_tracer: Any = None
_instruments: dict[str, Callable[[float, dict[str, Attribute]], None]] = {}


def requested() -> bool:
    """Whether the standard variables name somewhere to export to."""
    endpoints = (f"OTEL_EXPORTER_OTLP_{signal}ENDPOINT" for signal in ("", "TRACES_", "METRICS_"))
    return any(map(os.environ.get, endpoints)) and os.environ.get("OTEL_SDK_DISABLED", "").lower() != "true"


def install(tracer: Any, instruments: dict[str, Callable[[float, dict[str, Attribute]], None]]) -> None:
    global _tracer  # noqa: PLW0603 - one for the process, like the SDK's own provider
    _tracer = tracer
    _instruments.update(instruments)


def is_on() -> bool:
    return _tracer is not None


def in_trace() -> bool:
    if _tracer is None:
        return False
    from opentelemetry.trace import get_current_span

    return get_current_span().get_span_context().is_valid


@contextmanager
def span(
    name: str, attributes: dict[str, Attribute] | None = None, *, timed: str = ""
) -> Iterator[dict[str, Attribute]]:
    """Trace a block.

    Gives a dict for attributes that are known only at the end. `timed` names a metric for the duration.
    """
    late: dict[str, Attribute] = {}
    if _tracer is None:
        yield late
        return
    started = time.monotonic()
    with _tracer.start_as_current_span(name, attributes=attributes) as current:
        try:
            yield late
        finally:
            current.set_attributes(late)
            measure(timed, time.monotonic() - started)


@contextmanager
def continuing(trace: object) -> Iterator[None]:
    """Spans in the block belong to the trace of another process, given by its traceparent."""
    if _tracer is None or not (parent := valid_trace(trace)):
        yield
        return
    from opentelemetry import context, propagate

    token = context.attach(propagate.extract({"traceparent": parent}))
    try:
        yield
    finally:
        context.detach(token)


def start_counters(vault_id: str) -> None:
    """Set the counters to zero, since one that first appears above zero shows no increase."""
    for metric in COUNTERS:
        measure(metric, 0, {"nightclerk.vault": vault_id})


def measure(metric: str, value: float, attributes: dict[str, Attribute] | None = None) -> None:
    if instrument := _instruments.get(metric):
        instrument(value, attributes or {})


def current_trace() -> str | None:
    """The W3C traceparent of the work in hand: our own span's, else the one that the caller's shell passed."""
    if _tracer is None:
        return valid_trace(os.environ.get("TRACEPARENT"))
    from opentelemetry.propagate import inject

    inject(carrier := dict[str, str]())
    return carrier.get("traceparent")


def valid_trace(value: object) -> str | None:
    return (
        value
        if isinstance(value, str) and re.fullmatch(r"00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}", value)
        else None
    )


def link_to(name: str, traces: Iterable[str | None]) -> None:
    """Record spans here that link to those of earlier work, such as the captures being filed."""
    if _tracer is None:
        return
    from opentelemetry.propagate import extract
    from opentelemetry.trace import Link, get_current_span

    parents = (extract({"traceparent": trace}) for trace in dict.fromkeys(traces) if valid_trace(trace))
    links = [Link(get_current_span(parent).get_span_context()) for parent in parents]
    for start in range(0, len(links), _LINKS_PER_SPAN):
        _tracer.start_span(name, links=links[start : start + _LINKS_PER_SPAN]).end()
