import pytest


@pytest.fixture(autouse=True)
def keywords_only(request, monkeypatch):
    """Most of the night is the same without an embedder, and much cheaper."""
    if "embedder" not in request.fixturenames:
        monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")


@pytest.fixture
def embedder():
    """The default model is used."""
