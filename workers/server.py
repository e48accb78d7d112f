"""The local Temporal server, on loopback."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from ..schemas.errors import Unavailable
from .children import Child
from .connection import connect
from .labels import SEARCH_KEYS

_START_SECONDS = 90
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
        child = Child(self._command(), self.log, _NO_CALLS_HOME)
        deadline = time.monotonic() + _START_SECONDS
        try:
            while child.running and time.monotonic() < deadline:
                try:
                    await connect(self.address)
                except Unavailable:
                    await asyncio.sleep(0.05)
                else:
                    return child
            raise Unavailable(f"Temporal did not start: {child.last_words()}. See {self.log}.")
        except BaseException:
            child.stop(grace=0)
            raise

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
