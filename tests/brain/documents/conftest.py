import pytest

from tests.brain.documents.website import Website


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")


@pytest.fixture
def site():
    website = Website()
    yield website
    website.stop()
