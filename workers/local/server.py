"""The local Temporal server, on loopback and behind the gate."""

import asyncio
import json
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...brain.base.subprocesses import Child, free_port
from ...schemas.errors import Unavailable
from ..client.connection import connect
from ..client.labels import SEARCH_KEYS

_START_SECONDS = 90
_ATTEMPTS = 3
_GATE = str(Path(__file__).with_name("gate.py"))
_DYNAMIC_CONFIG = (
    "frontend.enableServerVersionCheck=false",
    # For where the server has no network of its own, and a web page could find its port behind the gate.
    'frontend.httpAllowedHosts=["127.0.0.1","127.0.0.1:*","localhost","localhost:*","[::1]:*"]',
    # Otherwise deleting a run that has just ended waits for the queues' next checkpoint.
    "history.transferProcessorEnsureCloseBeforeDelete=false",
)
_NO_CALLS_HOME = {"TEMPORAL_VERSION_CHECK_DISABLED": "1", "TEMPORAL_NOTIFY_ON_NEW_VERSION": "false"}


@dataclass(frozen=True)
class LocalTemporal:
    program: str
    log: Path
    port: int
    http_port: int | None = None
    ui_port: int | None = None
    database: Path | None = None
    """Without one, the server keeps its history in memory."""

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    async def start(self) -> Child:
        """Returns once the server answers."""
        deadline, attempts = time.monotonic() + _START_SECONDS, 0
        while True:
            child = Child(self._command(), self.log, _NO_CALLS_HOME)
            try:
                if await self._answers(child, deadline):
                    return child
            except BaseException:
                child.stop(grace=0)
                raise
            child.stop(grace=0)
            # A start can fail by chance: a port may be taken between being chosen and being bound.
            if (attempts := attempts + 1) == _ATTEMPTS or time.monotonic() > deadline:
                raise Unavailable(f"Temporal did not start: {child.last_words()}. See {self.log}.")

    async def _answers(self, child: Child, deadline: float) -> bool:
        while child.running and time.monotonic() < deadline:
            with suppress(Unavailable):
                await connect(self.address)
                return True
            await asyncio.sleep(0.05)
        return False

    def _command(self) -> list[str]:
        ports = {"--port": self.port, "--http-port": self.http_port, "--ui-port": self.ui_port}
        inner = {option: free_port() for option, port in ports.items() if port}
        routes = [
            (ports[option], port, "tcp" if option == "--port" else "http") for option, port in inner.items()
        ]
        command = [sys.executable, "-I", "-S", _GATE, json.dumps(routes)]
        command += [self.program, "server", "start-dev", "--ip", "127.0.0.1", "--log-level", "error"]
        command += [f"{option}={port}" for option, port in inner.items()]
        command += [f"--dynamic-config-value={value}" for value in _DYNAMIC_CONFIG]
        command += [] if self.ui_port else ["--headless"]
        if self.database:  # What `forget` deletes is overwritten.
            command += ["--db-filename", str(self.database), "--sqlite-pragma", "secure_delete=on"]
        return command + [f"--search-attribute={key.name}=Keyword" for key in SEARCH_KEYS]
