"""Real Temporal and MinIO servers on loopback, and an environment that keeps away from the user's own."""

import asyncio
import os
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nightclerk.brain.base.machine import cache_root
from nightclerk.brain.base.subprocesses import Child, free_port
from nightclerk.workers.local.programs import ensure_program
from nightclerk.workers.local.server import LocalTemporal

from .command import eventually

_FOREIGN = (
    "NIGHTCLERK_",
    "ANTHROPIC_",
    "CLAUDE",
    "TEMPORAL_",
    "AWS_",
    "OTEL_",
    "XDG_",
    "SECOND_BRAIN",
    "CODEX_",
)


def isolate(home):
    """Give this process and its children their own HOME. Only downloaded programs and models are shared."""
    cache = cache_root()
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        del os.environ[name]
    Path(home).mkdir(parents=True, exist_ok=True)
    os.environ.update(
        HOME=str(home),
        NIGHTCLERK_CACHE=cache,
        NIGHTCLERK_STATE=str(Path(home, "state")),
        TZ="UTC",
        AWS_EC2_METADATA_DISABLED="true",
        MINIO_UPDATE="off",
        ORT_DISABLE_TELEMETRY="1",
    )


def _outside_any_loop(work):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


class Temporal:
    def __init__(self, folder, durable=False):
        program = _outside_any_loop(lambda: ensure_program("temporal"))
        database = Path(folder, "temporal.db") if durable else None
        self.server = LocalTemporal(
            program, Path(folder, "temporal.log"), free_port(), free_port(), database=database
        )
        self.address, self.http = self.server.address, f"http://127.0.0.1:{self.server.http_port}"
        self.start()

    def start(self):
        self.child = _outside_any_loop(lambda: asyncio.run(self.server.start()))

    def stop(self):
        self.child.stop(grace=0)


class Minio:
    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "nightclerk",
            "AWS_SECRET_ACCESS_KEY": "only-for-tests",
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self.start()

    def start(self):
        program = _outside_any_loop(lambda: ensure_program("minio"))
        settings = {"MINIO_ROOT_USER": "nightclerk", "MINIO_ROOT_PASSWORD": "only-for-tests"}
        settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        command = [
            program,
            "server",
            str(self.folder / "data"),
            "--quiet",
            "--address",
            f"127.0.0.1:{self.port}",
        ]
        self.child = Child(command, self.folder / "minio.log", settings)
        eventually(self._ready)

    def stop(self):
        self.child.stop(grace=0)

    def _ready(self):
        assert self.child.running, self.child.last_words()
        try:
            with urllib.request.urlopen(f"{self.env['AWS_ENDPOINT_URL']}/minio/health/cluster", timeout=5):
                return True
        except OSError:
            return False
