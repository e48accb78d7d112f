import pytest

from tests.support.embeddings import WordEmbeddings


@pytest.fixture
def keywords_only(monkeypatch):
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
