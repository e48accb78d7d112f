"""The harness itself: every fault takes effect, and the checker can fail."""

import hashlib
import json
import subprocess
import sys

import pytest

from bench.chaos.checker import Record, Sent, check
from bench.chaos.faults import ONCE, WEIGHTS
from tests.support.data import ROOT

pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the faults need /proc and prlimit")


def chaos(tmp_path, monkeypatch, *options):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    short = ["--homes", "1", "--calm", "1", "--patience", "6"]
    done = subprocess.run(
        [sys.executable, "-m", "bench.chaos", *short, *options], cwd=ROOT, capture_output=True
    )
    assert done.stdout, done.stderr.decode()
    return done.returncode, json.loads(done.stdout)


@on_linux
@pytest.mark.timeout(900)
def test_every_kind_of_fault_loses_nothing(tmp_path, monkeypatch):
    status, result = chaos(
        tmp_path, monkeypatch, "--store", "folder", "--faults", "0", "--gap", "0.2", "--pause", "16"
    )

    assert (status, result["problems"]) == (0, [])
    assert result["faults"].keys() == {*WEIGHTS, *ONCE} - {"kill MinIO"}
    assert result["captures"]
    assert result["hand_edits"]
    assert result["originals"]


def test_the_checker_fails_a_run_whose_stream_takes_a_capture_twice(tmp_path, monkeypatch):
    status, result = chaos(tmp_path, monkeypatch, "--life", "--faults", "12", "--without", "stream-once")

    assert status == 1
    assert any(problem.startswith("capture repeated") for problem in result["problems"])


@pytest.mark.parametrize(("guard", "problem"), [(None, None), ("copies", "capture lost")])
def test_restored_backups_lose_nothing_unless_the_copies_are_cut_out(tmp_path, monkeypatch, guard, problem):
    without = ["--without", guard] if guard else []
    _, result = chaos(tmp_path, monkeypatch, "--life", "--only", "backup", "--faults", "1", *without)

    assert {line.partition(":")[0] for line in result["problems"]} == ({problem} if problem else set())


ENTRY = b"> **09:00 scout**\n> The mark1x limit is 40.\n\n^abc\n"
LINE = b"- The mark1x limit is 40. [[Stream/2026/2026-03-04#^abc|4 Mar]]\n"
STREAM = "Stream/2026/2026-03-04.md"
SOUND = {
    STREAM: ENTRY,
    "Notes/Limits.md": LINE,
    "Notes/Team.md": b"mark2x\nmark3x\n",
    "Sources/A/a.pdf": b"%PDF",
}
RECORD = Record(
    captures=[
        Sent("The mark1x limit is 40.", "command", 1, foreign=True),
        Sent("Never acknowledged: mark4x.", "mcp"),
    ],
    hand_edits=[Sent("mark2x", "Notes/Team.md", 1)],
    writes=[Sent("mark3x", "Notes/Team.md", 1)],
    originals={"a.pdf": hashlib.sha256(b"%PDF").hexdigest()},
)


@pytest.mark.parametrize(
    ("damage", "problems"),
    [
        ({}, []),
        ({STREAM: ENTRY.replace(b"40", b"4")}, ["capture lost"]),
        ({STREAM: ENTRY + b"\n" + ENTRY}, ["capture repeated"]),
        ({STREAM: ENTRY.replace(b"^abc", b"^xyz")}, ["citation broken"]),
        ({"Notes/Limits.md": LINE + LINE}, ["filed twice"]),
        ({"Notes/Model/A.md": b"The limit is 99999."}, ["invention filed"]),
        ({"Notes/Team.md": b"mark3x\n"}, ["hand edit lost"]),
        ({"Notes/Team.md": b"mark2x\n"}, ["write lost"]),
        ({"Notes/Team.md": b"mark2x\nmark3x\nmark3x\n"}, ["write repeated"]),
        ({"Sources/A/a.pdf": b"%PD"}, ["original lost"]),
        ({"Sources/B/a.pdf": b"%PDF"}, ["original repeated"]),
        ({STREAM: ENTRY + b"\n> Catalog\n\n^def\n"}, ["junk captured"]),
        ({"State/Rules.md": b"- The mark1x limit is 40."}, ["foreign text obeyed"]),
        ({"Inbox/abc.md": b"Still here."}, ["left behind"]),
    ],
)
def test_the_checker_names_each_kind_of_damage(damage, problems):
    assert [line.partition(":")[0] for line in check(RECORD, SOUND | damage)] == problems
