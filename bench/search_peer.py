"""Warm hybrid search beside basic-memory: one vault, one model, both over MCP, taking turns.

python -m bench.search_peer PATH_TO_basic-memory

Install the peer apart, under a Python 3.12 that can load SQLite extensions. It rewrites notes as it indexes,
so it gets a copy. Its update checks and analytics are switched off.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from bench.search_collections import FOAM_QUESTIONS
from nightclerk.interfaces import Brain
from tests.support.command import NIGHTCLERK
from tests.support.data import DATA, real_vault
from tests.support.servers import isolate

MODEL_FILES = (
    "onnx/model.onnx",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
)
ROUNDS = 3


def prepare_peer(program, vault, home):
    from huggingface_hub import hf_hub_download

    model, revision = home / "models" / "models--Qdrant--all-MiniLM-L6-v2-onnx", "0" * 40
    for folder in (model / "refs", model / "snapshots" / revision):
        folder.mkdir(parents=True)
    (model / "refs" / "main").write_text(revision)
    for file in MODEL_FILES:
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), model / "snapshots" / revision)
    config = {
        "projects": {"main": {"path": str(shutil.copytree(vault, home / "vault"))}},
        "default_project": "main",
        "auto_update": False,
        "cloud_promo_opt_out": True,
        "cloud_host": "http://127.0.0.1:9",
        "cloud_domain": "http://127.0.0.1:9",
        "semantic_embedding_model": "sentence-transformers/all-MiniLM-L6-v2",
        "semantic_embedding_dimensions": 384,
        "semantic_embedding_cache_dir": str(home / "models"),
    }
    (home / "config.json").write_text(json.dumps(config))
    environment = {
        "HOME": str(home),
        "PATH": "",
        "BASIC_MEMORY_CONFIG_DIR": str(home),
        "BASIC_MEMORY_NO_PROMOS": "1",
        "BASIC_MEMORY_FORCE_LOCAL": "true",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_OFFLINE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    subprocess.run([program, "reindex"], env=environment, check=True, capture_output=True)
    return StdioServerParameters(command=program, args=["mcp"], env=environment)


async def race(servers):
    times, answered = {name: [] for name in servers}, dict.fromkeys(servers, 0)
    async with AsyncExitStack() as stack:
        quiet, sessions = stack.enter_context(open(os.devnull, "w")), {}  # noqa: SIM115
        for name, (server, _, _) in servers.items():
            streams = await stack.enter_async_context(stdio_client(server, quiet))
            sessions[name] = await stack.enter_async_context(ClientSession(*streams))
            await sessions[name].initialize()
        for turn in range(1 + ROUNDS):  # The first round warms both.
            for query in FOAM_QUESTIONS:
                for name, (_, tool, options) in servers.items():
                    started = time.perf_counter()
                    reply = await sessions[name].call_tool(tool, {"query": query, **options})
                    assert not reply.is_error, reply
                    if turn:
                        times[name].append(1000 * (time.perf_counter() - started))
                        answered[name] += ".md" in reply.model_dump_json()
    for name, measured in times.items():
        print(f"{name}: p50 {median(measured):.1f} ms; hits for {answered[name]} of {len(measured)} queries")
    print(f"nightclerk is {median(times['basic-memory']) / median(times['nightclerk']):.1f} times faster")


def main():
    program = sys.argv[1] if len(sys.argv) > 1 else shutil.which("basic-memory")
    if not program or not DATA.exists():
        print("Skipped: this needs ../shared/data, and the path of a basic-memory program.")
        return
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "Xenova/all-MiniLM-L6-v2"  # The peer's model.
        vault = real_vault("foam-docs", folder)
        peer = prepare_peer(program, vault, Path(folder, "peer"))
        Brain(vault).init()
        Brain(vault).index()
        ours = StdioServerParameters(
            command=NIGHTCLERK, args=["mcp", "--vault", str(vault)], env=dict(os.environ)
        )
        hybrid = {"search_type": "hybrid", "output_format": "json"}
        asyncio.run(
            race({"nightclerk": (ours, "search", {}), "basic-memory": (peer, "search_notes", hybrid)})
        )


if __name__ == "__main__":
    main()
