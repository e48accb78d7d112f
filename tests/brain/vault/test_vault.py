"""init, the settings file, doctor, export and service."""

import json
import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, Conflict, NotFound
from tests.support.data import files_in


def set_setting(folder, old, new):
    path = folder / "nightclerk.toml"
    path.write_text(path.read_text().replace(old, new, 1))


def test_init_only_adds_and_avoids_names_in_use(tmp_path):
    theirs = {"home.md": b"Mine.", "Inbox/Idea.md": b"Mine too.", "Notes/garden/Roses.md": b"Prune."}
    for name, data in theirs.items():
        (tmp_path / "v" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "v" / name).write_bytes(data)
    brain = Brain(tmp_path / "v")

    assert brain.init().renamed == {"Home.md": "Clerk Home.md", "Inbox": "Clerk Inbox"}
    assert brain.init().created == []
    assert brain.capture("Words.").path.startswith("Clerk Inbox/")
    assert brain.status().inbox == 1
    assert files_in(tmp_path / "v").items() >= theirs.items()


def test_a_vault_from_a_newer_version_is_refused_untouched(cli, folder):
    set_setting(folder, "format = 2", "format = 3")
    before = files_in(folder)
    for arguments in (["capture", "Words."], ["init"], ["search", "words"]):
        assert "Upgrade nightclerk" in cli(*arguments, status=1).stderr
    assert files_in(folder) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = = 2", "not valid TOML"),
        ("timezone = ", 'timezone = "Mars/Olympus" #', "Mars/Olympus"),
        ('inbox = "Inbox"', 'inbox = "../out"', "not a path inside the vault"),
        ('inbox = "Inbox"', 'inbox = "Notes"', "overlap"),
        ("[folders]", "[claude]\nenabeld = true\n[folders]", "claude.enabeld"),
        ("[folders]", "[cluade]\n[folders]", "cluade"),
    ],
)
def test_a_mistake_in_the_settings_is_named(folder, old, new, message):
    set_setting(folder, old, new)
    with pytest.raises(BadInput, match=message):
        Vault.open(str(folder)).settings  # noqa: B018


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_read_the_same(folder, vault, encoding):
    path = folder / "nightclerk.toml"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert Vault.open(str(folder)).config == vault.config


def test_errors_are_json_when_json_was_asked_for_and_misuse_exits_2(cli):
    assert "no note" in json.loads(cli("read", "Nothing", "--json", status=1).stdout)["error"]
    cli("read", status=2)
    cli("capture", "--no-such-flag", status=2)


def test_the_deep_doctor_finds_a_gap_in_the_log_and_a_damaged_image(brain, folder, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")
    for number in range(3):
        brain.write("Notes/Log.md", f"- {number}", append=True)
    assert brain.doctor(deep=True).ok

    sorted((folder / ".nightclerk/log").rglob("*.json"))[1].unlink()
    image = next(path for path in (folder / ".nightclerk/images").rglob("*") if path.is_file())
    image.write_bytes(image.read_bytes()[:-3])

    assert {check.name for check in brain.doctor(deep=True).checks if check.status == "problem"} == {
        "log",
        "images",
    }


def test_a_vault_goes_to_s3_and_back_with_its_history(brain, folder, s3_location, tmp_path):
    (folder / ".obsidian").mkdir()
    (folder / ".obsidian/app.json").write_text("{}")
    brain.write("Notes/Plan.md", "- one")
    second = brain.write("Notes/Plan.md", "- two", append=True)
    brain.capture("Still waiting.")

    assert brain.export(s3_location).changes == 2
    with pytest.raises(Conflict, match="not empty"):
        brain.export(s3_location)
    back = Brain(tmp_path / "back")
    back.import_from(s3_location)

    assert files_in(tmp_path / "back") == files_in(folder)
    back.undo(second.change)
    assert (tmp_path / "back/Notes/Plan.md").read_text() == "- one\n"


def test_the_service_files_start_a_command_that_exists(cli, folder):
    files = cli.json("service", "install", "--wake", "--manager", "systemd")["files"]
    unit, timer, _ = (Path(name).read_text() for name in files)
    command = shlex.split(next(line for line in unit.splitlines() if line.startswith("ExecStart="))[10:])
    assert command[-3:] == ["up", "--vault", str(folder)]
    assert "Ctrl-C" in subprocess.run([*command, "--help"], capture_output=True, text=True).stdout
    assert "OnCalendar=*-*-* 02:59" in timer
    assert "WakeSystem=true" in timer

    [agent] = cli.json("service", "install", "--manager", "launchd")["files"]
    assert plistlib.loads(Path(agent).read_bytes())["ProgramArguments"] == command
    assert cli.json("service", "remove", "--manager", "systemd")["files"] == files
    assert not any(Path(name).exists() for name in files)


def test_the_vault_around_the_current_folder_is_used_only_if_it_is_known_here(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder / "Notes")
    assert Brain().status().vault == str(folder)
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "cloned"))
    with pytest.raises(NotFound, match="new to this machine"):
        Brain().status()
