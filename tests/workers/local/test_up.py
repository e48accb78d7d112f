import asyncio
import json
import os
import signal
import stat
import urllib.request
from datetime import timedelta
from zoneinfo import ZoneInfo

import psutil
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest

from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from nightclerk.workers.client.connection import connect
from nightclerk.workers.client.up_address import socket_path
from tests.support.command import Command, eventually, is_alive, running_up


def child_named(process, word):
    for child in psutil.Process(process.pid).children():
        if is_alive(child) and word in child.cmdline():
            return child


async def test_up_runs_the_night_restarts_its_children_and_leaves_nothing(tmp_path, keywords_only):
    Brain(tmp_path / "v").init(timezone="Asia/Tokyo")
    vault, cli = Vault.open(str(tmp_path / "v")), Command(tmp_path / "v", tmp_path)
    missed = [(1, {"text": "The ferry leaves from pier 4."})]
    inbox.capture_many(vault, missed, {}, received=vault.now() - timedelta(days=2))

    with running_up(cli) as (up, addresses):
        client = await connect(addresses["temporal"])
        schedule = client.get_schedule_handle(f"nightly-{vault.id}")
        due = (await schedule.describe()).info.next_action_times[0].astimezone(ZoneInfo("Asia/Tokyo"))
        assert (due.hour, due.minute) == (3, 0)
        namespace = await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace="default")
        )
        assert namespace.config.workflow_execution_retention_ttl.seconds == 30 * 86400
        assert b"<html" in urllib.request.urlopen(addresses["temporal_ui"]).read().lower()
        assert "already running" in cli("up", status=1).stderr
        assert stat.S_IMODE(os.stat(socket_path(vault)).st_mode) == 0o600
        listening = (
            c for p in (psutil.Process(up.pid), child_named(up, "start-dev")) for c in p.net_connections()
        )
        assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {"127.0.0.1"}
        eventually(lambda: Brain(vault).status().last_night, seconds=120)
        assert inbox.entries(vault) == []

        await schedule.pause(note="An operator paused it.")
        for word in ("start-dev", "worker"):
            (old := child_named(up, word)).kill()
            eventually(lambda: child_named(up, word) not in (None, old))  # noqa: B023
        cli("capture", "The ferry costs 9 euros.")
        assert len(cli.json("route")["captures"]) == 1
        assert "9 euros" in cli.json("search", "ferry costs")["hits"][0]["text"]
        assert (await schedule.describe()).schedule.state.paused

        family = psutil.Process(up.pid).children(recursive=True)
        up.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(up.wait) == 0
        eventually(lambda: not any(map(is_alive, family)))

    with running_up(cli) as (up, addresses):
        client = await connect(addresses["temporal"])
        assert (await client.get_schedule_handle(f"nightly-{vault.id}").describe()).schedule.state.paused
        family = psutil.Process(up.pid).children(recursive=True)
        up.kill()
        eventually(lambda: not any(map(is_alive, family)))
    assert not json.loads(cli("status", "--json").stdout)["running"]


def test_a_machine_that_is_not_home_edits_through_it_until_it_takes_over(
    cli, folder, temporal, tmp_path, keywords_only
):
    laptop = {"NIGHTCLERK_STATE": str(tmp_path / "laptop")}
    assert "no worker" in cli("write", "Notes/Plan.md", "- one", env=laptop, status=1).stderr
    assert "home --take" in cli("worker", "--queue", "vault", env=laptop, status=1).stderr

    with cli.start("worker", "--queue", "vault") as home:
        try:
            written = eventually(
                lambda: json.loads(
                    cli("--json", "write", "Notes/Plan.md", "- one", env=laptop, status=None).stdout
                ).get("change")
            )
            assert (folder / "Notes/Plan.md").read_text() == "- one\n"
            cli("undo", written, env=laptop)
            assert not (folder / "Notes/Plan.md").exists()

            cli("home", "--take", env=laptop)
            assert home.wait(60) == 1
        finally:
            home.kill()
