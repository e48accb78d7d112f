"""The faults. Each touches only a process or folder of this run, and is counted only if it took effect."""

import asyncio
import os
import resource
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from temporalio.service import RPCError

from nightclerk.brain.base.locks import is_held

from . import model

WEIGHTS = {
    "kill a capturing command": 4,
    "kill a worker": 5,
    "kill a worker inside a commit": 12,
    "kill the MCP server": 1,
    "kill Temporal": 4,
    "kill MinIO": 5,
    "pause a worker briefly": 3,
    "delete the index": 4,
    "fill the disk": 6,
    **dict.fromkeys(model.FAULTS, 4),
}
ONCE = {"pause a worker past its time-out": 0.1, "delete Temporal's database": 0.8}
"""With how far into the run each comes."""
OUTAGES = ("kill a worker", "kill a worker inside a commit", "kill Temporal", "kill MinIO")
_NO_LIMIT = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)


class Faults:
    def __init__(self, long_pause):
        self.counts, self.times, self._long_pause = Counter(), [], long_pause
        self.model = model.Model(self._count)

    def aim_at(self, fleet, agents):
        self._fleet, self._agents = fleet, agents

    async def inject(self, kind, random):
        if kind in model.FAULTS:
            if self.model.owed.count(kind) < 3:  # Three in a row outlast the SDK's own retries.
                self.model.owed.append(kind)
            return
        processes = self._fleet.processes
        act = {
            "kill a capturing command": lambda: self._kill_command(random),
            "kill a worker": lambda: self._kill(random.choice([*self._fleet.homes, "documents"])),
            "kill a worker inside a commit": self._kill_committer,
            "kill the MCP server": lambda: self._kill("mcp"),
            "kill Temporal": lambda: self._kill("temporal"),
            "kill MinIO": lambda: self._kill("minio"),
            "pause a worker briefly": lambda: self._pause_briefly(random.uniform(0.5, 3)),
            "pause a worker past its time-out": self._pause_long,
            "delete Temporal's database": self._wipe_temporal,
            "delete the index": self._delete_index,
            "fill the disk": lambda: self._fill_disk(
                random.choice(sorted(processes.keys() - {"temporal"})), random
            ),
        }[kind]
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if await act():
                self._count(kind)

    def _count(self, kind):
        self.counts[kind] += 1
        self.times.append((time.strftime("%H:%M:%S"), kind))

    async def _kill(self, name):
        if awake := (process := self._fleet.processes.get(name)) and process.is_awake:
            process.kill()
        return awake

    async def _kill_command(self, random):
        """At a moment when it has a file of the vault, or a connection to the bucket, open. It is then sent again."""
        sent, killed = self._agents.new_capture(random.choice(("command", "jsonl", "hook")), random), False
        sending = asyncio.create_task(self._agents.send(sent))
        while not sending.done() and not killed:
            for command in [command for command in self._agents.commands if command.returncode is None]:
                if _is_writing(command.pid):
                    command.kill()
                    killed = await command.wait() < 0
                    break
            await asyncio.sleep(0.001)
        await sending
        if not sent.acknowledged:
            await self._agents.send(sent)
        return killed

    async def _kill_committer(self):
        return await self._kill(await self._committer())

    async def _committer(self):
        """The name of a worker that holds the vault lock, as soon as one does."""
        for _ in range(1500):
            if is_held(self._fleet.commit_lock):
                holder = Path(self._fleet.commit_lock).read_text()
                for name in self._fleet.homes:
                    if holder.startswith(f"Process {self._fleet.processes[name].child.pid} is committing"):
                        return name
            await asyncio.sleep(0.004)

    async def _pause_briefly(self, seconds):
        if awake := (process := self._fleet.processes.get(await self._committer())) and process.is_awake:
            with process.paused():
                await asyncio.sleep(seconds)
        return awake

    async def _pause_long(self):
        """Between two commits and holding no lock, so that another worker can overtake it."""
        locks = (self._fleet.commit_lock, os.path.join(self._fleet.home_state, "index", "lock"))
        if (process := self._fleet.processes.get(await self._committer())) is None:
            return False
        for _ in range(500):
            await asyncio.sleep(0.005)
            if process.is_awake and not any(map(is_held, locks)):
                with process.paused():
                    await asyncio.sleep(0.1)
                    if not any(map(is_held, locks)):
                        await asyncio.sleep(self._long_pause)
                        return True
        return False

    async def _wipe_temporal(self):
        """Only a signal in a run that had not ended is excused."""
        temporal, query = (
            self._fleet.processes["temporal"],
            "WorkflowType='Capture' AND ExecutionStatus!='Completed'",
        )
        while True:
            with suppress(RPCError):
                since = time.time() - 2  # The list lags a little.
                async for run in self._agents.client.list_workflows(query):
                    since = min(since, run.start_time.timestamp())
                if temporal.is_awake:
                    break
            await asyncio.sleep(0.5)
        temporal.held = True
        temporal.kill()
        for path in self._fleet.folder.glob("temporal.db*"):
            path.unlink()
        await asyncio.sleep(0.3)  # An answer may be on its way.
        temporal.held = False
        for sent in self._agents.record.captures:
            sent.excused |= "signal" in sent.way and (sent.acknowledged or 0) >= since
        return True

    async def _delete_index(self):
        if present := os.path.isdir(index := os.path.join(self._fleet.home_state, "index")):
            await asyncio.to_thread(shutil.rmtree, index, ignore_errors=True)
        return present

    async def _fill_disk(self, name, random):
        """The kernel refuses, or cuts short, each write of this process and its children past a few bytes."""
        process, room = self._fleet.processes[name], random.choice((0, 0, 200, 2000))
        if not process.is_awake:
            return False
        try:
            _limit(process, (room, resource.RLIM_INFINITY))
            await asyncio.sleep(random.uniform(0.3, 2))
        finally:
            for _ in range(2):  # A child may have been started meanwhile.
                _limit(process, _NO_LIMIT)
        return True


def _limit(process, limits):
    for member in process.family():
        with suppress(psutil.Error):
            member.rlimit(psutil.RLIMIT_FSIZE, limits)


def _is_writing(pid):
    folder = Path(f"/proc/{pid}/fd")
    with suppress(OSError):
        opened = [os.readlink(path) for path in folder.iterdir() if int(path.name) > 2]
        return any(
            "/.nightclerk/" in name or name.startswith("socket:") or name.endswith("Inbox") for name in opened
        )
    return False
