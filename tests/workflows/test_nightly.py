"""The night as a whole: through Temporal, interrupted, repeated and raced."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from nightclerk.brain.night import finish, packet_steps
from nightclerk.brain.store import FolderStore
from nightclerk.brain.vault import health
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.captures.capture_file import render_capture
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import Conflict, NightclerkError
from nightclerk.schemas.routing import PacketRef
from nightclerk.workers.registry import scheduled_runs
from tests.support.conversations import play, talk
from tests.support.data import files_in
from tests.support.nights import current, outcomes, plan_of, run_night

pytestmark = pytest.mark.usefixtures("keywords_only")

DAY = {
    "cache": "The cache holds 9 pages.",
    "task": "TODO: rotate the staging keys",
    "done": "Rotated the staging keys.",
    "hello": "Thanks, that's great!",
}


def capture_day(brain):
    for key, text in DAY.items():
        brain.capture(text, key=key, agent="scout", run="one", at="2025-03-04T09:00")


def what_was_filed(folder):
    kept = ("Notes/", "State/", "Archive/", "Inbox/", "Agents/scout/Journal")
    return {path: data for path, data in files_in(folder).items() if path.startswith(kept)}


def test_the_command_line_from_brief_to_journal(cli, brain, folder, temporal):
    brain.capture(DAY["cache"], key="cache", agent="scout", run="one")
    before, note = files_in(folder), "Notes/shop/Cache.md"
    assert DAY["cache"] in brain.route_brief().text and outcomes(brain.route(dry_run=True)) == {
        "cache": "filed"
    }
    assert files_in(folder) == before
    plan = plan_of(("cache", {"do": "add", "note": note, "quote": DAY["cache"]}), notes=[note])

    routed = cli.json("route", "--plan", "-", input=json.dumps(plan))

    assert routed["captures"] == [
        {"id": "cache", "outcome": "filed", "domain": "shop", "notes": [note], "reason": None}
    ]
    assert "1 filed" in (folder / routed["report"]).read_text()
    assert "9 pages" in cli("journal", "--agent", "scout").stdout
    assert cli.json("review") == {"questions": []}


def test_a_night_on_a_bucket_and_a_second_that_changes_nothing_but_the_log(s3_vault, temporal):
    capture_day(brain := Brain(s3_vault))
    assert outcomes(brain.route()) == dict.fromkeys(DAY, "filed") | {"hello": "stream"}
    before = {entry.path: entry.version for entry in s3_vault.store.walk()}
    resent = stream.find(s3_vault, "cache").capture
    s3_vault.store.create("Inbox/cache.md", render_capture(resent))

    assert not brain.route().captures

    changed = {entry.path for entry in s3_vault.store.walk() if before.get(entry.path) != entry.version}
    assert changed == {f"Reports/Log/{s3_vault.now():%Y-%m}.md"}


def test_a_night_that_fails_still_reports_and_the_next_one_clears_it(brain, vault, temporal, monkeypatch):
    def fail(*_):
        raise Conflict("The log is damaged.")

    capture_day(brain)
    with monkeypatch.context() as broken:
        broken.setattr(packet_steps, "settle", fail)
        with pytest.raises(NightclerkError, match="The log is damaged"):
            brain.route()
    assert "The log is damaged" in vault.text(f"Reports/{vault.now().date()}.md")
    assert "The log is damaged" in health.overdue(vault)[0] and len(inbox.entries(vault)) == len(DAY)
    run_night(vault)
    assert not health.overdue(vault)


def test_a_crash_at_any_write_loses_and_doubles_nothing(tmp_path, monkeypatch):
    class Crash(BaseException):
        pass

    def night_with_crash(name, at):
        (brain := Brain(tmp_path / name)).init()
        capture_day(brain)
        writes = []

        def counting(method):
            def write(store, path, *arguments, **options):
                if not path.startswith(
                    (".nightclerk/images", ".nightclerk/plans", "Maps", "Reports", "Home")
                ):
                    writes.append(path)
                    if len(writes) == at:
                        raise Crash
                return method(store, path, *arguments, **options)

            return write

        with monkeypatch.context() as patch:
            for method in ("create", "replace", "remove", "put"):
                patch.setattr(FolderStore, method, counting(getattr(FolderStore, method)))
            try:
                run_night(brain._vault)
            except Crash:
                patch.undo()
                run_night(brain._vault)
        said = [entry.capture.id for entry in stream.read_page(brain._vault, "Stream/2025/2025-03-04.md")]
        return what_was_filed(tmp_path / name), said, writes

    filed, said, writes = night_with_crash("whole", 0)
    last = max(number for number, path in enumerate(writes, 1) if path.startswith("Inbox/"))
    telling = [number for number, path in enumerate(writes[:last], 1) if not path.startswith(".nightclerk/l")]
    for at in telling:
        assert night_with_crash(f"at-{at}", at)[:2] == (filed, said), writes[at - 1]


def test_two_nights_at_once_file_each_capture_once(brain, vault, folder, tmp_path):
    capture_day(alone := Brain(Brain(tmp_path / "alone").init().vault))
    run_night(alone._vault)
    capture_day(brain)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_night, [vault, vault]))
    assert what_was_filed(folder) == what_was_filed(tmp_path / "alone")


def test_repeating_a_step_however_late_changes_nothing(brain, vault, folder):
    capture_day(brain)
    run_night(vault)
    [name] = vault.store.children(".nightclerk/plans")
    brain.undo(brain.history("Notes").changes[0].id)
    before = files_in(folder)
    vault.store.discard(f".nightclerk/plans/{name}/done-1-00000-1.json")

    packet_steps.settle(vault, ref := PacketRef(night=name, packet="00000"))
    packet_steps.file(vault, ref)
    finish.report(vault, finish.Ending(night=name))

    assert files_in(folder) == before


def test_a_note_edited_during_the_night_keeps_the_edit(brain, vault, folder):
    brain.capture("The pool size is 10.", key="old")
    [note] = run_night(vault).captures[0].notes
    brain.capture("The pool size is 25.", key="new", replaces="old")

    def edit():
        (folder / note).write_text(vault.text(note).replace("is 10", "is 12"))

    routed = run_night(vault, after_planning=edit)

    assert outcomes(routed) == {"new": "waiting"} and current(vault, note) == ["The pool size is 12."]
    assert "changed while it was being filed" in vault.text(routed.report)
    run_night(vault)
    assert current(vault, note) == ["The pool size is 25."]


def test_the_night_runs_when_the_settings_say(vault, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SCHEDULE__NIGHT", "04:30")
    assert [run.at for run in scheduled_runs(vault) if run.name == "nightly"] == ["04:30"]


def test_route_lists_what_was_filed_and_only_counts_a_long_stream(cli, vault, tmp_path, keywords_only):
    chatter = [text for number in range(40) for text in (f"Open shelf {number}", "Done.")]
    play(vault.location, [talk(*chatter, "Never edit the lock file by hand.")], "shop", tmp_path)

    listed, counts, _ = cli("route").stdout.splitlines()

    assert listed.endswith("filed        Projects/shop/Rules.md")
    assert counts == "40 stream, 1 filed"
