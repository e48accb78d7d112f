import pytest


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    """Nothing here depends on meaning, and loading the embedder in every server would be slow."""
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")
