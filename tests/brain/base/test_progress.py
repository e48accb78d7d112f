"""The heartbeat."""

import gzip
import json
import threading

import pytest

from nightclerk.brain.base.progress import beat, listening, while_beating
from tests.support.saving import SAVED


def test_only_the_block_that_listens_hears_a_beat():
    heard = []
    with listening(lambda: heard.append(1)):
        beat()
    beat()
    assert heard == [1]


def test_a_blocking_call_beats_while_it_waits():
    heard = threading.Event()
    with listening(heard.set):
        assert while_beating(lambda: heard.wait(30))


def test_a_blocking_call_raises_its_own_error():
    with listening(lambda: None), pytest.raises(ZeroDivisionError):
        while_beating(lambda: 1 / 0)


@pytest.mark.parametrize("name", ["Capture", "Ingest", "Lint", "Sleep"])
def test_each_activity_is_scheduled_with_a_heartbeat_time_out(name):
    [path] = (SAVED / "histories").glob(f"{name}-*")
    events = json.loads(gzip.decompress(path.read_bytes()))["events"]
    scheduled = filter(None, (event.get("activityTaskScheduledEventAttributes") for event in events))
    assert {activity.get("heartbeatTimeout", "0s") == "0s" for activity in scheduled} == {False}
