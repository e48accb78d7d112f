"""The local Temporal server, on loopback."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...brain.base.subprocesses import Child
from ...schemas.errors import Unavailable
from ..client.connection import connect
from ..client.labels import SEARCH_KEYS

_START_SECONDS = 90
_ATTEMPTS = 3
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
        command = [self.program, "server", "start-dev", "--ip", "127.0.0.1", "--port", str(self.port)]
        command += [
            "--log-level",
            "error",
            "--dynamic-config-value",
            "frontend.enableServerVersionCheck=false",
        ]
        command += ["--ui-port", str(self.ui_port)] if self.ui_port else ["--headless"]
        command += ["--http-port", str(self.http_port)] if self.http_port else []
        command += ["--db-filename", str(self.database)] if self.database else []
        return command + [
            part for key in SEARCH_KEYS for part in ("--search-attribute", f"{key.name}=Keyword")
        ]
