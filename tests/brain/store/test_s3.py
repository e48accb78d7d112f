import pytest
from botocore.exceptions import ReadTimeoutError

from nightclerk.brain.base.ids import digest
from nightclerk.brain.base.subprocesses import free_port
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NotFound
from tests.support.command import Command


def test_init_turns_versioning_on(s3_vault):
    assert s3_vault.store.is_versioned()


def test_an_edit_that_races_with_a_removal_survives(s3_vault):
    store, editor = s3_vault.store, Vault.open(s3_vault.location).store
    store.create("a.md", b"old")
    store.client.meta.events.register(
        "before-call.s3.DeleteObject", once(lambda: editor.put("a.md", b"by hand"))
    )

    assert not store.remove("a.md", expected=digest(b"old"))
    assert store.read("a.md") == b"by hand"


def test_a_put_whose_answer_was_lost_is_read_back(s3_vault):
    def lose_the_answer():
        raise ReadTimeoutError(endpoint_url="the store")

    s3_vault.store.client.meta.events.register("after-call.s3.PutObject", once(lose_the_answer))
    assert s3_vault.store.create("a.md", b"landed")


def test_the_outbox_keeps_a_capture_until_the_store_is_back(s3_vault, tmp_path):
    cli = Command(s3_vault.location, tmp_path)
    down = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}

    assert "safe in this machine's outbox" in cli("capture", "Said while S3 was down.", env=down).stderr
    assert "Cannot reach S3" in cli("status", env=down, status=1).stderr
    brain = Brain(s3_vault.location)
    assert (brain.status().inbox, brain.status().outbox) == (0, 1)

    brain.capture("Said once it was back.")
    assert [item.capture.text for item in inbox.waiting(s3_vault)] == [
        "Said while S3 was down.",
        "Said once it was back.",
    ]
    assert brain.status().outbox == 0


def test_a_mistyped_bucket_is_an_error_and_not_an_outbox(s3_location):
    with pytest.raises(NotFound, match="no bucket"):
        Brain("s3://no-such-bucket/brain").capture("Words.")


def once(action):
    pending = [action]
    return lambda **_: pending.pop()() if pending else None
