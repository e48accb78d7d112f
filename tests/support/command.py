"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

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
