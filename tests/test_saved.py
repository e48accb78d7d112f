"""What earlier releases stored still opens, and the workflows that they started still run."""

import gzip
import tarfile

import pytest
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

from nightclerk.brain.vault.config import FORMAT
from nightclerk.interfaces import Brain
from nightclerk.workers.worker import SANDBOX
from tests.support.reference import workflows
from tests.support.saving import LONG_NOTE, SAVED


@pytest.mark.parametrize("flow", workflows(), ids=lambda flow: flow.name)
async def test_saved_histories_replay(flow):
    replayer = Replayer(workflows=[flow.cls], data_converter=pydantic_data_converter, workflow_runner=SANDBOX)
    saved = list((SAVED / "histories").glob(f"{flow.name}-*.json.gz"))
    assert saved
    for path in saved:
        await replayer.replay_workflow(
            WorkflowHistory.from_json(path.name, gzip.decompress(path.read_bytes()).decode())
        )


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_saved_vault_opens_whole(number, tmp_path, temporal, keywords_only):
    with tarfile.open(SAVED / f"format-{number}.tar.gz") as archive:
        archive.extractall(tmp_path / "saved", filter="data")
    brain = Brain(tmp_path / "saved")
    brain.home(take=True)

    assert "120 requests" in brain.search("billing requests a minute").hits[0].text
    assert brain.search("thundering herd", figures=True).hits[0].page == 1
    assert "Never deploy on a Friday" in brain.context().text
    assert brain.capture(
        "The billing API allows 40 requests a minute for each key.", key="billing-limit", project="billing"
    ).duplicate
    brain.undo(next(change.id for change in brain.history().changes if change.reason == "The last edit"))
    assert brain.read("Notes/Plan.md").text == "- one\n"
    brain.wake("Notes/Long.md")
    assert brain.read("Notes/Long.md").text == LONG_NOTE + "\n"
    assert len(brain.route().captures) == 2
    assert brain.doctor(deep=True).ok
