import json
import subprocess
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from nightclerk.brain.admin.access_tokens import issue_token, revoke_token, token_holders
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput
from tests.support.agents import connected, put
from tests.support.command import Command

pytestmark = pytest.mark.usefixtures("keywords_only")

FROM_THE_ENVIRONMENT = "only-for-this-test-0123"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    put(folder / ".git/HEAD", "")
    Brain(folder).init()
    env = {"NIGHTCLERK_MCP_TOKENS": f"cfo={FROM_THE_ENVIRONMENT}", "NIGHTCLERK_AGENT": "operator"}
    arguments = ("mcp", "--http", "--port", 0, "--json", "--allow-host", "brain.test")
    with Command(folder, folder).start(*arguments, env=env, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())["mcp"], Vault.open(str(folder)), folder
        server.terminate()


@asynccontextmanager
async def bearing(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
        connected(streamable_http_client(url, http_client=http), **options) as agent,
    ):
        yield agent


def status(url, token=None, **headers):
    headers |= {"Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.post(url, json=PING, headers=headers, trust_env=False).status_code


async def test_the_token_fixes_who_is_writing_and_reading(served):
    url, vault, folder = served
    put(folder / "Agents/cfo/Board.md", "Runway is short.\n")
    token = Command(folder, folder)("agent", "token", "scout").stdout.strip()

    async with bearing(url, token) as scout, bearing(url, FROM_THE_ENVIRONMENT, mode="legacy") as cfo:
        await scout("capture", text="From the scout.")
        await cfo("capture", text="From the cfo.")
        await scout("capture", text="Forged.", agent="cfo", fails=True)
        await scout("read", path="Agents/cfo/Board.md", fails=True)
        assert "Runway" in await cfo("context")
        assert "Runway" not in await scout("context")

    said = {(item.capture.text, item.capture.agent, item.capture.project) for item in inbox.waiting(vault)}
    assert said == {("From the scout.", "scout", None), ("From the cfo.", "cfo", None)}
    assert not any(token.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_request_needs_a_live_token_and_a_known_host_and_origin(served):
    url, vault, _ = served
    replaced, token = issue_token(vault, "guest"), issue_token(vault, "guest")

    assert url.startswith("http://127.0.0.1:")
    assert status(url, token) == status(url, token, Host="brain.test", Origin="https://brain.test") == 200
    assert status(url) == status(url, "wrong") == status(url, replaced) == 401
    assert status(url, token, Host="elsewhere.test") == 421
    assert status(url, token, Origin="http://elsewhere.test") == 403
    revoke_token(vault, "guest")
    assert status(url, token) == 401


async def test_ingest_reads_no_file_of_the_servers(served, tmp_path):
    url, _, folder = served
    private = put(tmp_path / "private.md", "Not for callers.\n")

    async with bearing(url, FROM_THE_ENVIRONMENT) as agent:
        for source in (str(private), private.as_uri(), "~", "."):
            assert "never a file on the server" in await agent("ingest", source=source, fails=True)

    assert not (folder / "Sources").exists()


def test_it_does_not_start_without_a_sound_token(cli, vault, monkeypatch):
    assert "nightclerk agent token" in cli("mcp", "--http", "--port", 0, status=1).stderr
    for value in ("scout=short", FROM_THE_ENVIRONMENT, f"a={FROM_THE_ENVIRONMENT},b={FROM_THE_ENVIRONMENT}"):
        monkeypatch.setenv("NIGHTCLERK_MCP_TOKENS", value)
        with pytest.raises(BadInput, match="NIGHTCLERK_MCP_TOKENS"):
            token_holders(vault)
