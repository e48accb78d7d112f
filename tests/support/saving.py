"""Adds this version's vault and workflow histories to tests/saved/, for every later version to open and replay."""

import asyncio
import gzip
import io
import os
import re
import socket
import sys
import tarfile
import tempfile
from datetime import date
from pathlib import Path

from nightclerk.brain.vault.config import FORMAT
from nightclerk.interfaces import CaptureClient
from nightclerk.interfaces.demo.tour import prepare, take_tour
from nightclerk.schemas.indexing import IndexJob
from nightclerk.workers.client.connection import connect
from nightclerk.workers.runner import run_workflow, temporal_for
from nightclerk.workflows.indexing import Index
from nightclerk.workflows.lint import Lint

from .command import Command, eventually
from .conversations import as_transcript, talk
from .data import ROOT
from .servers import Temporal, isolate

SAVED = ROOT / "tests" / "saved"


def use_every_workflow(folder):
    brain = prepare(str(folder))
    take_tour(brain, print)
    cli, elsewhere = Command(folder, folder.parent), {"NIGHTCLERK_STATE": str(folder.parent / "laptop")}
    with cli.start("worker", "--queue", "vault") as worker:
        eventually(
            lambda: cli("write", "Notes/Long.md", LONG_NOTE, env=elsewhere, status=None).returncode == 0
        )
        worker.terminate()
    brain.sleep("Notes/Long.md", apply=True)
    run_workflow(brain._vault, Lint.run, summary="Lint")
    brain.refile(plan={"packet": brain.refile_brief().id, "changes": []}, apply=True)
    (transcript := folder.parent / "old.jsonl").write_text(
        as_transcript(talk("Why fifty?", "It fits a crate."))
    )
    brain.backfill(transcript)
    brain.write("Notes/Plan.md", "- one")
    brain.write("Notes/Plan.md", "- two", append=True, reason="The last edit")
    run_workflow(brain._vault, Index.run, IndexJob(sections_a_step=1), summary="Build the index")

    async def send():
        async with temporal_for(brain._vault) as client:
            sender = CaptureClient(client, brain._vault.id, "scout")
            await sender.signal("The ferry leaves from pier 4.")
            await sender.capture("The ferry costs 9 euros.")
            async for run in client.list_workflows("WorkflowType = 'Capture'"):
                await client.get_workflow_handle(run.id).result()

    asyncio.run(send())


LONG_NOTE = "# Long\n\n" + "\n\n".join(
    f"Crate {n} holds {n * 7} bolts, and stands in aisle {n % 9}." for n in range(120)
)


async def save_histories(names):
    """Replace the histories of the workflows named, or of all."""
    client = await connect()
    async for run in client.list_workflows("ExecutionStatus = 'Completed'"):
        if run.workflow_type and not run.workflow_type.startswith("temporal-sys"):
            if names and run.workflow_type not in names:
                continue
            for earlier in (SAVED / "histories").glob(f"{run.workflow_type}-*"):
                earlier.unlink()
            history = (await client.get_workflow_handle(run.id).fetch_history()).to_json()
            history = re.sub(rf"\d+@{re.escape(socket.gethostname())}", "worker", history)
            path = SAVED / "histories" / f"{run.workflow_type}-{date.today()}.json.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(history.encode(), mtime=0))


def save_vault(folder):
    if (path := SAVED / f"format-{FORMAT}.tar.gz").exists():
        return
    with tarfile.open(path, "w:gz") as archive:
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
            entry.size = len(data := file.read_bytes())
            archive.addfile(entry, io.BytesIO(data))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.chdir(scratch)
        server = Temporal(scratch)
        os.environ["TEMPORAL_ADDRESS"] = server.address
        use_every_workflow(Path(scratch, "vault"))
        asyncio.run(save_histories(sys.argv[1:]))
        if not sys.argv[1:]:
            save_vault(Path(scratch, "vault"))
        server.stop()
