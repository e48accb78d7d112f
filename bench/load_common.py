"""What the load and scale benchmarks share."""

import os
import re
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from nightclerk.brain.base.subprocesses import Child
from nightclerk.brain.vault import Vault
from tests.support.command import NIGHTCLERK, eventually
from tests.support.servers import Temporal

from .documents_common import new_vault


@contextmanager
def cluster():
    """The command, a scratch folder, the open vault and a Temporal with a database. Search is by keyword."""
    with new_vault() as (command, scratch):
        temporal = Temporal(scratch, durable=True)
        os.environ.update(TEMPORAL_ADDRESS=temporal.address, NIGHTCLERK_SEARCH__EMBEDDER="none")
        try:
            yield command, scratch, Vault.open(command.vault), temporal
        finally:
            temporal.stop()


@contextmanager
def worker(command, log, *options, core=None):
    pinned = [] if core is None else ["taskset", "--cpu-list", str(core)]
    child = Child([*pinned, NIGHTCLERK, "worker", "--vault", command.vault, *options], log)
    try:
        eventually(lambda: "Serving" in log.read_text(), 120)
        yield child
    finally:
        child.stop(grace=0)


def family(pid):
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def cpu_seconds(processes):
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def marks_in_inbox(vault):
    """The mark in each file of the inbox, read without nightclerk."""
    return [
        re.search(rb"\bmark-[\d-]+", path.read_bytes())[0].decode() for path in Path(vault, "Inbox").iterdir()
    ]
