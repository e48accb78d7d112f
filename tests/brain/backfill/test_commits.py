"""Commits that explain something are records: found and recalled, and never filed."""

import pytest

from nightclerk.brain.backfill import commits, reading
from nightclerk.brain.routing import refiling
from tests.support.conversations import repository
from tests.support.data import files_in
from tests.support.history import backfill, committed, git
from tests.support.nights import run_night

pytestmark = pytest.mark.usefixtures("keywords_only")

REASON = "Cap gift card refunds at fifty a batch\n\nThe voucher ledger locks its table. Never raise the cap."
BUG = "Gift card refunds hang on the voucher ledger again"


def commit(message, day=1, files=("shop/refunds.py",), **more):
    return {"at": f"2025-02-{day:02}T10:00:00+00:00", "message": message, "files": list(files), **more}


def filler():
    return [commit(f"Paint shelf{n} in colour{n} tone{n}", files=[f"{n}.css"]) for n in range(30)]


def test_a_commit_is_recalled_with_its_reason_hash_author_and_date(vault, brain, tmp_path):
    shop = committed(
        tmp_path, "shop", [*filler(), commit(f"{REASON}\n\nSigned-off-by: T <t@example.org>", 9)]
    )

    backfill(vault, shop)

    recalled = brain.recall(BUG, project="shop").text
    assert f"2025-02-09, commit {git(shop, 'rev-parse', '--short=7', 'HEAD')} by Tester" in recalled
    assert "Never raise the cap." in recalled
    assert "`shop/refunds.py`" in recalled
    assert "Signed-off" not in recalled
    assert brain.recall(BUG, project="till").text == ""


def test_commits_make_nothing_and_are_never_sent(vault, brain, folder, tmp_path):
    backfill(
        vault, committed(tmp_path, "shop", [commit(f"{REASON}\nFrom now on always batch. TODO: lift it.")])
    )

    routed = run_night(vault)

    assert routed.captures == []
    assert [name for name, data in files_in(folder).items() if b"voucher" in data] == [
        "Stream/2025/2025-02-01.md"
    ]
    assert "voucher" not in brain.context(project="shop").text
    assert list(refiling.owed(vault, None, None)) == []
    assert "- shop: 1 commit, on 2025-02-01." in vault.text(routed.report)


@pytest.mark.parametrize(
    ("message", "author", "kept"),
    [
        ("Store sessions in Postgres", "Tester", True),
        ("返金を五十件ずつに分けて台帳のロックを避ける", "Tester", True),
        (
            "Fix a typo in the retry header\n\nThe gateway ignored the misspelt name, so retries never ran.",
            "T",
            True,
        ),
        ("fix typo", "Tester", False),
        ("docs: Fix typo in the installation guide", "Tester", False),
        ("Update shop/refunds.py", "Tester", False),
        ("Bump version to 1.4.2 for release", "Tester", False),
        ('Revert "fix typo"\n\nThis reverts commit 1234567.', "Tester", False),
        ("Merge branch 'faster-gift-refunds' into main", "Tester", False),
        ("Update dependency requests to the newest stable release", "renovate[bot]", False),
        ("Store sessions in Postgres", "Abbot", True),
    ],
)
def test_which_commits_explain_something(message, author, kept):
    assert (
        commits.explains(commits.Commit("0" * 40, False, 0, author, "", message, ["shop/refunds.py"])) is kept
    )


@pytest.mark.parametrize("names_the_hash", [True, False])
def test_a_revert_replaces_what_it_reverts(names_the_hash, vault, brain, tmp_path):
    shop = committed(tmp_path, "shop", [*filler(), commit(REASON, 2)])
    name = git(shop, "rev-parse", "HEAD") if names_the_hash else "f" * 40
    subject = (
        "Lift the cap, since locking is gone" if names_the_hash else f'Revert "{REASON.splitlines()[0]}"'
    )
    committed(tmp_path, "shop", [commit(f"{subject}\n\nThis reverts commit {name}.", 3)])

    backfill(vault, shop)

    newer, older = brain.search("voucher ledger").hits[:2]
    assert newer.text.startswith(subject)
    assert older.replaced_by.endswith(f"#^{newer.id}")


def test_a_rebase_adds_nothing_and_brings_nothing_forgotten_back(vault, brain, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "STEP_SECONDS", 0)
    monkeypatch.setattr(commits, "_PAGE", 2)
    history = [*filler()[:4], commit(REASON, 2)]
    shop = committed(tmp_path, "shop", history)
    assert backfill(vault, shop)[0].commits == 5
    brain.forget(brain.search("voucher ledger").hits[0].id, apply=True)
    git(shop, "update-ref", "-d", "HEAD")
    committed(tmp_path, "shop", [commit("Count the cash drawer before dawn"), *history])

    [read] = backfill(vault, shop)

    assert (read.commits, read.skipped) == (1, 5)
    assert brain.search("voucher ledger").hits == []


def test_a_fork_gets_the_commits_that_it_shares(vault, tmp_path):
    both = [committed(tmp_path, name, [commit(REASON)]) for name in ("shop", "fork")]

    assert [(read.project, read.commits) for read in backfill(vault, *both)] == [("shop", 1), ("fork", 1)]


def test_an_empty_or_broken_repository(vault, tmp_path):
    (tmp_path / "broken/.git").mkdir(parents=True)

    empty, broken = backfill(vault, repository(tmp_path, "empty"), tmp_path / "broken")

    assert (empty.commits, empty.error) == (0, None)
    assert "Git could not read it" in broken.error


def test_nothing_that_a_repositorys_settings_name_is_run(vault, tmp_path):
    shop, ran = committed(tmp_path, "shop", [commit("Open the till before dawn")]), tmp_path / "ran"
    head, _, _ = git(shop, "cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n x\n -----END PGP SIGNATURE-----"
    signed = f"{head}\n{signature}\n\n{REASON}\n".encode()
    git(shop, "update-ref", "HEAD", git(shop, "hash-object", "-t", "commit", "-w", "--stdin", input=signed))
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    (shop / ".git/info/attributes").write_text("* diff=own\n")
    for name in ("gpg.program", "core.pager", "core.fsmonitor", "diff.external", "diff.own.textconv"):
        git(shop, "config", name, program)
    git(shop, "config", "log.showSignature", "true")

    [read] = backfill(vault, shop)

    assert read.commits == 1
    assert not ran.exists()
    git(shop, "log")
    assert ran.exists()


def test_a_one_line_commit_is_recalled_only_for_its_own_subject(vault, brain, tmp_path):
    lines = ("Store sessions in Postgres", "Go back to positional arguments")
    backfill(vault, committed(tmp_path, "shop", [*filler(), *(commit(line) for line in lines)]))

    assert lines[0] in brain.recall("Why do we store sessions in Postgres?", project="shop").text
    assert brain.recall("yes, go with the second option", project="shop").text == ""
