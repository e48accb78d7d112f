"""ChatGPT's and Claude's exports, along the branch that the person kept."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightclerk.brain.backfill import exports, reading
from nightclerk.brain.text.encoding import printable
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.captures.exchange import standing
from tests.support.conversations import talk
from tests.support.history import as_chatgpt, backfill, save_json

pytestmark = pytest.mark.usefixtures("keywords_only")


def said(vault):
    found = [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]
    return [capture.text for capture in sorted(standing(found), key=lambda capture: capture.occurred)]


def chats(count, first=0):
    return [
        as_chatgpt(talk(f"Is shelf {n} full?", "It is.", name=f"{n}")) for n in range(first, first + count)
    ]


def node(parent, role, *parts, kind="text", **more):
    content = {"content_type": kind, "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}


def trip(leaf):
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"}
    mapping = {
        "root": {"parent": None, "message": None},
        "hidden": node("root", "user", "Be brief.", metadata={"is_visually_hidden_from_conversation": True}),
        "bus": node("hidden", "user", "Is there a bus?"),
        "no": node("bus", "assistant", "There is none."),
        "ferry": node(
            "hidden",
            "user",
            picture,
            "Which ferry?",
            kind="multimodal_text",
            metadata={"attachments": [{"name": "map.png"}]},
        ),
        "thought": node("ferry", "assistant", "Let me think.", kind="thoughts"),
        "call": node("thought", "assistant", "search('ferry')", recipient="web"),
        "result": node("call", "tool", "Raw results"),
        "answer": node(
            "result",
            "assistant",
            'From \ue200entity\ue202["city","Oban"]\ue201.\ue200cite\ue202turn0search1\ue201',
        ),
    }
    return {"id": "trip", "create_time": 1741080600.5, "mapping": mapping, "current_node": leaf}


KEPT = "**Person:**\nWhich ferry?\n\n(Attached, and not read: map.png)\n\n**Agent:**\nFrom Oban."


def test_chatgpts_kept_branch_is_searched_and_recalled_in_no_project(vault, brain, tmp_path):
    [read] = backfill(vault, save_json(tmp_path / "conversations.json", [trip("answer"), *chats(30)]))

    assert KEPT in said(vault)
    assert (read.kind, read.project, read.conversations, read.attachments) == ("export", None, 31, 1)
    assert str(brain.search("ferry Oban").hits[0].date) == "2025-03-04"
    assert "Oban" in brain.recall("Which ferry leaves from Oban?", project=None).text
    assert brain.recall("Which ferry leaves from Oban?", project="shop").text == ""
    assert "Oban" not in brain.context(project="shop").text


def test_a_later_export_takes_back_the_branch_that_was_left(vault, tmp_path):
    backfill(vault, save_json(tmp_path / "first/conversations.json", [trip("no")]).parent)
    backfill(vault, save_json(tmp_path / "later/conversations.json", [trip("answer")]).parent)

    assert said(vault) == [KEPT]


@pytest.mark.parametrize("is_tree", [True, False])
def test_claudes_export(is_tree, vault, tmp_path):
    def message(name, parent, sender, text, **more):
        at = f"2025-03-04T09:3{name}:00.000000Z"
        return {"uuid": name, "sender": sender, "text": text, "created_at": at, **more} | (
            {"parent_message_uuid": parent} if is_tree else {}
        )

    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "From Oban."}]
    files = [{"file_name": "map.png", "extracted_content": "Never read"}]
    messages = [
        message("1", "0", "human", "Which ferry?", attachments=files, files=files),
        *[message("2", "1", "assistant", "A wrong answer.")] * is_tree,
        message("3", "1", "assistant", "Hm. From Oban.", content=blocks),
    ]

    backfill(vault, save_json(tmp_path / "conversations.json", [{"uuid": "trip", "chat_messages": messages}]))

    assert said(vault) == [KEPT]


def test_a_split_zip_with_one_part_cut_short_in_many_steps(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "STEP_SECONDS", 0)
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("export/conversations-000.json", json.dumps(chats(3))[:-40])
        archive.writestr("export/conversations-001.json", "\ufeff" + json.dumps(chats(3, 3)))
        archive.writestr("export/shared_conversations.json", "[{}]")

    [read] = backfill(vault, path)

    assert (read.conversations, read.skipped) == (5, 0)
    assert read.error.endswith(
        "-000.json: It is damaged or cut short after 2 conversations. Download the export again."
    )
    assert backfill(vault, path)[0].conversations == 0


def test_what_is_no_export_is_named(vault, tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("cat.png", "")

    reads = backfill(
        vault, tmp_path / "cut.zip", tmp_path / "photos.zip", save_json(tmp_path / "a.json", {"a": 1})
    )

    assert [read.error.split(": ")[1][:16] for read in reads] == [
        "It is damaged or",
        "It holds no conv",
        "It is not an exp",
    ]


@given(
    st.lists(st.sampled_from(["\\", "u", "d83d", "😀", "\ud83d ", " \ude00", '"', "é", "x" * 7]), max_size=90)
)
def test_any_text_survives_the_cuts_between_chunks(pieces):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exports, "_CHUNK", 67)
        file = exports._Text(io.BytesIO(json.dumps(text := "".join(pieces)).encode()))
        assert json.loads(b"".join(iter(file.read, b""))) == printable(text)
