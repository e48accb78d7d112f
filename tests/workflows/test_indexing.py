"""`Index` on a real Temporal."""

import asyncio
import threading

import pytest

from nightclerk.brain.index import index
from nightclerk.brain.search import open_index
from nightclerk.interfaces import Brain
from nightclerk.schemas import indexing
from nightclerk.schemas.indexing import Indexed, IndexJob
from nightclerk.workers.client.connection import connect
from nightclerk.workers.client.runs import start
from nightclerk.workers.runner import run_workflow, temporal_for
from nightclerk.workflows.indexing import Index
from tests.support.command import eventually

pytestmark = pytest.mark.slow


def shelves(write, count):
    for n in range(count):
        write(f"Notes/Shelf {n}.md", f"Shelf {n} holds marmalade of batch{n}.")


def embedded(endpoint):
    return [text for text in endpoint.texts if "holds marmalade" in text]


def hold_after(endpoint, count):
    """Once so many shelves are embedded, the endpoint keeps the next waiting until it is released."""
    reached, release = threading.Event(), threading.Event()

    def answer(texts):
        if len(embedded(endpoint)) >= count and len(texts) > 8 and not release.is_set():
            reached.set()
            release.wait(60)

    endpoint.answer = answer
    return reached, release


async def test_it_embeds_in_slices_shows_progress_and_passes_no_words(
    vault, write, temporal, endpoint, monkeypatch
):
    monkeypatch.setattr(indexing, "STEPS_A_RUN", 2)
    shelves(write, 70)
    reached, release = hold_after(endpoint, 20)
    async with temporal_for(vault) as client:
        handle = await start(client, vault, Index.run, IndexJob(sections_a_step=20), summary="Index")
        assert await asyncio.to_thread(reached.wait, 60)
        progress = await handle.query("progress")
        release.set()
        result = await handle.result()
        first = client.get_workflow_handle(handle.id, run_id=handle.first_execution_run_id)
        histories = [await first.fetch_history(), await handle.fetch_history()]

    assert progress.endswith("to go")
    assert result.without_vectors == 0
    assert result.embedded >= len(embedded(endpoint)) == 70
    assert histories[0].events[-1].HasField("workflow_execution_continued_as_new_event_attributes")
    assert not any(b"Shelf" in event.SerializeToString() for history in histories for event in history.events)


def test_it_ends_when_the_embedder_fails_and_the_next_run_does_the_rest(vault, write, temporal, endpoint):
    shelves(write, 70)
    endpoint.answer = lambda _: (400, {}) if len(embedded(endpoint)) >= 20 else None
    failed = run_workflow(vault, Index.run, IndexJob(sections_a_step=20), summary="Index")
    endpoint.answer = None
    again = run_workflow(vault, Index.run, IndexJob(), summary="Index")

    assert failed.without_vectors > 0
    assert (again.changed, again.without_vectors) == (0, 0)
    assert len(embedded(endpoint)) == 70


async def test_the_home_starts_it_searches_go_on_and_a_kill_loses_nothing(
    cli, vault, write, temporal, endpoint
):
    shelves(write, index.MANY_FILES + 1)
    reached, release = hold_after(endpoint, 0)
    run = (await connect()).get_workflow_handle(f"index-{vault.id}", result_type=Indexed)
    with cli.start("worker", "--queue", "vault") as worker:
        try:
            assert await asyncio.to_thread(reached.wait, 60)
            hits = Brain(vault).search("batch7").hits
        finally:
            worker.kill()
    await run.terminate()  # Sooner than waiting for the heartbeat's time-out.
    release.set()
    async with temporal_for(vault) as client:
        result = await (await start(client, vault, Index.run, IndexJob(), summary="Index")).result()

    assert hits[0].path == "Notes/Shelf 7.md"
    assert (result.changed, result.without_vectors) == (0, 0)


def test_the_watcher_hands_over_once_and_then_does_what_is_left(vault, write, endpoint, monkeypatch):
    monkeypatch.setattr(index, "MANY_SECTIONS", 30)
    shelves(write, 40)
    stop = threading.Event()
    assert open_index(vault).watch(stop)
    assert embedded(endpoint) == []

    watcher = threading.Thread(target=open_index(vault).watch, args=(stop,))
    watcher.start()
    try:
        eventually(lambda: len(embedded(endpoint)) == 40)
    finally:
        stop.set()
        watcher.join()
