import asyncio
import re
import subprocess
from datetime import timedelta

import pytest

from nightclerk.brain.base.subprocesses import free_port
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.questions import open_questions
from nightclerk.interfaces import CaptureClient
from nightclerk.schemas.errors import BadInput, Unavailable
from nightclerk.workers import forgetting
from nightclerk.workers.client.connection import connect
from nightclerk.workers.runner import temporal_for
from nightclerk.workers.salvage import salvage
from nightclerk.workers.worker import working
from tests.support.command import eventually
from tests.support.data import ROOT


def texts(vault):
    return sorted(item.capture.text for item in inbox.waiting(vault))


def documented_curl_calls(temporal, vault):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/capture.md").read_text(), re.DOTALL)
    script = "\n".join(block for block in blocks if "$WORKFLOW" in block)
    return script.replace("http://127.0.0.1:7243", temporal.http).replace("vault-ID", f"vault-{vault.id}")


async def test_an_update_answers_after_the_write(vault, folder):
    async with temporal_for(vault) as client:
        sender = CaptureClient(client, vault.id, "scout")
        stored = await sender.capture("The queue drains at noon.", tags=["ops"])
        assert "The queue drains at noon." in (folder / stored.path).read_text()
        assert (await sender.capture("The queue drains at noon.")).duplicate
        with pytest.raises(BadInput, match="no text"):
            await sender.capture(" ")


async def test_signals_sent_while_no_worker_runs_are_stored_when_one_returns(vault, temporal):
    sender = await CaptureClient.connect(vault.id, agent="scout")
    sent = sorted(f"Reading {number} is fine." for number in range(20))
    for text in sent:
        await sender.signal(text)
    assert texts(vault) == []

    async with working(sender.client, vault):
        await asyncio.to_thread(eventually, lambda: texts(vault) == sent)


async def test_the_documented_curl_calls_work_and_nonsense_goes_to_review(vault, temporal):
    client = await connect()
    async with working(client, vault):
        script = documented_curl_calls(temporal, vault)
        done = await asyncio.to_thread(subprocess.run, ["sh", "-ec", script], capture_output=True, text=True)
        assert texts(vault) == ["The queue drains at noon.", "The queue is empty."], done.stdout
        assert '"duplicate":false' in done.stdout.replace(" ", "")

        await signal(client, vault, {"txet": "A misspelt field."})
        [question] = (await asyncio.to_thread(eventually, lambda: open_questions(vault))).values()
    assert "A misspelt field." in question.body


def signal(client, vault, message):
    return client.start_workflow(
        "Capture",
        id=f"capture-{vault.id}",
        task_queue=f"vault-{vault.id}",
        start_signal="capture",
        start_signal_args=[message],
    )


async def salvaged(client, vault):
    settled = set()
    while not settled:
        await salvage(vault, client, settled)
        await asyncio.sleep(0.2)


async def test_signals_in_a_run_that_was_terminated_are_stored_once(vault, temporal):
    client = await connect()
    async with working(client, vault):
        await signal(client, vault, "Stored by the run.")
        await asyncio.to_thread(eventually, lambda: texts(vault))
    handle = await signal(client, vault, "Only in the history.")
    await handle.terminate()

    await salvaged(client, vault)

    assert texts(vault) == ["Only in the history.", "Stored by the run."]


async def test_a_signal_too_large_to_pass_on_holds_up_neither_itself_nor_the_rest(vault, temporal):
    client = await connect()
    sent = [f"Part {number}.".ljust(699_020, ".") for number in range(3)]  # Just under Temporal's 2 MiB.
    await signal(client, vault, sent)
    await signal(client, vault, "The one behind it.")

    async with working(client, vault):
        await salvaged(client, vault)

    assert texts(vault) == [*sent, "The one behind it."]


@pytest.mark.parametrize(("days_ago", "kept"), [(3, 3), (-3, 0)])
async def test_a_signal_that_waited_keeps_the_day_it_was_sent_but_never_a_later_one(
    vault, temporal, days_ago, kept
):
    client, now = await connect(), vault.now()
    await signal(client, vault, {"text": "It waited.", "sent": (now - timedelta(days=days_ago)).isoformat()})

    async with working(client, vault):
        [item] = await asyncio.to_thread(eventually, lambda: inbox.waiting(vault))

    assert round((now - item.capture.occurred) / timedelta(days=1)) == kept


async def test_an_unreachable_server_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=f"Cannot reach Temporal at {address}"):
        await CaptureClient.connect("any", address)


async def test_a_run_that_ended_well_is_deleted_and_one_that_holds_unstored_words_is_not(
    vault, temporal, monkeypatch
):
    monkeypatch.setattr(forgetting, "_CAPTURE_RUNS_KEPT", timedelta(seconds=0.2))
    client, queue = await connect(), f"vault-{vault.id}"

    async def runs():
        return sorted([run.id async for run in client.list_workflows(f"TaskQueue = '{queue}'")])

    async with working(client, vault):
        await client.execute_workflow("Capture", id=f"done-{vault.id}", task_queue=queue)
    waiting = await client.start_workflow(
        "Capture",
        id=f"waiting-{vault.id}",
        task_queue=queue,
        start_signal="capture",
        start_signal_args=["Soon."],
    )
    dropping = asyncio.create_task(forgetting.drop_stored_captures(vault, client))
    try:
        async with asyncio.timeout(60):
            while await runs() != [waiting.id]:
                await asyncio.sleep(0.2)
    finally:
        dropping.cancel()
