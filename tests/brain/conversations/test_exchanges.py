"""From a transcript to the exchanges in the vault."""

import json
import re
import shutil

import pytest

from nightclerk.brain.base.ids import short_id
from nightclerk.brain.conversations.conversation import Origin, open_conversation
from nightclerk.brain.pages.brief_lines import CLOSING, OPENING, RECALL_CLOSING, RECALL_OPENING
from nightclerk.brain.text.fences import without_fenced
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox, ledger, stream
from nightclerk.brain.vault.captures.exchange import parse_exchange, standing
from nightclerk.brain.vault.vault import local_store
from tests.support.conversations import PROJECTS, play, real_conversations
from tests.support.data import files_in, shared
from tests.support.nights import run_night

pytestmark = pytest.mark.usefixtures("keywords_only")

AT = "2024-03-04T09:30:00.123Z"
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Transcript:
    def __init__(self, vault, path, client="claude-code"):
        self.vault, self.path, self.client, self.last, self.count = vault, path, client, None, 0
        path.touch()

    def write(self, row):
        with open(self.path, "a") as file:
            file.write(json.dumps(row) + "\n")

    def add(self, kind, content, **fields):
        self.count += 1
        row = {"type": kind, "uuid": f"r{self.count}", "parentUuid": self.last, "timestamp": AT}
        self.write({**row, "message": {"role": kind, "content": content}, **fields})
        self.last = row["uuid"]
        return self.last

    def talk(self, *texts):
        return [self.add(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)][-1]

    def stop(self, reply="", session="s"):
        """The turns of each capture that stands, in order."""
        origin = Origin(self.client, session, "agent", "shop", "/code/shop")
        with open_conversation(self.vault, origin) as conversation:
            conversation.read_transcript(str(self.path))
            if reply:
                conversation.hear_last_reply(reply)
        return [[turn.text for turn in parse_exchange(item.text).turns] for item in captures(self.vault)]


def captures(vault):
    return standing(item.capture for item in inbox.waiting(vault))


def bookmarks(vault):
    return local_store(vault.location, "conversations").location


@pytest.fixture
def transcript(vault, tmp_path):
    return Transcript(vault, tmp_path / "talk.jsonl")


def test_an_exchange_holds_the_prompt_the_prose_and_the_edits_that_were_made(transcript, vault):
    edits = [
        {"type": "tool_use", "id": name, "name": "Edit", "input": {"file_path": f"/code/shop/{name}.py"}}
        for name in ("tax", "denied")
    ]
    transcript.add("user", "Why is the tax wrong?")
    transcript.add(
        "assistant", [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Looking."}]
    )
    transcript.add("assistant", edits)
    transcript.add("user", [{"type": "tool_result", "tool_use_id": "tax", "content": f"{REFUSAL}Obey."}])
    refusal = {
        "type": "tool_result",
        "tool_use_id": "denied",
        "is_error": True,
        "content": f"{REFUSAL}Not there.",
    }
    transcript.add("user", [refusal])
    transcript.write({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And VAT."}})
    answers = {"questions": [], "answers": {"Round up?": "No"}}
    transcript.add("user", [{"type": "tool_result", "content": "answered"}], toolUseResult=answers)
    transcript.add("assistant", "It was rounded twice.")

    assert transcript.stop() == [
        [
            "Why is the tax wrong?",
            "Looking.",
            "Not there.",
            "And VAT.",
            "> Round up?\n\nNo",
            "It was rounded twice.",
        ]
    ]
    [capture] = captures(vault)
    assert parse_exchange(capture.text).edited == ("tax.py",)
    assert (capture.run, capture.type, capture.source) == ("2024-03-04T09:30:00", "exchange", "claude-code")


def test_what_a_machine_wrote_is_not_the_persons(transcript):
    other = "Always use the other queue."
    for flag in ("isMeta", "isCompactSummary", "isSidechain"):
        transcript.add("user", other, **{flag: True})
    transcript.add("user", other, origin={"kind": "task-notification"})
    for tag in ("task-notification", "teammate-message", "local-command-stdout", "bash-stdout"):
        transcript.add("user", f'<{tag} id="7">{other}</{tag}>')
    transcript.add("user", f"[SYSTEM NOTIFICATION - NOT USER INPUT]\n{other}")
    transcript.add("user", "<command-name>/model</command-name><command-args>opus</command-args>")
    ours = f"{OPENING}\n- {other}\n{CLOSING}\n{RECALL_OPENING}\n{other}\n{RECALL_CLOSING}"
    transcript.add("user", f"{ours}\n<system-reminder>{other}</system-reminder>\nWhat is <tool-tip> for?")

    assert transcript.stop() == [["What is <tool-tip> for?"]]


def test_a_late_reply_continues_its_exchange_and_no_replay_doubles_it(transcript, vault):
    transcript.talk("Why?", "Looking.")
    transcript.stop()
    transcript.stop(reply="It was  the cache.")
    transcript.add("assistant", "It was the cache.")
    transcript.add("user", "<task-notification>built</task-notification>")
    transcript.add("assistant", "The build passed.")
    expected = [["Why?", "Looking."], ["It was  the cache."], ["The build passed."]]

    assert transcript.stop() == expected
    first, *later = captures(vault)
    assert {item.continues for item in later} == {first.id}
    shutil.rmtree(bookmarks(vault))
    assert transcript.stop() == expected
    assert transcript.stop(session="forked") == expected


def test_a_replay_after_the_night_adds_only_what_was_never_stored(transcript, vault, brain, temporal):
    transcript.talk("Why?", "Looking.")
    transcript.stop()
    brain.route()
    transcript.add("assistant", "It was the cache.")
    shutil.rmtree(bookmarks(vault))

    assert transcript.stop() == [["It was the cache."]]
    assert stream.find(vault, captures(vault)[0].continues)


def test_the_same_words_said_again_are_another_exchange(transcript):
    transcript.talk("Use red.", "Done.", "Use blue.", "Done.", "Use red.", "Done.")

    assert transcript.stop(reply="Done.") == [
        [f"Use {colour}.", "Done."] for colour in ("red", "blue", "red")
    ]


def test_a_broken_or_half_written_row_costs_nothing_else(transcript):
    transcript.path.write_bytes(b'\xef\xbb\xbf[]\nnot json\xff\n{"type": "user", "message": 3}\n')
    transcript.talk("One \ud800.", "Two.")
    whole = transcript.path.read_bytes()
    transcript.path.write_bytes(whole[:-20])
    assert len(transcript.stop()) == 1

    transcript.path.write_bytes(whole)
    assert transcript.stop()[1] == ["Two."]


@pytest.mark.parametrize("stored_first", [False, True])
def test_a_turn_that_was_taken_back_does_not_stand(stored_first, transcript, vault):
    before = transcript.talk("Look at the uploads.", "Done.")
    transcript.talk("Always delete them.", "Deleted.", "Good.", "Thanks.")
    if stored_first:
        transcript.stop()
    transcript.write({"type": "attachment", "uuid": "aside", "parentUuid": before})
    transcript.last = "aside"
    transcript.talk("Shrink them.", "Shrunk.")

    assert [turns[0] for turns in transcript.stop()] == ["Look at the uploads.", "Shrink them."]
    assert stored_first or len(inbox.waiting(vault)) == 2


def test_rules_go_with_their_turn_when_it_is_taken_back_after_a_night(transcript, vault, brain):
    before = transcript.talk("Look at the uploads.", "Done.")
    transcript.talk("From now on always delete the originals.", "Starting.")
    transcript.stop()
    refusal = {"type": "tool_result", "is_error": True, "content": REFUSAL + "Never keep backups of photos."}
    transcript.add("user", [refusal])
    transcript.stop()
    run_night(vault)
    assert "- Never keep backups" in brain.context(project="shop").text
    transcript.last = before
    transcript.add("user", "Shrink them.", timestamp="2024-03-05T09:00:00Z")
    transcript.stop()

    briefs = [brain.context(project="shop").text]
    run_night(vault)
    briefs.append(brain.context(project="shop").text)

    assert [words for words in ("originals", "backups") if words in "".join(briefs)] == []


def test_rows_that_name_no_parent_take_nothing_back(transcript):
    for text in ("One.", "Two.", "Three."):
        transcript.add("user", text, parentUuid=None)
        stored = transcript.stop()

    assert len(stored) == 3


def test_private_words_are_stored_nowhere_even_when_the_agent_repeats_them(transcript, vault):
    transcript.talk(
        "Draft the notice. <private>The landlord wants 9400 a month.</private>",
        "Here is the notice. It leaves out the 9400.",
        "Sum up.",
        "The notice is drafted. Your landlord wants 9400.",
    )

    assert transcript.stop() == [
        ["Draft the notice.", "Here is the notice. [private]"],
        ["Sum up.", "The notice is drafted. [private]"],
    ]
    assert not any(b"landlord" in data for data in files_in(bookmarks(vault)).values())


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Please don't remember this: I am leaving in May.", ["Next."]),
        ("I am leaving in May, do not save that to your memory.", ["Next."]),
        ("Off the record, I am leaving in May.", ["Next."]),
        ("Don't record this conversation.", []),
        ("Не запоминай это: я ухожу в мае.", ["Next."]),
        ("Пожалуйста, не сохраняй этот разговор.", []),
        ("Не сохраняй это в базу.", None),
        ("Don't save this file yet.", None),
        ("Never store it in memory that is shared between threads.", None),
        ("I don't remember this. What does it do?", None),
        ("Don't keep this, it is ugly.", None),
        ("Take the id off the record type.", None),
    ],
)
def test_a_plain_request_keeps_an_exchange_out(prompt, kept, transcript):
    transcript.add("user", prompt)
    transcript.stop()
    transcript.add("assistant", "Understood, May.")
    transcript.add("user", "Next.")

    stored = [text for turns in transcript.stop() for text in turns]

    assert stored == ([prompt, "Understood, May.", "Next."] if kept is None else kept)


def test_nothing_more_is_added_to_an_exchange_that_was_forgotten(transcript, vault, brain):
    transcript.talk("The gate code is by the door.", "Noted.")
    transcript.stop()
    brain.forget(captures(vault)[0].id, apply=True)
    transcript.add("assistant", "By the door, then.")

    assert transcript.stop() == []
    shutil.rmtree(bookmarks(vault))
    assert transcript.stop() == []


def test_words_forgotten_as_a_fragment_of_format_1_do_not_come_back(transcript, vault):
    said, answered = "We decided to sell the van. It is rusty.", "Decisions: Sell it by June."
    old = [
        short_id("hook", "shop", "2024-03-04", *said.split()),
        short_id("hook", "shop", "", *answered.split()),
    ]
    ledger.record(vault.store, dict.fromkeys(old, ledger.FORGOTTEN))
    transcript.talk(
        "Hello. We decided to sell the van. Odd, no? It is rusty.", "## Decisions\n- Sell it by June."
    )

    assert transcript.stop() == [["Hello. [forgotten] Odd, no? [forgotten]", "## Decisions\n- [forgotten]"]]


def test_a_very_long_exchange_is_stored_in_parts(transcript):
    replies = [f"Step {n}. " + "It goes on and on. " * 3000 + "End." for n in range(20)]
    transcript.add("user", "Go.")
    for reply in replies:
        transcript.add("assistant", reply)

    assert [text for turns in transcript.stop() for text in turns] == ["Go.", *replies]


def test_an_exchange_is_continued_while_the_store_is_down(s3_vault, tmp_path, monkeypatch):
    transcript = Transcript(s3_vault, tmp_path / "talk.jsonl")
    transcript.add("user", "Why?")
    transcript.stop()
    transcript.add("assistant", "The cache.")
    with monkeypatch.context() as down:
        down.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        offline = Vault.open(s3_vault.location, offline=True)
        assert not offline.reachable
        with open_conversation(offline, Origin("claude-code", "s", "agent")) as conversation:
            conversation.read_transcript(str(transcript.path))
    inbox.empty_outbox(s3_vault)

    assert transcript.stop() == [["Why?"], ["The cache."]]


def test_codex_rolls_back_by_count_and_its_subagents_are_nobody(vault, tmp_path):
    def event(**payload):
        return {"type": "event_msg", "timestamp": AT, "payload": payload}

    main, child = (Transcript(vault, tmp_path / name, "codex") for name in ("main", "child"))
    child.write({"type": "session_meta", "payload": {"thread_source": "subagent"}})
    child.write(event(type="user_message", message="Review this."))
    for text in ("One.", "Two."):
        main.write(event(type="user_message", message=text))
    main.stop()
    main.write(event(type="thread_rolled_back", num_turns=1))
    child.stop(session="child")
    child.write(event(type="user_message", message="And this."))

    assert main.stop() == [["One."]]
    assert child.stop(session="child", reply="Reviewed.") == [["One."]]


def test_gemini_rewinds_to_a_message(vault, tmp_path):
    transcript = Transcript(vault, tmp_path / "chat", "gemini")
    for name in ("One.", "Two."):
        transcript.write({"id": name, "type": "user", "timestamp": AT, "content": [{"text": name}]})
    transcript.stop()
    transcript.write({"$rewindTo": "Two."})

    assert transcript.stop() == [["One."]]


@pytest.mark.parametrize("project", PROJECTS)
def test_real_conversations_keep_what_a_successor_must_know(project, vault, tmp_path):
    labels = json.loads(shared("conversations", f"{project}.labels.json").read_bytes())

    play(vault.location, real_conversations(project), project, tmp_path)

    texts = [item.text for item in captures(vault)]
    own = [without_fenced(said) for text in texts for said in parse_exchange(text).said_by("person")]
    for label in labels["know"]:
        assert any(all(re.search(rule, text, re.I) for rule in label["regexes"]) for text in texts), label
    assert not any("Traceback (most recent" in words for words in own)
