import pytest


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")
