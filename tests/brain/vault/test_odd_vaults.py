"""Vaults as people keep them: with links, dependencies, tagged files and other locales."""

import json
import os
import shutil
import stat
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("keywords_only")


def found(brain, word):
    return {hit.path for hit in brain.search(word).hits}


def test_a_link_out_of_the_vault_is_named_and_its_notes_are_not_missed(brain, folder, write, tmp_path):
    (tmp_path / "birds/waders").mkdir(parents=True)
    (tmp_path / "birds/waders/Curlew.md").write_text("A long bill.\n")
    (folder / "Birds").symlink_to(tmp_path / "birds")
    write("Walk.md", "Saw a [[Curlew]] and a [[Dodo]].\n")

    assert [line.partition(":")[0] for line in brain.index().warnings] == ["Birds"]
    assert {(item.rule, item.target or item.path) for item in brain.lint().findings} == {
        ("unreadable", "Birds"),
        ("broken-link", "Dodo"),
    }


def test_dependencies_and_excluded_files_are_neither_searched_nor_linted(brain, write, monkeypatch):
    hidden = ["app/node_modules/x/README.md", "venv/lib/site-packages/y/a.md", "old/a.md", "a.draft.md"]
    for path in (*hidden, "Scans/a.md"):
        write(path, "The sextant. See [[Nowhere]].\n")
    write("Boat.md", "The sextant is aboard. See [[old/a]].\n")
    brain.capture("The sextant needs oil.", key="oil")
    assert "old/a.md" in found(brain, "sextant")

    filters = ["Old/", r"/\.draft\.md$/", "Inbox/", "/(/"]
    write(".obsidian/app.json", json.dumps({"userIgnoreFilters": filters}))
    write("nightclerk.toml", brain._vault.text("nightclerk.toml") + '\n[search]\nexclude = ["Scans"]\n')

    assert found(brain, "sextant") == {"Boat.md", "Inbox/oil.md"}
    assert brain.lint().findings == []
    assert brain.doctor(deep=True).ok
    write(".obsidian/app.json", "{}")
    assert "old/a.md" in found(brain, "sextant")


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python sets extended attributes only on Linux")
def test_an_edit_and_a_copy_keep_a_notes_tags(brain, write, tmp_path):
    note = write("Gate.md", "Green.\n")
    os.setxattr(note, "user.xdg.comment", b"ask first")
    brain.write("Gate.md", "Oiled.", append=True)
    brain.export(tmp_path / "copy")
    assert os.getxattr(tmp_path / "copy/Gate.md", "user.xdg.comment") == b"ask first"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root edits a file of another owner")
def test_an_edit_keeps_a_notes_owner(brain, write):
    os.chown(note := write("Gate.md", "Green.\n"), 4321, 4322)
    brain.write("Gate.md", "Oiled.", append=True)
    assert (note.stat().st_uid, note.stat().st_gid) == (4321, 4322)


def test_a_new_vault_and_old_bookkeeping_are_closed_to_other_accounts(brain, folder):
    (folder / ".nightclerk").chmod(0o755)
    brain.write("Gate.md", "Green.")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / ".nightclerk")] == [0o700] * 2


def test_names_are_utf8_in_any_locale(cli, folder, write, tmp_path):
    made = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE.ISO-8859-1"]
    if not shutil.which("localedef") or subprocess.run(made, capture_output=True).returncode:
        pytest.skip("localedef cannot make a Latin-1 locale here")
    latin = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.ISO-8859-1"}
    write("Gärten/庭.md", "Raked gravel.\n")
    (folder / os.fsdecode(b"M\xfchle.md")).write_text("Ground gravel.\n")

    hits = cli.json("search", "gravel", env=latin)["hits"]
    cli("write", os.fsdecode(b"G\xe4rten/Moos.md"), "Damp.", env=latin)

    assert {hit["path"] for hit in hits} == {"Gärten/庭.md", "Mühle.md"}
    assert (folder / "Gärten/Moos.md").exists()
