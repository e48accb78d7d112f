import pytest

from nightclerk.workers.local import programs
from tests.ops.receiver import Receiver


@pytest.fixture
def compose(monkeypatch):
    """The path of Docker Compose, fetched as Temporal is. Checking a file needs no engine."""
    monkeypatch.setitem(programs._PACKAGES, "docker-compose", ("docker-compose", "5.5.1"))
    return programs.ensure_program("docker-compose")


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
