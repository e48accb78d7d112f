"""Child processes that cannot outlive their parent, even if it is killed."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

OWN_COMMAND = (sys.executable, "-P", "-m", "nightclerk.interfaces.cli")

# The program takes over the shell's process. Beside it waits a subshell on a pipe that only the parent
# holds open: when that closes, for whatever reason, the subshell ends the whole process group.
_TETHER = (
    'exec 3<&0; (trap "" TERM INT; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
)
_LARGEST_LOG = 10 * 1024 * 1024


class Child:
    """Runs `command` in a process group of its own, with its output added to the file `log`."""

    def __init__(self, command: Sequence[str], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        if log.exists() and log.stat().st_size > _LARGEST_LOG:
            log.replace(log.with_suffix(".old"))
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "sh", *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env={**os.environ, **(env or {})},
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def last_words(self) -> str:
        lines = self.log.read_bytes()[-2000:].decode("utf-8", "replace").strip().splitlines()
        last = lines[-1] if lines else "it printed nothing"
        return last if len(last) <= 300 else f"…{last[-300:]}"  # A chain of errors ends with its cause.

    async def ended(self) -> None:
        while self.running:
            await asyncio.sleep(0.5)

    def stop(self, grace: float = 5) -> None:
        """Ask it to end, and after `grace` seconds end it, with whatever it started."""
        if self.running and grace:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        assert self._process.stdin is not None
        if not self._process.stdin.closed:  # Until then the subshell keeps the group's id from being reused.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.stdin.close()
        self._process.wait()


def free_port(preferred: int = 0) -> int:
    """`preferred` if nothing on loopback has it, else any free port."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
