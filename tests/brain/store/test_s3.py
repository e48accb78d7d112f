import pytest
from botocore.exceptions import ReadTimeoutError

from nightclerk.brain.base.ids import digest
from nightclerk.brain.base.subprocesses import free_port
from nightclerk.brain.vault import Vault, health
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, NotFound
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


def test_a_denied_prefix_stops_one_change_and_shows_until_it_is_mended(s3_vault):
    def deny(request, **_):
        if "/Legal/" in request.url:
            request.headers["Authorization"] = "AWS4-HMAC-SHA256 Credential=nobody"

    brain, events = Brain(s3_vault), s3_vault.store.client.meta.events
    events.register("before-send.s3.PutObject", deny)
    with pytest.raises(BadInput, match=r"could not be written\. S3 refused"):
        brain.write("Notes/Legal/Lease.md", "Ends in May.")

    assert brain.write("Notes/Other.md", "Words.").outcome == "created"
    assert "Notes/Legal/Lease.md was not written. S3 refused" in "".join(health.overdue(s3_vault))
    events.unregister("before-send.s3.PutObject", deny)
    brain.write("Notes/Legal/Lease.md", "Ends in May.")
    assert health.overdue(s3_vault) == []


def test_a_key_too_long_in_bytes_is_refused_before_it_is_logged(s3_vault):
    brain = Brain(s3_vault)
    changes = len(brain.history().changes)
    with pytest.raises(BadInput, match="1,024 bytes"):
        brain.write("/".join(["園" * 80] * 5) + ".md", "Words.")
    assert len(brain.history().changes) == changes


def test_removing_a_file_with_older_versions_brings_none_back(s3_vault):
    store = s3_vault.store
    store.put("Inbox/a.md", b"first")
    store.put("Inbox/a.md", b"second")
    assert store.remove("Inbox/a.md", expected=digest(b"second"))
    store.expire_versions("Inbox", before=0)
    assert len(list(store.old_versions())) == 2
    store.expire_versions("Inbox")
    assert (store.read("Inbox/a.md"), list(store.old_versions())) == (None, [])


def test_setting_up_a_bucket_trusts_the_aws_bundle(s3_vault, monkeypatch):
    monkeypatch.setenv("AWS_CA_BUNDLE", "/etc/private-ca.pem")
    assert s3_vault.store.minio()._http.connection_pool_kw["ca_certs"] == "/etc/private-ca.pem"


def once(action):
    pending = [action]
    return lambda **_: pending.pop()() if pending else None
