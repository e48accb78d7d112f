import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from nightclerk.brain.base.subprocesses import free_port
from tests.brain.documents.making import PROSE, text_pdf
from tests.ops.receiver import attributes, prometheus_name
from tests.support.claude import Say
from tests.support.command import eventually, running_up
from tests.support.data import ROOT

CALLER = "4bf92f3577b34da6a3ce929d0e0e4736"
WORD = "quillfeather"  # In the capture, the note's name, the document, the query and an error.
KEY = "a-key-that-must-stay-private"


def exporting(receiver):
    soon = {"OTEL_METRIC_EXPORT_INTERVAL": "500", "OTEL_BSP_SCHEDULE_DELAY": "200"}
    return {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url, **soon}


def plan_for(capture, text):
    note = f"Notes/Billing/{WORD}.md"
    return {
        "notes": [{"path": note, "type": "knowledge", "open_when": "You bill."}],
        "captures": [{"id": capture, "changes": [{"do": "add", "note": note, "quote": text}]}],
    }


def test_an_operator_sees_a_whole_day_and_none_of_its_words(
    cli, vault, temporal, claude, receiver, keywords_only, tmp_path, capfd
):
    env, text = (
        {**exporting(receiver), "ANTHROPIC_API_KEY": KEY},
        f"The {WORD} API allows 40 requests a minute.",
    )
    caller = {"TRACEPARENT": f"00-{CALLER}-00f067aa0ba902b7-01"}
    [capture] = cli.json("capture", text, env=env | caller)["captures"]
    claude.will(Say(plan_for(capture["id"], text), input_tokens=700, output_tokens=70))
    cli("route", env=env)

    [chat] = [span for span in receiver.spans if span.name.startswith("chat ")]
    assert [name.partition(":")[0] for name in receiver.ancestry(chat)[:-1]] == [
        "nightclerk route", "StartWorkflow", "RunWorkflow", "StartChildWorkflow", "RunWorkflow",
        "StartActivity", "RunActivity",
    ]  # fmt: skip
    assert attributes(chat)["gen_ai.provider.name"] == "anthropic"
    assert attributes(chat)["gen_ai.usage.input_tokens"] == 700
    night = {span.name for span in receiver.spans if span.trace_id == chat.trace_id}
    assert {"store read", "store create", "index refresh"} <= night
    [filing] = receiver.named("file captures")
    assert filing.trace_id == chat.trace_id
    assert [link.trace_id.hex() for link in filing.links] == [CALLER]
    assert max(receiver.values("nightclerk.tokens.spent")) == 770

    cli("capture", f"The {WORD} invoices go out on Mondays.")
    (tmp_path / f"{WORD}.pdf").write_bytes(text_pdf(f"{WORD}. {PROSE}", PROSE))
    (tmp_path / f"{WORD}-broken.pdf").write_bytes(b"%PDF-1.7 " + WORD.encode())
    with running_up(cli, env):
        cli("ingest", *tmp_path.glob("*.pdf"), env=env, status=1)
        assert cli.json("search", WORD, env=env)["hits"]
        cli("read", f"Notes/No {WORD} here.md", env=env, status=1)
        eventually(lambda: receiver.values("nightclerk.search.duration"))
        eventually(lambda: 2 in receiver.values("nightclerk.pages.ingested"))
        eventually(
            lambda: (
                ["nightclerk search", "index search"]
                in map(receiver.ancestry, receiver.named("index search"))
            )
        )
    assert 1 in receiver.values("nightclerk.inbox.depth")
    assert max(receiver.values("nightclerk.inbox.age")) > 0
    assert max(receiver.values("nightclerk.night.last_success")) * 1e9 > chat.start_time_unix_nano - 1e9
    assert receiver.named("nightclerk read")[0].status.code == 2  # An error.

    logs = Path(vault.state, "worker.log").read_text() + capfd.readouterr().err
    traces = {json.loads(line).get("trace_id") for line in logs.splitlines()}
    assert receiver.named("nightclerk ingest")[0].trace_id.hex() in traces
    sent = b"".join(receiver.bodies).lower() + logs.lower().encode()
    assert WORD.encode() not in sent
    assert KEY.encode() not in sent

    exported = {
        prometheus_name(metric) for metric in receiver.metrics if metric.name.startswith("nightclerk")
    }
    for name in ("grafana/dashboards/nightclerk.json", "prometheus/alerts.yml"):
        used = set(re.findall(r"nightclerk_\w+", (ROOT / "ops" / name).read_text())) - {"nightclerk_vault"}
        assert used == exported if "grafana" in name else used <= exported


def test_grpc_is_spoken_when_asked_for_and_the_off_switch_holds(cli, receiver):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.grpc_url, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    cli("status", env=env | {"OTEL_SDK_DISABLED": "true"})
    assert receiver.bodies == []

    cli("status", env=env | {"TRACEPARENT": f"00-{CALLER}-00f067aa0ba902b7-01"})
    assert [span.trace_id.hex() for span in receiver.named("nightclerk status")] == [CALLER]


def test_a_collector_that_is_down_fails_no_command(cli):
    done = cli("status", "--json", env={"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{free_port()}"})
    assert json.loads(done.stdout)["inbox"] == 0


@pytest.mark.skipif(
    not shutil.which("promtool"), reason="promtool, which comes with Prometheus, is not on PATH"
)
def test_prometheus_accepts_its_files_and_each_alert_fires_when_it_should(tmp_path):
    panels = json.loads((ROOT / "ops/grafana/dashboards/nightclerk.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))

    for arguments in (
        ("check", "config", ROOT / "ops/prometheus/prometheus.yml"),
        ("check", "rules", tmp_path / "panels.yml"),
        ("test", "rules", ROOT / "tests/ops/alerts.yml"),
    ):
        done = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
