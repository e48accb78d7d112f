from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from temporalio.api.workflowservice.v1 import ListScheduleMatchingTimesRequest

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from nightclerk.workers import schedules
from nightclerk.workers.client.connection import connect
from nightclerk.workers.registry import scheduled_runs


async def test_no_sunday_is_skipped_when_the_clocks_go_forward(tmp_path, temporal, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SLEEP__AT", "02:00")
    Brain(tmp_path / "v").init(timezone="Europe/Berlin")
    vault, client = Vault.open(str(tmp_path / "v")), await connect()
    [sleep] = [run for run in scheduled_runs(vault) if run.name == "sleep"]
    for _ in range(2):
        await schedules.ensure_schedule(client, vault, sleep)
    handle, year = client.get_schedule_handle(schedules.schedule_id(vault, "sleep")), vault.now().year + 1
    request = ListScheduleMatchingTimesRequest(namespace=client.namespace, schedule_id=handle.id)
    request.start_time.FromDatetime(datetime(year, 3, 18, tzinfo=UTC))
    request.end_time.FromDatetime(datetime(year, 4, 8, tzinfo=UTC))
    answer = await client.workflow_service.list_schedule_matching_times(request)

    times = [moment.ToDatetime(ZoneInfo("Europe/Berlin")) for moment in answer.start_time]
    assert [f"{moment:%a %H}" for moment in times] == ["Sun 02", "Sun 03", "Sun 02"]
    assert (await handle.describe()).info.last_updated_at is None
