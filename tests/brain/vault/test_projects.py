import shutil
import subprocess

import pytest

from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.projects import project_of
from nightclerk.brain.vault.repositories import remote_name
from tests.support.data import files_in


def git(folder, *arguments):
    names = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *names, *map(str, arguments)], check=True, capture_output=True)


def made(path, remote=None):
    path.mkdir(parents=True)
    git(path, "init")
    git(path, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def named(vault, *folders):
    return [project_of(vault, str(folder), register=True) for folder in folders]


@pytest.mark.parametrize("remote", [None, "git@example.com:acme/till.git"])
def test_worktrees_subfolders_and_local_clones_are_one_project_whichever_comes_first(remote, vault, tmp_path):
    till = made(tmp_path / "till", remote)
    git(till, "worktree", "add", tmp_path / "branch")
    git(tmp_path, "clone", till, "copy")

    assert named(vault, tmp_path / "copy", tmp_path / "branch/src", till) == ["till"] * 3


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Acme/till.git",
        "ssh://git@ssh.example.com:443/acme/till",
        "https://me:p%40ss@example.com/acme/till.git/",
        "git@example.com-work:acme/till.git",
    ],
)
def test_a_remote_has_one_spelling(url):
    assert remote_name(url) == "example.com/acme/till"


def test_another_machine_agrees_without_the_dot_folders_and_no_credential_is_stored(vault, folder, tmp_path):
    client = made(tmp_path / "a/site", "https://me:hunter2@example.com/client/site.git")
    hobby = made(tmp_path / "b/site", "https://example.com/hobby/site.git")
    assert named(vault, client, hobby) == ["site", "site (hobby)"]
    shutil.copytree(folder, tmp_path / "synced", ignore=shutil.ignore_patterns(".*"))

    elsewhere = made(tmp_path / "laptop/web", "git@example.com:hobby/site")

    assert project_of(Vault.open(str(tmp_path / "synced")), str(elsewhere)) == "site (hobby)"
    assert not any(b"hunter2" in data for data in files_in(folder).values())


def test_a_repository_keeps_its_project_when_it_moves_or_its_remote_changes(vault, tmp_path):
    first, second = made(tmp_path / "work/site"), made(tmp_path / "home/site")
    assert named(vault, first, second) == ["site", "site (home)"]

    moved = second.rename(tmp_path / "site")
    assert named(vault, moved) == ["site (home)"]
    for action, owner in (("add", "me"), ("set-url", "club")):
        git(moved, "remote", action, "origin", f"https://example.com/{owner}/site")
        assert named(vault, moved) == ["site (home)"]


def test_another_repository_at_the_same_path_is_another_project(vault, tmp_path):
    names = []
    for owner in ("one", "two"):
        names += named(vault, made(tmp_path / "workspace", f"https://example.com/{owner}/app"))
        shutil.rmtree(tmp_path / "workspace")

    assert names == ["workspace", "workspace (two)"]


def test_a_clone_seen_first_takes_the_name_that_the_notes_already_use(vault, write, tmp_path):
    write("Notes/till/Rounding.md", "Half to even.")

    assert named(vault, made(tmp_path / "review", "https://example.com/acme/till")) == ["till"]


def test_reading_registers_nothing_and_a_capture_does(brain, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(made(tmp_path / "till"))
    before = files_in(folder)

    brain.context()
    assert files_in(folder) == before
    brain.capture("Sums are rounded half to even.")
    assert "State/Repositories/till repository.md" in files_in(folder)


def test_names_hold_while_the_store_is_down(s3_vault, tmp_path, monkeypatch):
    first, second = made(tmp_path / "work/site"), made(tmp_path / "home/site")
    named(s3_vault, first)

    with monkeypatch.context() as down:
        down.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        offline = Vault.open(s3_vault.location, offline=True)
        assert not offline.reachable
        assert named(offline, first, second) == ["site", "site (home)"]

    assert named(s3_vault, second) == ["site (home)"]
    assert len(s3_vault.store.children("State/Repositories")) == 2


def test_a_name_stays_with_its_repository_when_a_rollback_removes_the_page(vault, folder, tmp_path):
    first, second = made(tmp_path / "work/site"), made(tmp_path / "home/site")
    named(vault, first)
    shutil.rmtree(folder / "State/Repositories")

    assert named(vault, second, first) == ["site (home)", "site"]
    assert "State/Repositories/site repository.md" in files_in(folder)
