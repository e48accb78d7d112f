"""A night with a model, and `refile`, as an operator sees them in Temporal."""

import asyncio

import pytest

from nightclerk.brain.night import requests
from nightclerk.brain.routing import planning as planning_module
from nightclerk.brain.vault import health
from nightclerk.brain.vault.captures import inbox
from nightclerk.schemas import routing
from nightclerk.schemas.errors import Conflict, Unavailable
from nightclerk.workers.client.connection import connect
from nightclerk.workers.runner import run_workflow
from nightclerk.workflows.nightly import Nightly
from tests.support.claude import Fail, Say, text_of
from tests.support.command import eventually
from tests.support.data import files_in
from tests.support.nights import current, filed_lines, outcomes, run_night
from tests.support.plans import change, note, planning, rows_of, say, verdicts

pytestmark = pytest.mark.usefixtures("keywords_only", "temporal")

NOTE = "Notes/shop/Caches.md"


def file_prompts(shown):
    said = ((row["id"], row.get("person") or row["text"]) for row in shown)
    return {"notes": [note(NOTE)], "changes": [change("add", pair, note=NOTE, text=pair[1]) for pair in said]}


def runs(vault):
    """The vault's workflow runs, oldest first: each with its status, its history and its activities' summaries."""

    async def read():
        client = await connect()
        found = [run async for run in client.list_workflows(f"TaskQueue = 'vault-{vault.id}'")]
        for run in found:
            handle = client.get_workflow_handle(run.id, run_id=run.run_id)
            events = (await handle.fetch_history()).events
            scheduled = (
                event for event in events if event.HasField("activity_task_scheduled_event_attributes")
            )
            yield {
                "type": run.workflow_type,
                "id": run.id,
                "started": run.start_time,
                "status": (await handle.describe()).status.name,
                "steps": [event.user_metadata.summary.data.decode().strip('"') for event in scheduled],
                "bytes": b"".join(event.SerializeToString() for event in events),
            }

    async def collect():
        return sorted([run async for run in read()], key=lambda run: run["started"])

    return asyncio.run(collect())


def test_asking_checking_and_repairing_are_steps_and_no_words_are_left_behind(brain, vault, folder, claude):
    say(vault, "a", "the walrus cache holds 9 pages")
    say(vault, "b", "the narwhal cache is off")
    first = file_prompts([{"id": "a", "text": "the walrus cache holds 9 pages"}])
    first["changes"].append(
        change("add", ("b", "the narwhal cache"), note=NOTE, text="The narwhal cache is on.")
    )
    claude.will(first)
    claude.always(planning(lambda shown: file_prompts(shown[-1:]), false=["is on"]))

    routed = brain.route()

    assert current(vault, NOTE) == ["the walrus cache holds 9 pages", "the narwhal cache is off"]
    assert (routed.tokens, routed.refused) == (480, [])
    assert "It is swapped" in str(claude.requests[2])
    night, packet = runs(vault)
    assert [step for step in packet["steps"] if step.startswith(("Ask", "Check"))] == [
        *("Ask for a plan", "Check the plan", "Check the meaning"),
        *("Ask for a repair", "Check the plan", "Check the meaning"),
    ]
    assert b"walrus" not in night["bytes"] + packet["bytes"]
    kept = (".nightclerk/plans", ".nightclerk/answers", ".nightclerk/routing")
    assert [
        path for path, data in files_in(folder).items() if path.startswith(kept) and b"walrus" in data
    ] == []


def test_a_packet_is_halved_down_to_the_capture_that_the_model_cannot_plan(brain, vault, claude):
    for key in "abc":
        brain.capture(f"The {key} cache holds 9 pages.", key=key, project="shop")
    claude.always(
        planning(
            lambda shown: (
                Say("", "schema_enforcement_failed")
                if "b" in [r["id"] for r in shown]
                else file_prompts(shown)
            )
        )
    )

    assert outcomes(brain.route()) == {"a": "filed", "b": "review", "c": "filed"}
    assert "Halve the packet" in runs(vault)[1]["steps"]


def test_a_capture_that_crashes_our_code_is_set_aside_and_the_rest_filed(brain, vault, monkeypatch):
    for key in "ab":
        brain.capture(f"The {key} cache holds 9 pages.", key=key)
    real = planning_module.plan_offline
    monkeypatch.setattr(
        planning_module, "plan_offline", lambda day: {}["b"] if day.captures[-1].id == "b" else real(day)
    )

    assert outcomes(brain.route()) == {"a": "filed", "b": "review"}


@pytest.mark.parametrize("trouble", [Fail(529), Say("not JSON")], ids=["down", "nonsense"])
def test_a_night_whose_model_fails_shows_as_failed_and_its_captures_wait(brain, vault, claude, trouble):
    say(vault, "a", "the cache holds 9 pages")
    claude.always(trouble)

    routed = brain.route()

    assert outcomes(routed) == {"a": "waiting"}
    assert routed.failure in health.overdue(vault)[0]
    assert runs(vault)[0]["status"] == "FAILED"


def test_a_scheduled_night_outlasts_an_outage(brain, vault, claude):
    say(vault, "a", "the cache holds 9 pages")
    claude.will(Fail(529))
    claude.always(planning(file_prompts))
    assert run_workflow(vault, Nightly.run, summary="Night").outcomes == {"filed": 1}


def test_a_step_that_dies_after_the_answer_came_does_not_pay_again(brain, vault, claude, monkeypatch):
    say(vault, "a", "the cache holds 9 pages")
    claude.always(planning(file_prompts))
    real, deaths = requests.ask, [Unavailable("The worker died.")]

    def ask_and_die(*arguments):
        asked = real(*arguments)
        if deaths:
            raise deaths.pop()
        return asked

    monkeypatch.setattr(requests, "ask", ask_and_die)

    assert outcomes(brain.route()) == {"a": "filed"}
    assert len(claude.requests) == 2


def test_a_terminated_night_is_reported_by_the_next_which_uses_its_answer(brain, vault, claude):
    say(vault, "a", "the cache holds 9 pages")

    def terminate(_):
        async def end():
            await (await connect()).get_workflow_handle(night).terminate()

        night = eventually(lambda: [run["id"] for run in runs(vault) if run["type"] == "Nightly"])[0]
        asyncio.run(end())
        return Fail(529)

    claude.will(planning(file_prompts), terminate)
    claude.always(planning(file_prompts))
    with pytest.raises(Exception, match=r"(?i)terminated"):
        brain.route()

    routed = brain.route()

    assert outcomes(routed) == {"a": "filed"}
    assert "was terminated" in vault.text(routed.report)
    assert sum(bool(rows_of(text_of(request), "id")) for request in claude.requests) == 1


def test_a_long_night_continues_as_new(brain, vault, claude, monkeypatch):
    monkeypatch.setattr(routing, "PACKETS_A_RUN", 1)
    for project in ("shop", "site"):
        say(vault, project, "hello", project=project, talk=project)
    claude.always({"changes": []})

    assert outcomes(brain.route()) == {"shop": "stream", "site": "stream"}
    assert [run["status"] for run in runs(vault) if run["type"] == "Nightly"] == [
        "CONTINUED_AS_NEW",
        "COMPLETED",
    ]


@pytest.fixture
def filed_offline(brain, vault):
    brain.capture("The lunch was 12 euros.", key="junk", project="shop")
    say(vault, "a", "the cache holds 9 pages")
    say(vault, "elsewhere", "the site is blue", project="site", talk="other")
    [path] = next(
        result.notes for result in run_night(vault, planner="offline").captures if result.id == "junk"
    )
    plan = file_prompts([{"id": "a", "text": "the cache holds 9 pages"}])
    plan["changes"].append(change("drop", note=path, lines=[filed_lines(vault, path)[0].handle]))
    return path, plan


def test_refile_shows_its_changes_applies_those_and_can_be_undone(brain, vault, claude, filed_offline):
    junk, plan = filed_offline
    claude.always(planning(lambda _: plan))

    shown = brain.refile(project="shop")
    assert "+- the cache holds 9 pages" in shown.changes
    assert vault.text(NOTE) is None

    applied = brain.refile(project="shop", apply=True)
    assert (applied.changes, len(claude.requests)) == (shown.changes, 2)
    assert (current(vault, NOTE), vault.text(junk)) == (["the cache holds 9 pages"], None)
    assert brain.refile_brief().captures == ["elsewhere"]

    brain.undo(applied.change)
    assert (vault.text(NOTE), current(vault, junk)) == (None, ["The lunch was 12 euros."])
    assert sorted(brain.refile_brief(project="shop").captures) == ["a", "junk"]


def test_refile_by_ones_own_agent_applies_nothing_over_a_later_edit(brain, vault, folder, filed_offline):
    junk, plan = filed_offline
    brain.refile(project="shop", plan=plan | {"packet": brain.refile_brief(project="shop").id})
    assert brain.refile(project="shop", plan=verdicts(brain.refile_brief(project="shop").text)).changes
    (folder / junk).write_text(edited := vault.text(junk) + "\nMine.\n")

    with pytest.raises(Conflict, match="changed since"):
        brain.refile(project="shop", apply=True)

    assert (vault.text(junk), inbox.entries(vault)) == (edited, [])
