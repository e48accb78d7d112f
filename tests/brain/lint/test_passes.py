import shutil

import pytest

from nightclerk.brain.lint.passes import quick_pass
from nightclerk.brain.lint.records import latest_findings, token_history
from nightclerk.brain.store import FolderStore
from nightclerk.brain.vault import Vault, health
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, Unavailable
from nightclerk.workers.runner import run_workflow
from nightclerk.workflows.lint import Lint
from tests.brain.lint.test_rules import ours, places, plant
from tests.brain.sleep.notes import put, sleep, travel
from tests.support.claude import Fail, text_of
from tests.support.command import Command
from tests.support.data import awkward_vault, files_in, real_vault


def test_broken_links_in_the_awkward_vault_and_nothing_is_written(tmp_path):
    folder, expected = awkward_vault(tmp_path)
    before = files_in(folder)

    findings = Command(folder, tmp_path).json("lint", status=1)["findings"]

    broken = sorted((item["path"], item["target"]) for item in findings if item["rule"] == "broken-link")
    assert broken == sorted((item["path"], item["target"]) for item in expected["broken_links"])
    assert files_in(folder) == before
    assert not (folder / ".nightclerk").exists()


@pytest.mark.parametrize("name", ["foam-docs", "kepano-obsidian"])
def test_our_conventions_are_not_held_against_a_persons_vault(tmp_path, name):
    (brain := Brain(real_vault(name, tmp_path))).init()
    rules = {finding.rule for finding in brain.lint().findings}
    assert "broken-link" in rules
    assert rules <= {"broken-link", "broken-anchor", "missing-page", "orphan"}


def test_a_vault_fresh_from_a_night_and_a_sleep_is_clean(temporal, vault, brain):
    assert brain.lint().findings == []
    for text in (
        "We decided to use Postgres for billing, because of its row locks. See [[no such page]].",
        "The staging database runs on port 5432.",
        "The staging database runs on port 6543.",
        "TODO: rotate the billing keys.",
        "The user prefers short commit messages.",
        "Thanks, that looks good.",
    ):
        Brain(vault, agent="coder").capture(text, project="billing", run="r1")
    put(vault, "Notes/Ops/Pumps.md", type="knowledge", owner="coder", open_when="pumps fail")
    sleep(vault, "Notes/Ops/Pumps.md")
    brain.route()

    assert brain.lint().findings == quick_pass(vault).findings == []
    assert token_history(vault)[0].saved > 1000


def test_lint_works_where_nothing_can_be_written_and_away_from_home(brain, folder, monkeypatch):
    plant(folder, {"A.md": "[[Gone]]"})
    settings = (folder / "nightclerk.toml").read_text()
    (folder / "nightclerk.toml").write_text(settings.replace('home_machine = "', 'home_machine = "elsewhere'))
    assert brain.lint().errors == 1
    assert not (folder / ".nightclerk/lint").exists()

    def refuse(*_):
        raise Unavailable("The disk is read-only.")

    (folder / "nightclerk.toml").write_text(settings)
    monkeypatch.setattr(FolderStore, "put", refuse)
    assert brain.lint().errors == 1


def test_rules_can_be_switched_off(vault, folder, cli):
    plant(
        folder,
        {
            "A.md": "[[Gone]]",
            "B.md": "---\nlint_ignore: [broken-link]\n---\n[[Gone]]",
            "Drafts/C.md": "[[No]]",
        },
    )
    settings = (file := folder / "nightclerk.toml").read_text()
    file.write_text(settings + '\n[lint]\nexclude = ["Drafts"]\n')
    assert "A.md:1: error broken-link" in (said := cli("lint", status=1).stdout)
    assert "1 error in" in said
    assert Brain(vault).lint(skip=["broken-link"]).findings == []
    file.write_text(settings + '\n[lint]\ndisabled = ["broken-link"]\n')
    assert Brain(vault).lint().findings == []
    file.write_text(settings + '\n[lint]\ndisabled = ["broken"]\n')
    with pytest.raises(BadInput, match="the rules are broken-link"):
        Brain(vault).lint()


def test_safe_repairs_are_one_change_that_can_be_undone(brain, folder):
    copy = "List.sync-conflict-20240309-184500-ABC.md"
    files = {
        "Harbour.md": "---\naliases: [Quayside]\n---\n",
        "List.md": "Eggs",
        copy: "Eggs",
        "List (conflicted copy 2024-03-09).md": "Eggs, milk",
        "Notes/A.md": ours("a", "See [[Old/Harbour]].", links='["[[Notes/Gone|Gone]]"]'),
    }
    plant(folder, files)
    (folder / "Mine.md").write_bytes(b"\xef\xbb\xbf| [[Quayside]] | [[Unwritten]] [[Old/Harbour]] |\r\n")
    before = files_in(folder)

    report = brain.lint(fix=True)

    assert len(report.fixed) == 4
    assert (
        folder / "Mine.md"
    ).read_bytes() == b"\xef\xbb\xbf| [[Harbour\\|Quayside]] | [[Unwritten]] [[Old/Harbour]] |\r\n"
    assert (folder / "Notes/A.md").read_text() == ours("a", "See [[Harbour|Harbour]].", links="[]")
    assert before.keys() - files_in(folder).keys() == {copy}
    assert brain.lint(fix=True).change is None
    brain.undo(report.change)
    assert files_in(folder) == before


def test_an_agent_is_not_shown_the_pages_of_another(vault, folder):
    plant(folder, {"Agents/ops/Board.md": "[[Gone]]"})
    assert [Brain(vault, agent=agent).lint().errors for agent in ("ops", "coder")] == [1, 0]


def test_the_quick_pass_reads_only_what_changed_and_keeps_the_deep_findings(
    vault, brain, folder, monkeypatch
):
    plant(folder, {"Old.md": "[[Gone]]", "Lone.md": "x", "Fine.md": "[[Old]]"})
    brain.lint()
    plant(folder, {"Old.md": "[[Fine]]", "New.md": "[[Missing]]", "Unseen.md": "[[Missing]]"})

    report = quick_pass(vault, ["New.md"])

    assert [(item.rule, item.path) for item in report.findings] == [
        ("broken-link", "New.md"),
        ("orphan", "Lone.md"),
    ]
    assert latest_findings(vault).findings == report.findings
    quick_pass(vault)
    travel(monkeypatch, vault, 1)
    quick_pass(vault)
    assert [count.notes for count in token_history(vault)] == [10, 10]


PAIRS = {
    "A.md": "The staging database runs on port 5432.\n\nFriday deploys are welcome in the payments team.",
    "B.md": "The staging database runs on port 6543.\n\nThe payments team has banned Friday deploys.",
}


def test_claude_judges_contradictions_once(claude, brain, folder):
    plant(folder, PAIRS)
    claude.will({"contradictory": [2]})
    assert places(brain, "contradiction") == places(brain, "contradiction") == ["B.md:3"]
    assert len(claude.requests) == 1
    assert "port 6543" in text_of(claude.requests[0])


def test_without_an_answer_from_claude_the_offline_rule_stands_and_says_so(claude, brain, folder):
    plant(folder, PAIRS)
    claude.always(Fail(401))
    report = brain.lint(rules=["contradiction"])
    assert [finding.line for finding in report.findings] == [1]
    assert "judged offline" in report.notice


def test_the_weekly_workflow_stores_and_logs_its_findings(temporal, vault, folder):
    plant(folder, {"A.md": "[[Gone]]"})
    assert run_workflow(vault, Lint.run, summary="Lint").errors == 1
    [log] = (folder / "Reports/Log").iterdir()
    assert " lint: 1 error in " in log.read_text()
    assert latest_findings(vault).errors == 1
    assert health.last_success(vault, "lint")


def test_a_vault_that_lost_its_bookkeeping_is_still_checked(folder):
    shutil.rmtree(folder / ".nightclerk")
    plant(folder, {"A.md": "[[Gone]]"})
    assert Brain(Vault.open(str(folder))).lint().errors == 1
