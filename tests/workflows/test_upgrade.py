"""What an upgrade does to the runs and schedules of the release before."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from temporalio import workflow
from temporalio.client import WorkflowExecutionStatus
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from nightclerk.brain.vault import health
from nightclerk.workers.client.connection import connect
from nightclerk.workers.registry import scheduled_runs
from nightclerk.workers.schedules import ensure_schedule, schedule_id
from nightclerk.workers.worker import working
from nightclerk.workflows.policy import queue_name


@workflow.defn(name="Lint")
class EarlierLint:
    """Takes a step that today's `Lint` lacks."""

    @workflow.run
    async def run(self):
        await workflow.wait_condition(lambda: self.woken, timeout=timedelta(days=1))

    woken = False

    @workflow.signal
    def wake(self):
        self.woken = True


async def until(condition):
    async with asyncio.timeout(90):
        while not (found := await condition()):
            await asyncio.sleep(0.2)
    return found


async def test_a_run_in_flight_fails_at_once_and_is_started_again(temporal, vault, keywords_only):
    client = await connect()
    lint = next(replace(run, owed=lambda: True) for run in scheduled_runs(vault) if run.name == "lint")
    schedule = client.get_schedule_handle(schedule_id(vault, "lint"))

    async def waiting_run():
        for started in (await schedule.describe()).info.recent_actions:
            handle = client.get_workflow_handle(
                started.action.workflow_id, run_id=started.action.first_execution_run_id
            )
            return handle if (await handle.describe()).history_length > 4 else None

    async def has_failed():
        return (await old.describe()).status == WorkflowExecutionStatus.FAILED

    async def has_run_again():
        await ensure_schedule(client, vault, lint)
        return health.last_success(vault, "lint")

    queue, runner = queue_name("vault", vault.id), UnsandboxedWorkflowRunner()
    async with Worker(client, task_queue=queue, workflows=[EarlierLint], workflow_runner=runner):
        await ensure_schedule(client, vault, lint)
        old = await until(waiting_run)
    async with working(client, vault, ["vault"]):
        await old.signal("wake")
        assert await until(has_failed)
        assert await until(has_run_again)
    await schedule.delete()


async def test_a_schedule_is_updated_when_its_action_changes_and_only_then(temporal, vault):
    client = await connect()
    sleep = next(replace(run, owed=lambda: False) for run in scheduled_runs(vault) if run.name == "sleep")
    schedule = client.get_schedule_handle(schedule_id(vault, "sleep"))
    await ensure_schedule(client, vault, replace(sleep, arguments=["of an earlier release"]))

    await ensure_schedule(client, vault, sleep)
    updated = await schedule.describe()
    await ensure_schedule(client, vault, sleep)

    assert b'"scheduled":true' in updated.schedule.action.args[0].data
    assert (await schedule.describe()).info.last_updated_at == updated.info.last_updated_at
    await schedule.delete()
