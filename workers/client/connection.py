"""Reaching Temporal: the one that `up` runs, or any other named by the SDK's standard settings."""

import asyncio
import logging
from functools import cache
from typing import Any

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError

from ...brain.base import telemetry
from ...schemas.errors import Unavailable

_CONNECT_SECONDS = 10


async def connect(address: str | None = None, namespace: str = "default") -> Client:
    """Connect to Temporal.

    With no address, the address, namespace, TLS and API key come from TEMPORAL_* and its profile file.
    """
    options: dict[str, Any] = {"target_host": address, "namespace": namespace}
    try:
        if address is None:
            options = {"target_host": "127.0.0.1:7233", **ClientConfig.load_client_connect_config()}
        if telemetry.requested():
            from ..telemetry import temporal_plugins

            options["plugins"] = temporal_plugins()
        async with asyncio.timeout(_CONNECT_SECONDS):
            client = await Client.connect(
                **options, data_converter=pydantic_data_converter, runtime=_runtime()
            )
            await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=client.namespace)
            )
    except RPCError as error:
        raise Unavailable(
            f"Temporal refused us: {error.message}. Check TEMPORAL_NAMESPACE and the key."
        ) from error
    except (RuntimeError, ValueError, TimeoutError) as error:
        server = options["target_host"]  # The SDK tells these apart only in its message.
        if "Unauthenticated" in str(error) or "PermissionDenied" in str(error):
            raise Unavailable(f"Temporal at {server} refused the key. Check TEMPORAL_API_KEY.") from error
        if "Certificate" in str(error):
            raise Unavailable(
                f"The certificate of {server} was not accepted. Check TEMPORAL_TLS_*."
            ) from error
        raise Unavailable(
            f"Cannot reach Temporal at {server or 'the configured address'}. "
            "Start it with `nightclerk up`, or check TEMPORAL_ADDRESS."
        ) from error
    return client


@cache
def _runtime() -> Runtime:
    """The SDK's own messages go to Python's logging, where a command keeps them off the terminal."""
    logger = logging.getLogger("temporalio")
    logger.addHandler(logging.NullHandler())
    forwarded = LoggingConfig(filter=TelemetryFilter("WARN", "ERROR"), forwarding=LogForwardingConfig(logger))
    return Runtime(telemetry=TelemetryConfig(logging=forwarded))
