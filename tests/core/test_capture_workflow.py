import asyncio
import json
import subprocess

import pytest

from nightclerk.brain.vault import inbox
from nightclerk.brain.vault.questions import open_questions
from nightclerk.interfaces import CaptureClient
from nightclerk.schemas.errors import BadInput, Unavailable
from nightclerk.workers.children import free_port
from nightclerk.workers.connection import connect
from nightclerk.workers.runner import temporal_for
from nightclerk.workers.worker import working
from tests.support.command import eventually


def texts(vault):
    return sorted(item.capture.text for item in inbox.waiting(vault))


def curl(url, body):
    done = subprocess.run(
        ["curl", "-sS", "--fail-with-body", url, "-d", json.dumps(body)], capture_output=True
    )
    assert done.returncode == 0, done
    return json.loads(done.stdout)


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


async def test_curl_can_signal_and_update_and_nonsense_goes_to_review(vault, temporal):
    base = f"{temporal.http}/api/v1/namespaces/default/workflows/capture-{vault.id}"
    start = {"workflowType": {"name": "Capture"}, "taskQueue": {"name": f"vault-{vault.id}"}}
    update = {
        "request": {
            "meta": {"updateId": "1"},
            "input": {"args": [{"text": "Sent by update.", "agent": "curl"}]},
        }
    }

    async with working(await connect(), vault):
        messages = [{"text": "Sent by signal.", "agent": "curl"}, {"txet": "A misspelt field."}]
        await asyncio.to_thread(curl, f"{base}/signal-with-start/capture", {**start, "signalInput": messages})
        answer = await asyncio.to_thread(curl, f"{base}/update/store", update)
        assert await (await connect()).get_workflow_handle(f"capture-{vault.id}").result() == 2

    assert answer["outcome"]["success"][0]["captures"][0]["duplicate"] is False
    assert texts(vault) == ["Sent by signal.", "Sent by update."]
    [question] = open_questions(vault).values()
    assert "A misspelt field." in question.body


async def test_an_unreachable_server_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=f"Cannot reach Temporal at {address}"):
        await CaptureClient.connect("any", address)
