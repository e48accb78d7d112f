import json
import re
import signal
import socket

import httpx
import pytest

from nightclerk.brain.base.subprocesses import free_port
from tests.brain.documents.making import PROSE, text_pdf
from tests.ops.topology import SECRETS, Topology, compose_config
from tests.support.command import eventually
from tests.support.data import ROOT


@pytest.mark.parametrize("missing", SECRETS)
def test_nothing_starts_without_every_password(compose, missing):
    done = compose_config(compose, {name: SECRETS[name] for name in SECRETS.keys() - {missing}})
    assert done.returncode != 0
    assert missing in done.stderr


def test_images_are_pinned_ports_are_on_loopback_and_servers_are_checked(compose):
    services = json.loads(compose_config(compose, SECRETS).stdout)["services"]
    for name, service in services.items():
        assert "build" in service or re.search(r":\D*\d+[.-]\d+", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ())), name
        assert "healthcheck" in service or service.get("restart") != "unless-stopped" or name == "collector"
        binds = (volume for volume in service.get("volumes", ()) if volume["type"] == "bind")
        assert all((ROOT / volume["source"]).exists() for volume in binds), name


@pytest.fixture
def fleet(compose, tmp_path, temporal_server, receiver, keywords_only):
    minio, mcp = free_port(), free_port()
    addresses = {
        "minio:9000": f"127.0.0.1:{minio}",
        "0.0.0.0:9000": f"127.0.0.1:{minio}",
        "temporal:7233": temporal_server.address,
        "collector:4318": f"127.0.0.1:{receiver.port}",
        "0.0.0.0": "127.0.0.1",
        "8765": mcp,
    }
    topology = Topology(compose, tmp_path, addresses)
    yield topology
    topology.stop()


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_same_commands_and_variables_work_as_plain_processes(fleet, receiver, tmp_path):
    def done(*command):
        result = fleet.run(*command)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def call(tool, **arguments):
        request = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        headers = {
            "Authorization": "Bearer token-only-for-tests",
            "Accept": "application/json",
            "Host": "mcp:8765",
        }
        url = f"http://127.0.0.1:{fleet.addresses['8765']}/mcp"
        result = httpx.post(url, json=request, headers=headers, timeout=120, trust_env=False).json()["result"]
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    fleet.start("minio")
    eventually(lambda: answers(f"http://{fleet.addresses['minio:9000']}/minio/health/cluster"))
    for name in ("temporal-namespace", "temporal-namespace", "vault-setup"):
        done(name)
    assert not fleet.is_healthy("documents")
    workers = [fleet.start(name) for name in ("home", "documents", "documents", "models")]
    fleet.start("mcp")
    eventually(
        lambda: listening(fleet.addresses["8765"]) and all("Serving" in w.log.read_text() for w in workers),
        120,
    )
    for name in ("home", "documents", "models", "mcp"):
        eventually(lambda name=name: fleet.is_healthy(name))

    call("capture", text="The billing API allows 40 requests a minute.")
    call("write", path="Notes/Deploys.md", text="Deploys freeze on Fridays.")
    (paper := tmp_path / "loaves.pdf").write_bytes(text_pdf(f"Sourdough loaves. {PROSE}"))
    [document] = json.loads(done("mcp", "nightclerk", "ingest", str(paper), "--json"))["documents"]
    [routed] = json.loads(done("mcp", "nightclerk", "route", "--json"))["captures"]

    assert routed["outcome"] != "waiting"
    assert "40 requests" in call("search", query="billing API")
    assert document["note"] in call("search", query="sourdough loaves")
    assert "Fridays" in call("read", path="Notes/Deploys.md")
    history = ("temporal-namespace", "temporal", "workflow", "list", "--query", "NightclerkKind = 'edit'")
    eventually(lambda: "Completed" in done(*history))
    assert "nightly-" in done("temporal-namespace", "temporal", "schedule", "list")
    assert "720h" in done("temporal-namespace", "temporal", "operator", "namespace", "describe")

    for worker in workers:
        worker._process.send_signal(signal.SIGTERM)
    assert [worker._process.wait(40) for worker in workers] == [0] * 4
    assert {f"nightclerk-{name}" for name in ("home", "documents", "models", "mcp")} <= receiver.services
