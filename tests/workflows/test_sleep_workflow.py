import pytest

from nightclerk.brain.vault import health
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NightclerkError
from nightclerk.workers.registry import scheduled_runs
from tests.brain.sleep.notes import count_reads, prose, put
from tests.support.claude import Fail
from tests.support.data import files_in

pytestmark = pytest.mark.usefixtures("keywords_only")


def test_the_weekly_pass_does_everything_once(temporal, vault, brain, folder):
    put(vault, "Notes/Cold.md")
    put(vault, "Notes/Ops.md", "Never deploy on Fridays.")
    put(vault, "Notes/One.md", prose(1, 6)), put(vault, "Notes/Other.md", prose(1, 6))
    count_reads(vault, {"Notes/Ops.md": [0, 1, 2]})

    report = brain.sleep(apply=True)
    once = files_in(folder)
    brain.sleep(apply=True)

    assert ([note.path for note in report.notes], len(report.merges), len(report.rules)) == (
        ["Notes/Cold.md"],
        1,
        1,
    )
    assert "Fridays" not in report.model_dump_json()
    assert files_in(folder) == once
    assert health.last_success(vault, "sleep")
    assert [(table.weekday, table.at) for table in scheduled_runs(vault) if table.name == "sleep"] == [
        (0, "02:00")
    ]


def test_the_commands(temporal, vault, cli):
    original = (file := put(vault, "Essay.md", days=1, ours=False)).read_bytes()
    assert "dry run" in cli("sleep", "Essay").stdout
    assert file.read_bytes() == original

    [slept] = cli.json("sleep", file, "--apply")["notes"]
    [woken] = cli.json("wake", "Essay.md")["notes"]

    assert (slept["path"], slept["tier"], woken["tier"]) == ("Essay.md", "large", "full")
    assert woken["tokens_after"] == slept["tokens_before"] > 3 * slept["tokens_after"]
    assert file.read_bytes() == original
    assert "would delete 0 originals" in cli("prune").stdout


def test_a_refused_key_leaves_the_notes_whole_and_shows(temporal, claude, vault, brain):
    original = (file := put(vault, "Notes/Cold.md")).read_bytes()
    claude.always(Fail(401))
    with pytest.raises(NightclerkError, match="ANTHROPIC_API_KEY"):
        brain.sleep("Cold", apply=True)
    assert file.read_bytes() == original
    assert "Sleep did not finish" in health.overdue(vault)[0]


def test_sleep_and_wake_in_a_bucket(temporal, s3_vault):
    s3_vault.store.create("Notes/Pumps.md", original := prose(2).encode())
    brain = Brain(s3_vault)
    assert len(brain.sleep("Notes/Pumps.md", apply=True).notes) == 1
    assert len(s3_vault.store.read("Notes/Pumps.md")) < len(original) / 3
    brain.wake("Notes/Pumps.md")
    assert s3_vault.store.read("Notes/Pumps.md") == original
