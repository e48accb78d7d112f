"""Agents that capture by every path, write from another machine, and start every workflow."""

import asyncio
import json
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import httpx
from temporalio.service import RPCError

from nightclerk.interfaces import Brain, CaptureClient
from nightclerk.schemas.errors import NightclerkError

from .checker import Sent
from .fleet import TOKEN
from .sentences import sentence

WAYS = ("command", "jsonl", "hook", "python", "mcp", "update", "signal", "http signal")
_EXPECTED = (NightclerkError, RPCError, httpx.HTTPError)


class Agents:
    def __init__(self, fleet, client, record):
        self.fleet, self.client, self.record = fleet, client, record
        self.commands = set()
        """Those that are capturing at this moment."""
        self.tracebacks, self.started = [], Counter()
        self._sender = CaptureClient(client, fleet.vault.id, "remote")
        self._http = httpx.AsyncClient(timeout=30, trust_env=False)

    async def capture(self, way, random, pace):
        """An agent sends again what was not acknowledged, and sometimes what was, long after."""
        own = []
        async for _ in pace.turns(random, 1, 8 if way in WAYS[:3] else 4):
            again = own and (random.random() < 0.15 or (not own[-1].acknowledged and random.random() < 0.7))
            if not again:
                own.append(self.new_capture(way, random))
            await self.send(random.choice(own) if own[-1].acknowledged else own[-1])

    def new_capture(self, way, random):
        self.record.captures.append(sent := Sent(sentence(random), way))
        return sent

    async def send(self, sent):
        with suppress(*_EXPECTED):
            if await getattr(self, "_" + sent.way.replace(" ", "_"))(sent.text):
                sent.acknowledged, sent.excused = time.time(), False

    async def write(self, random, pace):
        """This process is not the home, so each write goes through the `Edit` workflow."""
        async for _ in pace.turns(random, 1, 4):
            self.record.writes.append(
                sent := Sent(sentence(random), f"Notes/Team/{random.choice(('Ledger', 'Handover'))}.md")
            )
            with suppress(*_EXPECTED):
                await asyncio.to_thread(Brain(agent="writer").write, sent.way, sent.text, append=True)
                sent.acknowledged = time.time()

    async def start_workflows(self, _, pace):
        """A run whose worker is gone is not waited for, so it wakes later beside its successors."""
        for number in count():
            if pace.over.is_set():
                return
            kind = {3: "Sleep", 6: "Lint"}.get(number % 8, "Nightly")
            planner = "offline" if number % 4 == 0 and number else "claude"
            arguments = {"Nightly": [{"planner": planner}], "Sleep": [{}], "Lint": []}[kind]
            with suppress(Exception):
                handle = await self.client.start_workflow(
                    kind, args=arguments, id=f"chaos-{number}", task_queue=f"vault-{self.fleet.vault.id}"
                )
                self.started[kind] += 1
                while kind == "Nightly" and not pace.over.is_set() and await self._is_advancing(handle):
                    await asyncio.sleep(0.5)
            await asyncio.sleep(0.5)

    async def _is_advancing(self, handle):
        run = await handle.describe()
        awake = {str(process.child.pid) for process in self.fleet.processes.values() if process.is_awake}
        holders = {
            step.last_worker_identity.partition("@")[0] for step in run.raw_description.pending_activities
        }
        children = [
            self.client.get_workflow_handle(c.workflow_id) for c in run.raw_description.pending_children
        ]
        advancing = [await self._is_advancing(child) for child in children]
        return run.close_time is None and holders <= awake | {""} and all(advancing)

    async def close(self):
        await self._http.aclose()

    async def _run(self, *arguments, input=""):
        status, _, errors = await self.fleet.run("agents", *arguments, input=input, started=self.commands.add)
        self.commands = {process for process in self.commands if process.returncode is None}
        if "Traceback" in errors or "Unexpected " in errors:
            self.tracebacks.append(errors.strip().splitlines()[-1])
        return status == 0 and (arguments[0] != "hook" or not errors)

    async def _command(self, text):
        return await self._run("capture", text, "--agent", "shell", "--run", "1")

    async def _jsonl(self, text):
        return await self._run("capture", "--jsonl", "-", input=json.dumps({"text": text, "run": "1"}))

    async def _hook(self, text):
        turn = {"session_id": "1", "prompt": f"Remember this: {text}"}
        return await self._run("hook", "stop", "--client", "gemini", input=json.dumps(turn))

    async def _python(self, text):
        return await asyncio.to_thread(Brain(agent="python").capture, text, run="1")

    async def _mcp(self, text):
        call = {"name": "capture", "arguments": {"text": text, "run": "1"}}
        answer = await self._http.post(
            f"http://127.0.0.1:{self.fleet.mcp_port}/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Authorization": f"Bearer {TOKEN}", "Accept": "application/json"},
        )
        return not answer.raise_for_status().json().get("result", {"isError": True}).get("isError")

    async def _update(self, text):
        return await self._sender.capture(text, run="1")

    async def _signal(self, text):
        await self._sender.signal(text, run="1")
        return True

    async def _http_signal(self, text):
        start = {"workflowType": {"name": "Capture"}, "taskQueue": {"name": f"vault-{self.fleet.vault.id}"}}
        answer = await self._http.post(
            f"{self.fleet.temporal.http}/api/v1/namespaces/default/workflows/plain/signal-with-start/capture",
            json={**start, "signalInput": [{"text": text, "agent": "curl", "run": "1"}]},
        )
        return answer.is_success
