"""The local Temporal answers this account, and no other account or web page."""

import os
import subprocess

import httpx
import psutil
import pytest

from nightclerk.brain.base.subprocesses import free_port
from nightclerk.workers.local.gate import can_enclose
from nightclerk.workers.local.programs import ensure_program
from nightclerk.workers.local.server import LocalTemporal
from nightclerk.workers.runner import run_blocking
from tests.support.command import eventually


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    log = tmp_path_factory.mktemp("gate") / "log"
    server = LocalTemporal(ensure_program("temporal"), log, free_port(), free_port(), free_port())
    child = run_blocking(server.start())
    ui = f"http://127.0.0.1:{server.ui_port}/api/v1/namespaces"
    eventually(lambda: httpx.get(ui, trust_env=False, verify=False).is_success)
    yield server, child
    child.stop(grace=0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000", "sec-fetch-site": "same-origin"}, 200),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "notes.example"}, 403),
        ({"origin": "https://notes.example"}, 403),
        ({"origin": "http://127.0.0.1:3000"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
    ],
)
def test_the_api_and_the_ui_refuse_other_hosts_and_sites(started, headers, status):
    server, _ = started
    with httpx.Client(trust_env=False, verify=False) as client:
        for port in (server.http_port, server.ui_port):
            address = f"http://127.0.0.1:{port}/api/v1/namespaces"
            client.get(address)  # A request that passed must not open the way for the next.
            assert client.get(address, headers=headers).status_code == status


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")
def test_another_account_is_refused_on_every_port(started):
    server, _ = started
    for port in (server.port, server.http_port, server.ui_port):
        command = ["curl", "-qsi", "--noproxy", "*", f"http://127.0.0.1:{port}/api/v1/namespaces"]
        answer = subprocess.run(command, user=65534, cwd="/", capture_output=True, timeout=30)
        assert answer.stdout.startswith(b"HTTP/1.1 403")


def test_the_servers_own_ports_are_not_in_this_machines_network(started):
    if not can_enclose():
        pytest.skip("this system allows no network namespace")
    server, child = started
    family = {child.pid, *(process.pid for process in psutil.Process(child.pid).children(recursive=True))}
    ports = {
        one.laddr.port for one in psutil.net_connections() if one.pid in family and one.status == "LISTEN"
    }
    assert ports == {server.port, server.http_port, server.ui_port}
