"""The services of docker-compose.yml as plain processes, with their own commands and variables.

Only places change: a service's address becomes a port on loopback, and a container's path becomes a folder.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from nightclerk.brain.base.subprocesses import Child
from nightclerk.workers.local.programs import ensure_program
from tests.support.data import ROOT

SECRETS = {
    "MINIO_PASSWORD": "minio-only-for-tests",
    "POSTGRES_PASSWORD": "postgres-only-for-tests",
    "GRAFANA_PASSWORD": "grafana-only-for-tests",
    "NIGHTCLERK_MCP_TOKENS": "scout=token-only-for-tests",
}


def compose_config(program, values):
    """What `docker compose config` makes of .env.example with `values` filled in."""
    files = ["--file", ROOT / "docker-compose.yml", "--env-file", ROOT / ".env.example"]
    env = {"HOME": os.environ["HOME"], **values}
    return subprocess.run(
        [program, *files, "config", "--format", "json"], env=env, capture_output=True, text=True
    )


class Topology:
    def __init__(self, compose, folder, addresses):
        self.services = json.loads(compose_config(compose, SECRETS).stdout)["services"]
        self.folder, self.addresses, self.children = folder, addresses, []

    def start(self, name):
        """One more container of a service."""
        container = self.folder / f"{name}-{len(self.children)}"
        command, env = self._local(name, self._command(name), container)
        self.children.append(child := Child(command, container.with_suffix(".log"), env))
        return child

    def run(self, name, *command):
        """Its own command to the end, or another in its place."""
        command, env = self._local(name, command or self._command(name), self.folder / name)
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)

    def is_healthy(self, name):
        return self.run(name, *self.services[name]["healthcheck"]["test"][1:]).returncode == 0

    def stop(self):
        for child in self.children:
            child.stop(grace=0)

    def _command(self, name):
        service = self.services[name]
        entrypoint = service.get("entrypoint") or ["nightclerk" if "build" in service else name]
        return [*entrypoint, *(service.get("command") or [])]

    def _local(self, name, command, container):
        service = self.services[name]
        places = {"/var/lib/nightclerk": container, "/opt/nightclerk": ROOT / "ops"}
        for volume in service.get("volumes", ()):
            places[volume["target"]] = Path(self.folder, "volumes", volume["source"])
        places["/var/cache/nightclerk"] = os.environ["NIGHTCLERK_CACHE"]

        def moved(text):
            for old, new in (*self.addresses.items(), *places.items()):
                if old in text:
                    return text.replace(old, str(new))
            return text

        env = {key: moved(value) for key, value in service["environment"].items() if value is not None}
        programs = (sys.executable, ensure_program("minio"), ensure_program("temporal"))
        env["PATH"] = os.pathsep.join([*map(os.path.dirname, programs), os.environ["PATH"]])
        return list(map(moved, command)), env
