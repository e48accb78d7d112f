"""A pool of spawned processes that run `tasks`, and are killed when one stalls or outgrows its memory."""

import faulthandler
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, ParamSpec, TypeVar

from ..base.progress import beat
from .limits import Unreadable

STALL_SECONDS = 300.0
MOST_MEMORY = 1_900_000_000
_RETIRE_ABOVE = 1_100_000_000
_IDLE_SECONDS = 45.0
_ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Crashed(Exception):
    """The process ended by itself, which may be the machine's doing and not the document's."""


class ProcessPool:
    """Runs a task in a pooled process.

    Thread-safe. It holds as many processes as callers were ever busy at once; idle ones end by themselves.
    """

    def __init__(self, stall_seconds: float = STALL_SECONDS) -> None:
        self._stall_seconds = stall_seconds

    def run(
        self, task: Callable[Arguments, Iterator[Result]], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """The last value that `task` yields. Raises `Unreadable`, in words that continue the document's name."""
        try:
            return self._run_once(task, args, kwargs)
        except _Crashed:
            with suppress(_Crashed):
                return self._run_once(task, args, kwargs)
        raise Unreadable("crashed the program that was reading it, and is probably damaged.")

    def _run_once(self, *call: Any) -> Any:
        process = _idle.take() or _Process()
        try:
            failure, value = process.call(call, self._stall_seconds)
        except BaseException:
            process.kill()
            raise
        _idle.give(process)
        if failure:
            raise Unreadable(failure)
        return value


class _Process:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            # Not multiprocessing's spawn, which would run the caller's own script a second time.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent, and must not look like a crash
                env={**os.environ, **_ENVIRONMENT},
            )
        self.expiry: threading.Timer | None = None

    def call(self, call: tuple[Any, ...], stall_seconds: float) -> tuple[str | None, Any]:
        last, waited = None, 0
        try:
            self._pipe.send(call)
            while True:
                if self._pipe.poll(0.1):
                    kind, value = self._pipe.recv()
                    if kind != "yield":
                        return value, last
                    last, waited = value, 0
                # Counted, not timed, so that a laptop's sleep is not taken for a stall.
                elif (waited := waited + 1) > stall_seconds * 10:
                    raise Unreadable(f"made no progress for {stall_seconds:g} seconds, and was stopped.")
                elif self.memory > MOST_MEMORY:
                    raise Unreadable(
                        f"is too large: it expands past the limit of {MOST_MEMORY / 1e9:g} GB of memory."
                    )
                if waited % 10 == 0:
                    beat()
        except (EOFError, OSError) as error:
            raise _Crashed from error

    @property
    def memory(self) -> int:
        """Resident bytes, or 0 on a system with no /proc."""
        with suppress(OSError), open(f"/proc/{self._child.pid}/statm", encoding="ascii") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return 0

    def kill(self) -> None:
        self._child.kill()
        self._child.communicate()
        self._pipe.close()


class _Idle:
    def __init__(self) -> None:
        self._processes: list[_Process] = []
        self._lock = threading.Lock()

    def take(self) -> _Process | None:
        with self._lock:
            process = self._processes.pop() if self._processes else None
        if process and process.expiry:
            process.expiry.cancel()
        return process

    def give(self, process: _Process) -> None:
        if process.memory > _RETIRE_ABOVE:
            process.kill()
            return
        process.expiry = threading.Timer(_IDLE_SECONDS, self._retire, [process])
        process.expiry.daemon = True
        process.expiry.start()
        with self._lock:
            self._processes.append(process)

    def _retire(self, process: _Process) -> None:
        with self._lock:
            if process not in self._processes:
                return
            self._processes.remove(process)
        process.kill()


_idle = _Idle()


def serve(descriptor: int) -> None:
    """The reader process. It ends with its parent, whose end of standard input then closes."""
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    pipe = Connection(descriptor)
    while True:
        task, args, kwargs = pipe.recv()
        failure = None
        try:
            _arm_watchdog()
            for value in task(*args, **kwargs):
                pipe.send(("yield", value))
                _arm_watchdog()
        except Unreadable as error:
            failure = str(error)
        except Exception as error:  # Parsers raise anything at all on a damaged file.
            # A parser's message may quote the document, and this line is shown in briefs.
            detail = str(error)[:200] if isinstance(error, ImportError | OSError) else type(error).__name__
            failure = f"could not be read, and may be damaged ({detail})."
        faulthandler.cancel_dump_traceback_later()
        pipe.send(("end", failure))


def _arm_watchdog() -> None:
    """An orphan that is stuck in C code never sees its input close. This needs no interpreter lock."""
    faulthandler.dump_traceback_later(3 * STALL_SECONDS, exit=True)
