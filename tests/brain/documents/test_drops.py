import asyncio
import sys
from contextlib import asynccontextmanager

import pytest

from nightclerk.brain.documents.drops import Settling
from nightclerk.brain.store import Entry
from nightclerk.brain.vault import health
from nightclerk.brain.vault.changes import log
from nightclerk.workers import drops
from nightclerk.workers.drops import DropWatcher
from nightclerk.workers.runner import temporal_for
from tests.brain.documents.making import PROSE, saved, text_pdf
from tests.support.data import files_in


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_DOCUMENTS__SETTLE_SECONDS", "0")


@asynccontextmanager
async def scanning(vault):
    """Gives a function that makes one pass, as a newly started `up` would."""
    async with temporal_for(vault) as client:

        async def one_pass():
            await (watcher := DropWatcher(client, vault)).scan()
            await watcher.idle()

        yield one_pass


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.1)


def test_a_file_is_taken_only_once_it_has_stopped_changing():
    settling, half, whole = Settling(), Entry("Drop/a.pdf", 5, 0, "half"), Entry("Drop/a.pdf", 9, 0, "whole")

    passes = [
        settling.settled([entry], now, 3)
        for entry, now in ((half, 0), (half, 2), (whole, 4), (whole, 6), (whole, 7))
    ]

    assert passes == [[], [], [], [], [whole]]


async def test_a_pdf_written_in_two_halves_is_kept_until_it_is_whole(temporal, vault, folder):
    data = text_pdf(PROSE, "The end.")
    drop = saved(folder, "Drop/slow.pdf", data[: len(data) // 2])
    saved(folder, "Drop/other.pdf.crdownload", data)

    async with scanning(vault) as one_pass:
        await one_pass()
        assert drop.read_bytes() == data[: len(data) // 2]
        assert '"Drop/slow.pdf" is truncated' in health.overdue(vault)[0]

        drop.write_bytes(data)
        await one_pass()

    assert list(files_in(folder / "Drop")) == ["other.pdf.crdownload"]
    assert (folder / "Sources/slow/original.pdf").read_bytes() == data
    assert health.overdue(vault) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")
async def test_a_file_is_left_while_its_writer_pauses(temporal, vault, folder):
    async with scanning(vault) as one_pass:
        with (folder / "Drop/log.txt").open("w") as writer:
            print("The first half.", file=writer, flush=True)
            await one_pass()
            print("The second half.", file=writer)
        await one_pass()

    assert (folder / "Sources/log/original.txt").read_text() == "The first half.\nThe second half.\n"


async def test_a_refused_drop_is_not_tried_again_and_its_line_leaves_with_it(temporal, vault, folder):
    drop = saved(folder, "Drop/paywall.pdf", "<html>Sign in</html>")
    saved(folder, "Drop/good.txt", "Good words.")

    async with scanning(vault) as one_pass:
        await one_pass()
        assert list(files_in(folder / "Drop")) == ["paywall.pdf"]
        assert "mislabelled" in health.overdue(vault)[0]

        health.dismiss_all(vault)
        await one_pass()
        assert health.overdue(vault) == []

        drop.write_text("<html>Still not a PDF</html>")
        await one_pass()
        assert len(health.overdue(vault)) == 1

        drop.unlink()
        await one_pass()
        assert health.overdue(vault) == []


async def test_a_second_drop_of_the_same_bytes_is_removed_and_adds_nothing(temporal, vault, folder):
    async with scanning(vault) as one_pass:
        for name in ("first.txt", "again/second.txt"):
            saved(folder, f"Drop/{name}", "The same words.")
            await one_pass()

    assert (files_in(folder / "Drop"), log.length(vault)) == ({}, 1)


async def test_a_bucket_is_scanned_at_the_start_and_notifies_after_that(temporal, s3_vault, monkeypatch):
    monkeypatch.setattr(drops, "BUCKET_SCAN_SECONDS", 3600)
    store = s3_vault.store
    store.put("Drop/before.pdf", data := text_pdf("Put before the start."))

    async with temporal_for(s3_vault) as client:
        watching = asyncio.create_task(DropWatcher(client, s3_vault).watch())
        await until(lambda: store.stat("Drop/before.pdf") is None)
        store.put("Drop/after.txt", b"Put while it runs.")
        await until(lambda: store.stat("Drop/after.txt") is None)
        watching.cancel()

    assert store.read("Sources/before/original.pdf") == data
    assert "Put while it runs." in s3_vault.text("Sources/after/after.md")
