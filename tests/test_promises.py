"""The nine promises, each under its own name."""

import inspect
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
from temporalio.testing import ActivityEnvironment

from nightclerk.brain.documents.workspace import Workspace
from nightclerk.brain.pages.facts import block_citations, parse_fact
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.interfaces import Brain
from nightclerk.interfaces.demo.paper import make_paper
from nightclerk.schemas.documents import Submission
from nightclerk.workers.client.connection import connect
from nightclerk.workers.client.runs import run_blocking
from nightclerk.workers.registry import activities
from nightclerk.workers.runner import run_workflow
from nightclerk.workflows.ingest import Ingest
from nightclerk.workflows.lint import Lint
from tests.support.claude import Fail
from tests.support.clients import OWN_NETWORK
from tests.support.data import awkward_vault, files_in
from tests.support.saving import LONG_NOTE

pytestmark = pytest.mark.usefixtures("temporal", "keywords_only")

DAY = [
    {"text": "The billing API allows 40 requests a minute.", "project": "billing"},
    {
        "text": "We decided to keep invoices in PostgreSQL, because the reports need joins.",
        "project": "billing",
    },
    {"text": "Renew the staging certificate.", "type": "task"},
    {"text": "Never deploy on a Friday.", "type": "rule"},
    {"text": "Okay, thanks!"},
]


def a_filed_day(brain):
    ids = [receipt.id for receipt in brain.capture_many(DAY, agent="scout", run="r1").captures]
    brain.route()
    return ids


def stream_ids(vault):
    return [entry.capture.id for page in stream.pages(vault) for entry in stream.read_page(vault, page)]


def test_1_a_capture_is_acknowledged_only_once_synced_and_is_searchable_from_then(brain, folder, monkeypatch):
    brain.search("warm the index first")
    synced, real = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: (real(descriptor), synced.append(os.fstat(descriptor).st_ino))
    )

    receipt = brain.capture("The lighthouse key is under the anchor.")

    assert synced[-2:] == [(folder / receipt.path).stat().st_ino, (folder / "Inbox").stat().st_ino]
    assert brain.search("lighthouse key").hits[0].path == receipt.path


def test_2_a_capture_is_filed_exactly_once_and_leaves_the_inbox_last(brain, vault, folder, monkeypatch):
    in_stream_when_removed, real = [], os.rename

    def rename(source, target):
        if os.path.dirname(source) == str(folder / "Inbox"):
            in_stream_when_removed.append(os.path.basename(source).removesuffix(".md") in stream_ids(vault))
        real(source, target)

    monkeypatch.setattr(os, "rename", rename)
    ids = a_filed_day(brain)
    filed = files_in(folder / "Notes")
    assert a_filed_day(brain) == ids

    assert in_stream_when_removed == [True] * len(DAY)
    assert inbox.entries(vault) == []
    assert sorted(stream_ids(vault)) == sorted(ids)
    assert files_in(folder / "Notes") == filed != {}


def small_awkward_vault(tmp_path):
    """Needs no outside data, so this promise is tested in every clone."""
    saved = {
        "Home.md": b"\xef\xbb\xbf---\r\ntitle: a: b  # not YAML\r\n---\r\n[[Sourdough]] [[Missing]]",
        "Notes/Sourdough.md": "The levain for the bread rests in the café cellar.\n".encode("cp1252"),
        "Inbox/Billing.md": "The billing API is slow.\r\n".encode("utf-16"),
        "State/Rules.md": b"Mine, with no line end",
    }
    for name, data in saved.items():
        (file := tmp_path / "theirs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return tmp_path / "theirs", None


@pytest.mark.parametrize("make", [small_awkward_vault, awkward_vault])
def test_3_bytes_that_a_person_saved_are_never_destroyed(tmp_path, make):
    path, _ = make(tmp_path)
    theirs, brain = files_in(path), Brain(path)

    brain.init()
    brain.capture("Feed the sourdough levain three times a day in summer.")
    a_filed_day(brain)
    brain.index(), brain.search("levain"), brain.read("Sourdough"), brain.context(), brain.lint()

    assert "Home.md" in theirs
    assert files_in(path).items() >= theirs.items()


def test_4_every_filed_line_cites_the_capture_that_it_came_from(brain, vault, folder):
    a_filed_day(brain)
    pages = (path for name in ("Notes", "State", "Memories") for path in (folder / name).rglob("*.md"))
    lines = [
        line
        for path in pages
        for line in path.read_text().split("\n---\n")[-1].splitlines()
        if line.startswith("- ")
    ]

    assert len(lines) >= 4
    for line in lines:
        source = stream.find(vault, block_citations(line)[0].id)
        assert source.capture.text.rstrip(".") in parse_fact(line).words


def test_5_every_change_can_be_undone(brain, folder):
    before = files_in(folder)
    ids = a_filed_day(brain)
    brain.write("Notes/Extra.md", "Written by an agent.")

    for change in brain.history().changes:
        brain.undo(change.id)

    after = files_in(folder)
    questions = b"".join(after.pop(path) for path in list(after) if path.startswith("Review/"))
    assert after == before
    assert all(identity.encode() in questions for identity in ids)
    assert brain.route().captures == []
    assert files_in(folder / "Notes") == {}


def test_6_repeating_any_activity_however_late_changes_nothing_further(brain, vault, folder):
    a_filed_day(brain)
    first_night = run_blocking(activities_of(vault))
    brain.capture("The billing API allows 120 requests a minute.", project="billing")
    brain.route()
    before, changes = files_in(folder), brain.history().changes

    for call in first_night:
        repeat(*call)

    assert len(first_night) >= 5
    assert files_in(folder) == before
    assert brain.history().changes == changes


def test_6_holds_for_ingest_sleep_and_lint_too(brain, vault, folder, tmp_path):
    (tmp_path / "Crates.md").write_text(LONG_NOTE)
    brain.ingest(tmp_path / "Crates.md")
    brain.write("Notes/Long.md", LONG_NOTE)
    brain.sleep("Notes/Long.md", apply=True)
    run_workflow(vault, Lint.run, summary="Lint")
    calls = run_blocking(activities_of(vault, runs=3))
    brain.wake("Notes/Long.md")
    before, changes = files_in(folder), brain.history().changes

    for call in calls:
        repeat(*call)

    assert {function.__name__ for function, _, _ in calls} >= {"publish_source", "settle_note", "end_lint"}
    assert files_in(folder) == before
    assert brain.history().changes == changes


@pytest.mark.parametrize("dropped", [False, True])
def test_6_does_not_keep_the_first_attempt_from_linking_a_source(brain, vault, folder, dropped):
    brain.write("Notes/Long.md", LONG_NOTE)
    (folder / vault.layout.drop / "Crates.md").write_text(LONG_NOTE)
    drop = f"{vault.layout.drop}/Crates.md" if dropped else None
    stored = Workspace.holding(vault, LONG_NOTE.encode()).hash

    outcome = run_workflow(
        vault, Ingest.run, Submission(name="Crates.md", hash=stored, drop=drop), summary="Ingest"
    )

    assert "[[Notes/Long|Long]]" in vault.text(outcome.note)


def repeat(function, arguments, run):
    environment = ActivityEnvironment(client=run_blocking(connect()))
    environment.info = replace(environment.info, workflow_id=run.id, workflow_run_id=run.run_id)
    if inspect.isawaitable(result := environment.run(function, *arguments)):
        run_blocking(result)


async def activities_of(vault, runs=1):
    """Each activity that the vault's workflows ran, with its real arguments. It waits to see so many runs."""
    from temporalio import activity

    client = await connect()
    functions = {f.__name__: f for f in activities(vault)}
    query = f"TaskQueue = 'vault-{vault.id}'"
    while len(found := [run async for run in client.list_workflows(query)]) < runs:
        pass
    calls = []
    for run in sorted(found, key=lambda run: run.start_time):
        async for event in client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history_events():
            if event.HasField("activity_task_scheduled_event_attributes"):
                scheduled = event.activity_task_scheduled_event_attributes
                function = functions[scheduled.activity_type.name]
                types = activity._Definition.must_from_callable(function).arg_types
                calls.append(
                    (function, await client.data_converter.decode(scheduled.input.payloads, types), run)
                )
    return calls


def test_7_search_never_returns_text_that_is_no_longer_in_the_store(brain, folder):
    for name in ("Kept", "Edited", "Deleted"):
        (folder / f"Notes/{name}.md").write_text("The quartermaster counts the barrels.\n")
    assert len(brain.search("quartermaster").hits) == 3

    (folder / "Notes/Edited.md").write_text("Nobody counts anything.\n")
    (folder / "Notes/Deleted.md").unlink()

    assert [hit.path for hit in brain.search("quartermaster").hits] == ["Notes/Kept.md"]


def test_8_work_that_is_overdue_or_failed_shows_in_the_next_context(brain, vault, claude):
    inbox.capture_many(vault, enumerate(DAY), {}, received=vault.now() - timedelta(days=3))
    assert "Filing is overdue" in brain.context().text

    claude.always(Fail(401))
    assert {item.outcome for item in brain.route().captures} == {"waiting"}
    assert "refused the key" in brain.context().text

    brain.route(planner="offline")
    assert brain.status().overdue == []
    assert "refused the key" not in brain.context().text


A_DAY_IN_AN_EMPTY_NETWORK = """
unroutable() { nstat --ignore --noupdate --zeros IpOutNoRoutes | awk 'NR > 1 { print $2 }'; }
(: </dev/tcp/127.0.0.1/9) 2>/dev/null  # Even loopback is down, which shows that a try is counted.
unroutable
set -e
ip link set lo up
{
    nightclerk capture "The billing API allows 40 requests a minute."
    nightclerk ingest "$1"
    nightclerk route
    nightclerk ask "What is the billing limit?"
    nightclerk lint
    nightclerk doctor
} >&2
unroutable
"""


def test_9_nothing_leaves_the_machine_and_nothing_is_spent_unless_asked(folder, tmp_path, monkeypatch):
    """The kernel counts each try to reach another address, by any process or native library."""
    if not shutil.which("nstat") or subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("this needs unshare, iproute2 and leave to make a network namespace")
    monkeypatch.delenv("TEMPORAL_ADDRESS")
    monkeypatch.delenv("NIGHTCLERK_SEARCH__EMBEDDER")
    assert Brain(folder).index().notice is None  # The first use may download the embedder.
    make_paper(paper := tmp_path / "paper.pdf")
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env |= {"NIGHTCLERK_VAULT": str(folder), "ANTHROPIC_API_KEY": "a-key-for-other-work"}
    env["PATH"] = f"{os.path.dirname(sys.executable)}:{env['PATH']}"

    command = [*OWN_NETWORK, "bash", "-c", A_DAY_IN_AN_EMPTY_NETWORK, "bash", paper]
    done = subprocess.run(command, env=env, capture_output=True, text=True)

    assert (done.returncode, done.stdout.split()) == (0, ["1", "1"]), done.stderr


def test_a_document_left_in_the_inbox_is_kept_and_named(brain, folder):
    (folder / "Inbox/scan.pdf").write_bytes(b"%PDF-1.7")
    brain.route()
    assert (folder / "Inbox/scan.pdf").exists()
    assert "Inbox/scan.pdf cannot be filed" in brain.context().text
