"""OpenTelemetry over OTLP, when the standard OTEL_* variables ask for it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from ..brain.base import telemetry

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_GAUGES = {
    "nightclerk.inbox.depth": ("{capture}", "Captures waiting to be filed."),
    "nightclerk.inbox.age": ("s", "How long the oldest has waited."),
    "nightclerk.review.backlog": ("{question}", "Files in Review."),
    "nightclerk.night.last_success": ("s", "When a night last ended well, since the epoch."),
    "nightclerk.problems": ("{problem}", "Overdue or failed work."),
    "nightclerk.index.lag": ("{section}", "Sections that have no vector yet."),
}
_EXPORT_SECONDS = 2  # A command waits this long, for each signal, on a collector that is down.


@cache
def turn_on() -> None:
    """Set up export. Once for the process. If the program around us has set up its own providers, they are used."""
    if not telemetry.requested():
        return
    from temporalio.contrib.opentelemetry import create_tracer_provider

    resource = Resource.create()
    if str(resource.attributes.get("service.name", "")).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "nightclerk"}))
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        provider = create_tracer_provider(resource=resource)
        if spans := _exporter("TRACES", "trace_exporter", "OTLPSpanExporter"):
            provider.add_span_processor(BatchSpanProcessor(_WithoutMessages(spans), max_queue_size=65536))
        trace.set_tracer_provider(provider)
        if points := _exporter("METRICS", "metric_exporter", "OTLPMetricExporter"):
            metrics.set_meter_provider(MeterProvider([PeriodicExportingMetricReader(points)], resource))
    meter = metrics.get_meter("nightclerk")
    latency = meter.create_histogram(
        "nightclerk.search.duration", "s", "One search.", explicit_bucket_boundaries_advisory=_SECONDS
    )
    instruments: dict[str, Any] = {"nightclerk.search.duration": latency.record}
    instruments |= {
        name: meter.create_counter(name, *about).add for name, about in telemetry.COUNTERS.items()
    }
    instruments |= {name: _steady_gauge(meter, name, *about) for name, about in _GAUGES.items()}
    telemetry.install(trace.get_tracer("nightclerk"), instruments)


@contextmanager
def command_span(name: str) -> Iterator[None]:
    """The root of a command's trace, below the caller's own if TRACEPARENT names one."""
    turn_on()
    with telemetry.continuing(os.environ.get("TRACEPARENT")), telemetry.span(f"nightclerk {name}"):
        yield


def temporal_plugins() -> list[Any]:
    from temporalio.contrib.opentelemetry import OpenTelemetryPlugin, create_tracer_provider

    turn_on()
    provider = trace.get_tracer_provider()
    # Spans inside a workflow need the SDK's own provider, which keeps their ids the same on replay.
    replay_safe = telemetry.is_on() and type(provider).__module__.startswith(
        create_tracer_provider.__module__
    )
    return [OpenTelemetryPlugin(add_temporal_spans=True)] if replay_safe else []


def flush() -> None:
    for provider in (trace.get_tracer_provider(), metrics.get_meter_provider()):
        if force_flush := getattr(provider, "force_flush", None):
            force_flush(3000)


def _steady_gauge(meter: metrics.Meter, name: str, unit: str, description: str) -> Any:
    """A gauge that repeats its last value at every export, so that it has no gaps between readings."""
    latest: dict[tuple[Any, ...], metrics.Observation] = {}
    meter.create_observable_gauge(name, [lambda _: list(latest.values())], unit, description)
    return lambda value, labels: latest.update({tuple(labels.items()): metrics.Observation(value, labels)})


def _exporter(signal: str, module: str, name: str) -> Any:
    def setting(suffix: str) -> str | None:
        return os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{suffix}") or os.environ.get(
            f"OTEL_EXPORTER_OTLP_{suffix}"
        )

    if not setting("ENDPOINT") or os.environ.get(f"OTEL_{signal}_EXPORTER") == "none":
        return None
    transport = "grpc" if setting("PROTOCOL") == "grpc" else "http"
    return getattr(import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{module}"), name)(
        timeout=None if setting("TIMEOUT") else _EXPORT_SECONDS
    )


class _WithoutMessages(SpanExporter):
    """An error's message may quote a note, so only its type is exported."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self._exporter.export([_without_messages(span) for span in spans])

    def shutdown(self) -> None:
        self._exporter.shutdown()


def _without_messages(span: ReadableSpan) -> ReadableSpan:
    if not span.events and not span.status.description:
        return span
    events = [
        Event(
            event.name,
            {"exception.type": (event.attributes or {}).get("exception.type", "")},
            event.timestamp,
        )
        for event in span.events
    ]
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=span.attributes,
        events=events,
        links=span.links,
        kind=span.kind,
        status=trace.Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
