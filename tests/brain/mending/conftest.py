import pytest

from tests.support.nights import plan_of, run_night

BILLING = "Notes/Money/Billing.md"


@pytest.fixture(autouse=True)
def no_embedder(keywords_only):
    """Mending needs no vectors."""


@pytest.fixture
def filed(brain, vault):
    """Capture some sentences as one, and have a night file each as a line."""

    def file(*said, note=BILLING, **fields):
        name = brain.capture(" ".join(said), **fields).id
        changes = [{"do": "add", "note": note, "quote": words} for words in said]
        [result] = run_night(vault, plan_of((name, *changes), notes=[note])).captures
        assert result.notes == [note]
        return name

    return file


@pytest.fixture
def pages(folder):
    """The bytes of every page, as they are at the call."""
    return lambda: {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*.*")
        if path.is_file() and ".nightclerk" not in path.parts
    }
