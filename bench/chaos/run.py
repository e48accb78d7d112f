"""One run: work and faults together, then quiet, a last night, and the check."""

import asyncio
import json
import os
import time
from collections import Counter
from contextlib import suppress
from random import Random

from temporalio.service import RPCError

from nightclerk.workers.client.connection import connect
from tests.support.servers import isolate

from . import checker
from .agents import WAYS, Agents
from .faults import ONCE, OUTAGES, WEIGHTS, Faults
from .fleet import Fleet
from .guards import source_without
from .pace import Pace
from .person import Person
from .sentences import sentence

_SETTINGS = {
    "NIGHTCLERK_SEARCH__EMBEDDER": "none",
    "NIGHTCLERK_CLAUDE__TOKEN_BUDGET": "100000000",
    "NIGHTCLERK_DOCUMENTS__SETTLE_SECONDS": "0.5",
}


async def run(options, folder):
    isolate(folder / "user")
    faults, record = Faults(options.pause), checker.Record()
    os.environ.update(_SETTINGS | faults.model.server.env)
    source = {"PYTHONPATH": source_without(options.without, folder / "source")} if options.without else {}
    fleet, died, began = Fleet(folder, options.store, options.homes, source), [], time.monotonic()
    keepers = [
        asyncio.create_task(process.keep_running(lambda words, name=name: died.append(f"{name}: {words}")))
        for name, process in fleet.processes.items()
    ]
    try:
        agents, person = Agents(fleet, await connect(), record), Person(fleet.location, record)
        faults.aim_at(fleet, agents)
        pace, jobs = Pace(12 if options.store == "s3" else 60), [agents.write, agents.start_workflows]
        jobs += [person.edit, person.type_captures, person.drop]
        work = [job(Random(f"{options.seed} {job.__name__}"), pace) for job in jobs]
        work += [agents.capture(way, Random(f"{options.seed} {way}"), pace) for way in WAYS]
        busy = asyncio.gather(*work, pace.follow(person.files))
        await _storm(faults, fleet, options)
        pace.over.set()
        restarted = await _settle(fleet, agents.client, person, options.patience, busy)
        await agents.close()
        trouble = await _last_night(fleet)
        files = await asyncio.to_thread(checker.read_vault, fleet.location)
    finally:
        for process in fleet.processes.values():
            process.held = True
        for keeper in keepers:
            keeper.cancel()
        fleet.stop()
        faults.model.server.stop()
    (folder / "faults.json").write_text(json.dumps(faults.times, indent=0))
    return {
        "seed": options.seed,
        "store": options.store,
        "seconds": round(time.monotonic() - began),
        "faults": dict(faults.counts.most_common()),
        "captures": dict(Counter(sent.way for sent in record.captures if sent.acknowledged)),
        "signals_excused": sum(sent.excused for sent in record.captures),
        "signals_lost_with_temporal": checker.lost_with_temporal(record, files),
        "hand_edits": sum(bool(edit.acknowledged) for edit in record.hand_edits),
        "writes": sum(bool(write.acknowledged) for write in record.writes),
        "originals": len(record.originals),
        "workflows": dict(agents.started),
        "exits": dict(Counter(died)),
        "needed_a_restart": restarted,
        "problems": checker.check(record, files)
        + trouble
        + [f"traceback: {line}" for line in agents.tracebacks],
    }


async def _storm(faults, fleet, options):
    """Faults overlap, but keep step with the nights' progress: on a stalled fleet they would break nothing.

    The seed fixes the sequence of attempts, not how they interleave with the work.
    """
    random, deadline = Random(options.seed), time.monotonic() + options.seconds
    wanted = [kind for kind in (*WEIGHTS, *ONCE) if options.only in kind]
    wanted = [kind for kind in wanted if options.store == "s3" or "MinIO" not in kind]
    often, running = [kind for kind in wanted if kind in WEIGHTS], {}
    steps_needed, calm_until = 12, deadline  # The first night gets as far as the model.
    while time.monotonic() < deadline:
        total, missing = faults.counts.total(), [kind for kind in wanted if not faults.counts[kind]]
        if total >= options.faults and not missing:
            break
        await asyncio.sleep(random.uniform(0, 2 * options.gap))
        kind, own = random.choices(often, [WEIGHTS[kind] for kind in often])[0], Random(random.random())
        due = [name for name in missing if total >= options.faults * ONCE.get(name, 0.5)]
        if due or total >= options.faults:
            kind = own.choice([*due, kind] if total < options.faults else due)
        if kind in faults.model.owed and total >= options.faults:
            continue
        steps = fleet.steps_done()
        if (kind in running and not running[kind].done()) or not (steps or kind.startswith("model")):
            continue
        if total >= len(wanted) + options.per_step * steps and kind not in missing:
            continue
        if kind in OUTAGES:
            if steps < steps_needed and time.monotonic() < calm_until:
                continue
            steps_needed, calm_until = steps + options.calm, time.monotonic() + 40
        running[kind] = asyncio.create_task(faults.inject(kind, own))
    await asyncio.gather(*running.values())
    faults.model.owed.clear()


async def _settle(fleet, client, person, patience, busy):
    """Wait for the work in hand. True if it took an operator, who ends stalled runs and restarts the workers."""

    async def running():
        query = f"ExecutionStatus='Running' AND TaskQueue='vault-{fleet.vault.id}'"
        # A weekly pass may wait half an hour for a dead worker, and holds nothing that the checker looks for.
        return [
            run async for run in client.list_workflows(query) if run.workflow_type not in ("Sleep", "Lint")
        ]

    async def quiet_within(seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(Exception):  # A server may still be starting.
                if (
                    busy.done()
                    and not await running()
                    and not await asyncio.to_thread(person.files.names, "Drop")
                ):
                    return True
            await asyncio.sleep(1)
        return False

    if restart := not await quiet_within(patience):
        while not all(process.is_awake for process in fleet.processes.values()):
            await asyncio.sleep(0.2)
        for run in await running():
            if run.workflow_type != "Capture":
                with suppress(RPCError):
                    await client.get_workflow_handle(run.id).terminate()
        for name in fleet.homes if await asyncio.to_thread(person.files.names, "Drop") else ():
            fleet.processes[name].kill()
        await quiet_within(150)
    await busy
    return restart


async def _last_night(fleet):
    trouble = []
    if fleet.location.startswith("s3://"):
        for machine in ("agents", "mcp", "laptop"):  # A machine's next capture sends what its outbox holds.
            await fleet.run(machine, "capture", sentence(Random(machine)))
    # A weekly pass that a fault made fail is rightly still on show, and `doctor` would count it.
    for command in (("route", "--planner", "offline"), ("status", "--dismiss"), ("doctor", "--deep")):
        status, output, errors = await fleet.run("home", *command)
        if status:
            said = [line for line in output.splitlines() if line.startswith("problem")]
            trouble.append(f"{command[0]} failed: {' '.join(said)} {errors[-300:]}")
    return trouble
