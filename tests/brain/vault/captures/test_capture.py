import errno
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.captures.capture_file import parse_capture, render_capture
from nightclerk.brain.vault.captures.intake import make_capture
from nightclerk.schemas.errors import BadInput, Unavailable

NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)
AWKWARD_LINES = st.sampled_from(
    ["---", "^abc", "> q", "```", "# H", "-->", "<!--", "", "  x", "id: 1", "\r", "\u2028"]
)
TEXTS = st.lists(st.text(max_size=20) | AWKWARD_LINES, max_size=6).map(
    lambda lines: "\n".join(["Said", *lines])
)


def captured(vault):
    return [item.capture for item in inbox.waiting(vault)]


def test_every_option_reaches_the_inbox(cli, vault):
    options = "--agent scout --run r1 --project billing --at 2026-03-04T09:30 --key limit-1 --type Decision"
    options += " --basis observed --confidence 0.8 --tag api --tag #limits --source docs --replaces limit-0"
    answer = cli.json("capture", "The limit is 40.", *options.split())

    assert answer["captures"] == [{"id": "limit-1", "path": "Inbox/limit-1.md", "duplicate": False}]
    [found] = captured(vault)
    assert found[:4] == ("limit-1", "The limit is 40.", "scout", datetime(2026, 3, 4, 9, 30, tzinfo=UTC))
    assert found[5:13] == ("r1", "billing", "decision", "observed", 0.8, ("api", "limits"), "docs", "limit-0")


def test_the_same_words_from_the_same_run_are_stored_once(brain, vault):
    first, again = (brain.capture("Deploys freeze on Friday.", run="r1") for _ in range(2))
    assert (first.duplicate, again.duplicate, again.id) == (False, True, first.id)
    assert not brain.capture("Deploys freeze on Friday.", run="r2").duplicate
    assert len(captured(vault)) == 2


def test_the_project_is_the_enclosing_repository(brain, vault, tmp_path, monkeypatch):
    for name in (".git", "src"):
        (tmp_path / "harbour" / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "harbour/src")
    brain.capture("Builds take a minute.")
    assert captured(vault)[0].project == "harbour"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_standard_input_reads_the_same_in_any_encoding(cli, vault, encoding):
    cli("capture", "-", input="Gruyère costs €4.\r\nBuy two.\r\n".encode(encoding), env={"LC_ALL": "C"})
    assert captured(vault)[0].text == "Gruyère costs €4.\nBuy two."


def test_bad_jsonl_lines_are_named_and_the_good_ones_kept_in_order(cli, vault):
    lines = [
        '{"text": "Zulu"}',
        "{broken",
        "",
        '{"text": ""}',
        "[1]",
        "[" * 100_000,
        '{"text": "Alpha", "tag": "a"}',
    ]
    done = cli("capture", "--jsonl", "-", "--json", "--agent", "scout", input="\n".join(lines), status=1)

    assert [item["line"] for item in json.loads(done.stdout)["rejected"]] == [2, 4, 5, 6]
    assert "line 2 was not captured: It is not JSON" in done.stderr
    assert [(item.text, item.agent) for item in captured(vault)] == [("Zulu", "scout"), ("Alpha", "scout")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": " \n"}, "no text"),
        ({"text": "x" * (1024 * 1024 + 1)}, "nightclerk ingest"),
        ({"at": datetime.now(UTC) + timedelta(days=1)}, "in the future"),
        ({"at": "03/04/2026"}, "day-first or month-first"),
        ({"at": "March"}, "a year, a month and a day"),
        ({"at": "0001-01-01T00:00+10:00"}, "not a date"),
        ({"confidence": "high"}, "from 0 to 1"),
        ({"basis": "guessed"}, "observed or inferred"),
    ],
)
def test_bad_input_is_refused_with_its_cause(brain, vault, fields, message):
    with pytest.raises(BadInput, match=message):
        brain.capture(**{"text": "Words.", **fields})
    assert captured(vault) == []


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-14", "2026/03/14", "14.03.2026", "14/03/2026", "3/14/26", "March 14th, 2026", "14 Mar 2026", "20260314",
     "2026年3月14日", "1773446400", "1:56 pm on 14 March, 2026", "Sat, 14 Mar 2026 10:00:00 GMT"],
)  # fmt: skip
def test_a_date_is_read_in_its_common_spellings(spelling):
    assert make_capture({"text": "x", "at": spelling}, NOW).occurred.date().isoformat() == "2026-03-14"


def test_a_missing_vault_gets_one_message_and_is_not_made(cli, tmp_path):
    done = cli("capture", "Words.", "--vault", tmp_path / "typo", status=1)
    assert done.stderr.count("\n") == 1
    assert "nightclerk init" in done.stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(("code", "message"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
def test_a_failed_write_is_not_acknowledged_and_leaves_nothing(brain, folder, monkeypatch, code, message):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(Unavailable, match=message):
        brain.capture("Words.")
    assert not any((folder / "Inbox").iterdir())
    assert not any((folder / ".nightclerk/tmp").iterdir())


def test_a_persons_file_is_a_capture_and_an_edited_one_is_new(brain, vault, folder):
    (folder / "Inbox/Thought.md").write_bytes("Café opens at 8.\r\n".encode("latin-1"))
    (folder / "Inbox/Untitled.md").touch()
    receipt = brain.capture("The port is 5432.", agent="scout")
    path = folder / receipt.path
    path.write_text(path.read_text().replace("The port is 5432.", "The port is 6543."))

    assert {(item.text, item.agent) for item in captured(vault)} == {
        ("Café opens at 8.", "person"),
        ("The port is 6543.", "scout"),
    }
    assert receipt.id not in {item.id for item in captured(vault)}


@given(
    st.lists(st.fixed_dictionaries({"text": TEXTS, "agent": TEXTS, "source": TEXTS}), min_size=1, max_size=3)
)
def test_any_words_survive_the_inbox_and_the_stream(batch):
    captures = [make_capture({**fields, "key": f"k{number}"}, NOW) for number, fields in enumerate(batch)]
    assert [parse_capture("Inbox/x.md", render_capture(item), NOW) for item in captures] == captures

    page = stream.with_entries(None, captures)
    assert [entry.capture for entry in stream.parse_page("Stream/2026/2026-03-20.md", page)] == captures
    assert stream.with_entries(page, captures) == page


@pytest.mark.parametrize("arguments", [["capture", "Words."], ["context"]])
def test_the_commands_of_every_turn_load_nothing_heavy(folder, arguments):
    program = "import sys; from nightclerk.interfaces.cli import run; run(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments, "--vault", folder], capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert "nightclerk.brain.vault.captures.inbox" in loaded
    assert not loaded & {"pydantic", "typer", "yaml", "temporalio", "boto3", "numpy", "asyncio"}


def test_a_key_may_be_the_name_of_a_persons_file(brain, vault, folder):
    (folder / "Inbox/todo.md").write_text("Mine.\n")
    assert [brain.capture("The agent's.", key="todo").duplicate for _ in range(2)] == [False, True]
    assert sorted(item.text for item in captured(vault)) == ["Mine.", "The agent's."]


def test_a_persons_note_keeps_its_id_when_a_sync_changes_its_time_and_a_plug_in_its_properties():
    saved = [
        (b"Watered the ferns.\n", NOW),
        (b"---\r\nseen: 1\r\n---\r\nWatered the ferns.\r\n", NOW + timedelta(days=1)),
    ]
    assert len({parse_capture("Inbox/Untitled.md", data, day).id for data, day in saved}) == 1


@pytest.mark.parametrize(
    "text",
    ["The token is refreshed-every-24-hours.", "The password is 8-characters minimum.", "password: required!",
     "Use the sk-learn-compatible-API-wrapper."],
)  # fmt: skip
def test_words_about_a_secret_are_not_masked(text):
    assert make_capture({"text": text}, NOW).text == text


def test_the_shell_completes_the_options_of_a_quick_command(cli):
    typed = {
        "_NIGHTCLERK_COMPLETE": "complete_bash",
        "COMP_WORDS": "nightclerk capture --re",
        "COMP_CWORD": "2",
    }

    assert cli(env=typed).stdout.split() == ["--replaces"]


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-14 12:00 UTC+3", "14 Mar 2026 04:00 GMT-0500", "2026-03-14 14:30 (UTC +5:30)", "2026-03-14 01:00 UTC−08",
     "Sat Mar 14 2026 10:00:00 GMT+0100 (Central European Standard Time)", "March 14, 2026 11:00 am +02:00"],
)  # fmt: skip
def test_an_offset_is_read_as_people_mean_it(spelling):
    assert make_capture({"text": "x", "at": spelling}, NOW).occurred == datetime(2026, 3, 14, 9, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["2025-03-30T02:30", "2025-10-26T02:30", "2025-06-01 09:00 CET+1"])
def test_a_time_that_could_be_two_is_refused(spelling):
    with pytest.raises(BadInput, match="offset"):
        make_capture({"text": "x", "at": spelling}, NOW.astimezone(ZoneInfo("Europe/Berlin")))


def test_a_lines_time_may_go_by_another_name(brain, vault):
    times = [{"timestamp": "2026-03-04T09:30Z"}, {"Date": "2026-03-04", "Time": "09:30"}, {"ts": 1772616600}]
    lines = [{"text": f"Line {number}.", **time} for number, time in enumerate([*times, times[0] | times[1]])]
    batch = brain.capture_many(lines, at="2026-01-01")

    assert [item.occurred for item in captured(vault)] == [datetime(2026, 3, 4, 9, 30, tzinfo=UTC)] * 3
    assert [item.line for item in batch.rejected] == [4]


def test_a_hundred_tags_are_the_limit():
    tags = [f"t{number}" for number in range(101)]
    assert len(make_capture({"text": "x", "tags": tags[1:]}, NOW).tags) == 100
    with pytest.raises(BadInput, match="at most 100"):
        make_capture({"text": "x", "tags": tags}, NOW)
