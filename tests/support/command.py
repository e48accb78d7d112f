"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

NIGHTCLERK = str(Path(sys.executable).with_name("nightclerk"))


class Command:
    def __init__(self, vault, cwd):
        self.vault, self.cwd = str(vault), cwd

    def __call__(self, *arguments, input=None, status=0, env=None):
        done = subprocess.run(
            [NIGHTCLERK, *map(str, arguments)],
            input=input.encode() if isinstance(input, str) else input or b"",
            capture_output=True,
            cwd=self.cwd,
            env=self.environment(env),
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert status is None or done.returncode == status, (
            f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        )
        assert "Traceback" not in done.stderr and "Unexpected " not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options).stdout)

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [NIGHTCLERK, *map(str, arguments)], cwd=self.cwd, env=self.environment(env), **options
        )

    def environment(self, extra=None):
        return {**os.environ, "NIGHTCLERK_VAULT": self.vault, **(extra or {})}


def eventually(condition, seconds=60):
    """Wait for `condition()` to be true, and return it. The deadline only bounds a failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def is_alive(process):
    """A process whose parent was killed stays a zombie where nothing reaps orphans."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def running_up(cli, env=None):
    """The `up` process and its addresses, on ports of its own."""
    ports = {
        f"NIGHTCLERK_{name}": "0"
        for name in ("TEMPORAL__PORT", "TEMPORAL__HTTP_PORT", "TEMPORAL__UI_PORT", "WEB__PORT")
    }
    with cli.start("up", "--json", env={**ports, **(env or {})}, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()
