"""`Backfill` on a real Temporal."""

import asyncio
import os
import pty
import signal
import subprocess
import sys

import pytest
from temporalio.client import WorkflowFailureError

from nightclerk.brain.backfill import reading
from nightclerk.brain.backfill.sources import find_source
from nightclerk.brain.vault.captures import ledger, stream
from nightclerk.schemas import backfill
from nightclerk.workers.client.runs import start
from nightclerk.workers.runner import temporal_for
from nightclerk.workflows.backfill import Backfill
from tests.support.command import eventually
from tests.support.conversations import talk
from tests.support.data import files_in
from tests.support.history import as_chatgpt, held, save_json

pytestmark = [pytest.mark.usefixtures("keywords_only"), pytest.mark.slow]

IN_SMALL_STEPS = """
from nightclerk.brain.backfill import reading
from nightclerk.interfaces.cli import main
reading.STEP_SECONDS = 0
main()
"""


def export(folder, count):
    talks = (talk(f"Is shelf {n} full?", "It holds marmalade.", name=f"{n}") for n in range(count))
    return save_json(folder / "conversations.json", list(map(as_chatgpt, talks)))


def stored(vault):
    return [name for page in stream.pages(vault) for name in stream.ids_on(vault.text(page))]


async def test_it_continues_as_new_can_be_cancelled_and_passes_no_words(
    vault, temporal, tmp_path, monkeypatch
):
    monkeypatch.setattr(reading, "STEP_SECONDS", 0)
    monkeypatch.setattr(backfill, "STEPS_A_RUN", 2)
    job = backfill.BackfillJob(
        sources=[
            find_source(str(held(talk(f"{n} jars?", "Of marmalade.", name=f"{n}"), "/a/b/c")))
            for n in range(30)
        ]
    )
    async with temporal_for(vault) as client:
        handle = await start(client, vault, Backfill.run, job, summary="Backfill")
        while len(stored(vault)) < 3:
            await asyncio.sleep(0.02)
        await handle.cancel()
        with pytest.raises(WorkflowFailureError):
            await handle.result()
        assert len(stored(vault)) < 30
        monkeypatch.setattr(reading, "STEP_SECONDS", 60)
        again = await start(client, vault, Backfill.run, job, summary="Backfill")
        await again.result()
        first = await client.get_workflow_handle(
            handle.id, run_id=handle.first_execution_run_id
        ).fetch_history()
        histories = [first, await again.fetch_history()]

    assert first.events[-1].HasField("workflow_execution_continued_as_new_event_attributes")
    assert len(stored(vault)) == 30
    assert not any(
        b"marmalade" in event.SerializeToString() for history in histories for event in history.events
    )


def test_the_command_goes_on_after_a_kill(cli, vault, tmp_path):
    path = export(tmp_path, 200)
    command = [sys.executable, "-c", IN_SMALL_STEPS, "backfill", path]
    with subprocess.Popen(command, env=cli.environment(), start_new_session=True) as process:
        eventually(lambda: ledger.everything(vault.store))
        os.killpg(process.pid, signal.SIGKILL)

    [read] = cli.json("backfill", path)["sources"]

    assert 0 < read["conversations"] < 200
    assert len(stored(vault)) == len(set(stored(vault))) == 200


def test_it_speaks_of_tokens_and_rules_only_where_there_are_conversations(cli, tmp_path):
    path = export(tmp_path, 2)

    assert "would send it about" in cli("backfill", path, "--dry-run").stdout
    assert "reach the brief with the next night" in cli("backfill", path).stdout
    assert cli("backfill", path, "--dry-run").stdout.endswith("\nNothing was stored.\n")


@pytest.mark.parametrize("answer", ["n", "y", None])
def test_connect_reads_the_history_only_after_a_yes(answer, cli, folder, temporal):
    held(talk("Is the shelf full?", "It holds marmalade."), "/a/b/shop")
    if answer is None:
        assert "Found 1 past conversation" in cli("connect", "claude-code", "--no-model").stdout
    else:
        ours, theirs = pty.openpty()
        with cli.start("connect", "claude-code", "--no-model", stdin=theirs, stderr=theirs):
            os.write(ours, f"{answer}\n".encode())
        os.close(ours)
        os.close(theirs)

    assert any(b"marmalade" in data for data in files_in(folder).values()) is (answer == "y")
