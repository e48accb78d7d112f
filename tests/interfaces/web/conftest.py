import shutil

import pytest
from PIL import Image

from nightclerk.brain.pages.source_note import figure_block, page_marker
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from nightclerk.interfaces.demo.paper import make_paper
from tests.interfaces.web.serving import served

SETTINGS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "MINIO_UPDATE": "off",
    "NIGHTCLERK_SEARCH__EMBEDDER": "none",
    "NIGHTCLERK_WEB__PORT": "0",
}
DAY = [
    {"text": "The billing API allows 40 requests a minute for each key.", "project": "billing"},
    {"text": "Never deploy on a Friday after 15:00.", "type": "rule", "project": "deploys"},
    {"text": "The staging database runs PostgreSQL 16 on port 6543.", "project": "deploys"},
    {"text": "Okay, looking into it now."},
]


def add_source(folder):
    """A paper as ingesting leaves it, without the seconds of OCR."""
    (folder / "figures").mkdir(parents=True)
    make_paper(folder / "original.pdf")
    Image.new("RGB", (600, 400), "white").save(folder / "figures/figure-1.png")
    figure = figure_block(
        label="Figure 1",
        page=1,
        bbox=None,
        image="figures/figure-1.png",
        caption="Figure 1. Load after an outage.",
        text="thundering herd",
    )
    head = '---\ntype: source\nfile: "[[original.pdf]]"\n---\n'
    (folder / "Retries.md").write_text(f"{head}{page_marker(1)}\n\n# Retries\n\nAdd jitter.\n\n{figure}\n")


@pytest.fixture(autouse=True)
def cheap_search_on_any_port(monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def site(vault):
    with served(vault) as site:
        yield site


@pytest.fixture(scope="session")
def vault_after_a_night(temporal_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**SETTINGS, "TEMPORAL_ADDRESS": temporal_server.address}.items():
            patch.setenv(name, value)
        brain = Brain(folder / "vault")
        brain.init()
        add_source(folder / "vault/Sources/Retries")
        brain.capture_many(DAY, agent="scout")
        assert brain.route().failure is None
    return folder / "vault"


@pytest.fixture
def filed(vault_after_a_night, tmp_path):
    """A vault with one source, in which a real night has filed `DAY`."""
    return Vault.open(str(shutil.copytree(vault_after_a_night, tmp_path / "filed")))


@pytest.fixture
def morning(filed):
    with served(filed) as site:
        yield site
