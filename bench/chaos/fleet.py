"""The processes under test, in folders of their own. Whatever dies is started again, as a supervisor would."""

import asyncio
import os
import signal
from contextlib import contextmanager, suppress

import psutil

from nightclerk.brain.base.subprocesses import Child, free_port
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.command import NIGHTCLERK
from tests.support.servers import Minio, Temporal

TOKEN = "only-for-the-chaos-run"


class Process:
    def __init__(self, start, child=None):
        self._start, self.child = start, child or start()
        self.held = False
        """While true, it is not started again."""
        self.killed = False

    @property
    def is_awake(self):
        with suppress(psutil.Error):
            return self.child.running and psutil.Process(self.child.pid).status() != psutil.STATUS_STOPPED
        return False

    def family(self):
        with suppress(psutil.Error):
            if self.child.running:
                return [parent := psutil.Process(self.child.pid), *parent.children(recursive=True)]
        return []

    def kill(self):
        self.killed = True
        self.child.stop(grace=0)

    @contextmanager
    def paused(self):
        process = psutil.Process(self.child.pid)
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGCONT)

    async def keep_running(self, died):
        while True:
            await asyncio.sleep(0.3)
            if not self.held and not self.child.running:
                if not self.killed:
                    died(self.child.last_words())
                self.child.stop(grace=0)
                with suppress(Exception):  # It cannot start yet, and is tried again.
                    self.child, self.killed = await asyncio.to_thread(self._start), False


class Fleet:
    """The home's workers share a state folder. Each other process, and this one, is a machine of its own."""

    def __init__(self, folder, store, homes, env):
        self.folder, self._env, self.processes = folder, env, {}
        self.temporal = self._server("temporal", Temporal(folder, durable=True))
        os.environ["TEMPORAL_ADDRESS"] = self.temporal.address
        if store == "s3":
            os.environ.update(self._server("minio", Minio(folder)).env)
        self.location = "s3://chaos/vault" if store == "s3" else str(folder / "vault")
        os.environ.update(NIGHTCLERK_VAULT=self.location, NIGHTCLERK_STATE=str(folder / "home"))
        Brain(self.location).init()
        self.vault = Vault.open(self.location)
        self.home_state, self.commit_lock = self.vault.state, os.path.join(self.vault.identity, "commit.lock")
        os.environ["NIGHTCLERK_STATE"] = str(folder / "laptop")

        self.homes = [f"home-{number}" for number in range(homes)]
        for name in self.homes:
            self._command(name, "home", "worker", "--queue", "vault", "--queue", "models")
        self._command("documents", "documents", "worker", "--queue", "documents")
        self.mcp_port = free_port()
        self._command("mcp", "mcp", "mcp", "--http", "--port", str(self.mcp_port))

    def env(self, machine):
        return {
            **self._env,
            "NIGHTCLERK_STATE": str(self.folder / machine),
            "NIGHTCLERK_MCP_TOKENS": f"mcp={TOKEN}",
        }

    def steps_done(self):
        """How many activities of nights, sleeps and lints have finished."""
        logs = ((self.folder / f"{name}.log").read_bytes() for name in self.homes)
        return sum(log.count(b"finished in chaos-") + log.count(b"finished in packet-") for log in logs)

    async def run(self, machine, *arguments, input="", started=lambda _: None):
        """A command's exit status, output and error output."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            NIGHTCLERK, *arguments, env=os.environ | self.env(machine), cwd=self.folder, **pipes
        )
        try:
            started(process)
            output, errors = await process.communicate(input.encode())
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return process.returncode, output.decode(), errors.decode()

    def stop(self):
        for process in self.processes.values():
            process.kill()

    def _server(self, name, server):
        def start():
            server.start()
            return server.child

        self.processes[name] = Process(start, server.child)
        return server

    def _command(self, name, machine, *arguments):
        log = self.folder / f"{name}.log"
        self.processes[name] = Process(lambda: Child([NIGHTCLERK, *arguments], log, self.env(machine)))
