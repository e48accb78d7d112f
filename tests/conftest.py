import os
import tempfile
import uuid

import pytest
from hypothesis import settings

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.claude import ScriptedClaude
from tests.support.command import Command
from tests.support.embeddings import WordEmbeddings
from tests.support.servers import Minio, Temporal, isolate

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOW_FIXTURES = {"temporal_server", "minio_server"}
SLOW_FILES = (
    "tests/ops/",
    "tests/workers/",
    "tests/brain/documents/",
    "tests/brain/models/test_embedders",
    "tests/test_install",
    "tests/interfaces/web/test_browser",
    "tests/interfaces/test_examples",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(SLOW_FILES):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_home():
    with tempfile.TemporaryDirectory(prefix="nc", ignore_cleanup_errors=True) as home:
        isolate(home)
        yield home


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test has its own HOME, and starts outside any git repository."""
    for name in ("home", "cwd"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "cwd")


@pytest.fixture
def folder(tmp_path):
    """The path of a new vault."""
    Brain(tmp_path / "vault").init()
    return tmp_path / "vault"


@pytest.fixture
def vault(folder):
    return Vault.open(str(folder))


@pytest.fixture
def brain(vault):
    return Brain(vault)


@pytest.fixture
def cli(folder):
    """`cli("capture", "…")` runs the installed command on `folder`; `cli.json(…)` parses its answer."""
    return Command(folder, os.getcwd())


@pytest.fixture(scope="session")
def temporal_server(own_home, tmp_path_factory):
    server = Temporal(tmp_path_factory.mktemp("temporal"))
    yield server
    server.stop()


@pytest.fixture
def temporal(temporal_server, monkeypatch):
    """Workflows run on one shared server, which is quicker than a private one for each."""
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_server.address)
    return temporal_server


@pytest.fixture(scope="session")
def minio_server(own_home, tmp_path_factory):
    server = Minio(tmp_path_factory.mktemp("minio"))
    yield server
    server.stop()


@pytest.fixture
def s3_location(minio_server, monkeypatch):
    """A place on MinIO with nothing in it yet."""
    for name, value in minio_server.env.items():
        monkeypatch.setenv(name, value)
    return f"s3://vaults/{uuid.uuid4().hex}"


@pytest.fixture
def s3_vault(s3_location):
    Brain(s3_location).init()
    return Vault.open(s3_location)


@pytest.fixture
def claude(monkeypatch):
    """Claude is turned on, and scripted."""
    scripted = ScriptedClaude()
    for name, value in scripted.env.items():
        monkeypatch.setenv(name, value)
    yield scripted
    scripted.stop()


@pytest.fixture
def keywords_only(monkeypatch):
    """For tests that are not about meaning: no model is loaded."""
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")


@pytest.fixture
def endpoint(monkeypatch):
    """The embedder is an OpenAI-style server on loopback."""
    with WordEmbeddings() as server:
        monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", server.url)
        yield server


@pytest.fixture
def write(folder):
    """Save a file in the vault, as a person's editor would."""

    def save(path, text):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
        return folder / path

    return save
