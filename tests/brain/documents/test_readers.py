import subprocess
import sys

import psutil
import pytest

from nightclerk.brain.documents import process_pool
from nightclerk.brain.documents.limits import Unreadable
from nightclerk.brain.documents.process_pool import ProcessPool
from tests.brain.documents import misbehaving
from tests.support.command import eventually
from tests.support.data import ROOT


@pytest.fixture(autouse=True)
def own_pool(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(process_pool, "_idle", pool := process_pool._Idle())
    yield
    while process := pool.take():
        process.kill()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_reader_that_hangs_is_killed(tmp_path):
    pid = ProcessPool().run(misbehaving.own_id)

    with pytest.raises(Unreadable, match="no progress"):
        ProcessPool(stall_seconds=0.5).run(misbehaving.hang, tmp_path / "pid")

    assert has_ended(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_a_reader_that_swells_is_killed(monkeypatch):
    monkeypatch.setattr(process_pool, "MOST_MEMORY", 200_000_000)

    with pytest.raises(Unreadable, match="memory"):
        ProcessPool().run(misbehaving.swell)


def test_one_crash_is_forgiven_and_two_are_the_documents_fault(tmp_path):
    assert ProcessPool().run(misbehaving.crash, tmp_path / "once", 1) == "read"

    with pytest.raises(Unreadable, match="crashed"):
        ProcessPool().run(misbehaving.crash, tmp_path / "always", 99)
    assert (tmp_path / "always").read_text() == "xx"


def test_a_reader_does_not_outlive_a_killed_worker(tmp_path):
    script = (
        "import sys, pathlib; from nightclerk.brain.documents.process_pool import ProcessPool; "
        "from tests.brain.documents.misbehaving import hang; ProcessPool().run(hang, pathlib.Path(sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", script, file := tmp_path / "pid"]) as worker:
        pid = int(eventually(lambda: file.exists() and file.read_text()))
        worker.kill()

    eventually(lambda: has_ended(pid))
