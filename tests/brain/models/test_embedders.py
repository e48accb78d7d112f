import numpy as np
import pytest

from nightclerk.brain.models import embedders
from nightclerk.brain.models.model_files import model_files
from nightclerk.brain.models.transformer import Reranker
from nightclerk.brain.search import Index, load_embedder
from nightclerk.brain.vault import Vault
from nightclerk.schemas.settings import load_settings

DEFAULTS = load_settings({}).search


def test_a_folder_gives_the_same_vectors_as_its_hub_name_in_any_batch():
    by_name = load_embedder(load_settings({}))
    by_folder = load_embedder(
        load_settings({"search": {"embedder": str(model_files(DEFAULTS.embedder).folder)}})
    )
    together = by_name.embed(["Gannets dive.", "A much longer sentence about something else. " * 99])

    assert np.array_equal(together[0], by_folder.embed(["Gannets dive."])[0])
    assert np.allclose(np.linalg.norm(together, axis=1), 1)


def test_the_reranker_gives_the_logits_of_its_model_card():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    logits = Reranker(DEFAULTS.reranker).score("How many people live in Berlin?", passages)
    assert logits.tolist() == pytest.approx([8.607, -4.320], abs=0.3)


@pytest.mark.parametrize("setting", ["EMBEDDER", "RERANKER"])
def test_a_missing_model_is_named_and_search_goes_on(vault, write, endpoint, monkeypatch, setting):
    monkeypatch.setenv(f"NIGHTCLERK_SEARCH__{setting}", "/no/such/folder")
    write("Notes/A.md", "Gannets dive.")

    result = Index(vault).search("gannets", rerank=setting == "RERANKER")

    assert result.hits[0].path == "Notes/A.md"
    assert "/no/such/folder" in result.notice
    assert f"search.{setting.lower()}" in result.notice


@pytest.mark.parametrize(
    "answer", [(503, {}), (200, {"data": []}), (200, "text"), (200, {"data": [{"embedding": [0.0] * 384}]})]
)
def test_an_endpoint_that_fails_leaves_keyword_search_and_comes_back(vault, write, endpoint, answer):
    write("Notes/A.md", "Gannets dive.")
    index = Index(vault)
    assert index.search("gannets").mode == "hybrid"

    endpoint.answer = lambda texts: answer
    result = index.search("gannets")
    assert (result.mode, result.hits[0].path) == ("keyword", "Notes/A.md")
    assert result.notice.startswith("Searching by keyword only")

    endpoint.answer = None
    assert index.refresh().mode == index.search("gannets").mode == "hybrid"


def test_an_endpoint_gets_its_key_and_a_text_past_its_context_is_shortened(endpoint, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_EMBEDDER_KEY", "dummy")
    endpoint.answer = lambda texts: (400, {"error": "too long"}) if max(map(len, texts)) > 600 else None

    assert load_embedder(load_settings({})).embed(["short", "word " * 400]).shape == (2, 384)
    assert endpoint.headers["Authorization"] == "Bearer dummy"


@pytest.mark.parametrize("change", ["setting", "same size", "other size"])
def test_changing_the_embedder_never_mixes_vectors(folder, write, endpoint, monkeypatch, change):
    write("Notes/A.md", "Gannets dive.")
    first = Index(Vault.open(str(folder))).refresh()
    endpoint.seed, endpoint.dimensions = 1, 200 if change == "other size" else 384
    if change == "setting":
        monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER_MODEL", "another")
    else:
        monkeypatch.setattr(embedders, "_known", {})  # A new process, and a new model at the old address.

    index = Index(Vault.open(str(folder)))
    report = index.refresh()

    assert (report.changed, report.embedded) == (0, first.embedded)
    assert index.search("gannets dive").hits[0].why.startswith("words: gannets, dive; meaning: 0.")
