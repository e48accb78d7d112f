"""Real input and real kills, through the installed command."""

import json
import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nightclerk.brain.pages.facts import block_citations
from nightclerk.brain.store import open_store
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.interfaces import Brain
from tests.support.command import Command, eventually, is_alive
from tests.support.data import files_in, locomo_turns, real_vault


def in_stream(vault):
    return [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]


@pytest.mark.parametrize("store", ["folder", "s3"])
def test_a_real_conversation_is_routed_into_a_real_vault(store, request, tmp_path, temporal):
    location = real_vault("foam-docs", tmp_path)
    theirs, turns = files_in(location), locomo_turns(1)
    if store == "s3":
        request.getfixturevalue("keywords_only")
        location = request.getfixturevalue("s3_location")
        (bucket := open_store(location)).prepare()
        for path, data in theirs.items():
            bucket.create(path, data)
    cli, lines = Command(location, tmp_path), "\n".join(map(json.dumps, turns))
    cli("init")
    vault = Vault.open(str(location))

    def everything():
        return {entry.path: vault.store.read(entry.path) for entry in vault.store.walk()}

    ids = [item["id"] for item in cli.json("capture", "--jsonl", "-", input=lines)["captures"]]
    routed = cli.json("route")["captures"]

    assert sorted(item["id"] for item in routed) == sorted(set(ids))
    assert cli.json("status")["inbox"] == 0
    streamed = in_stream(vault)
    assert Counter(item.id for item in streamed) == Counter(set(ids))
    assert {item.id: item.text for item in streamed} == {
        i: turn["text"].strip() for i, turn in zip(ids, turns, strict=True)
    }
    brain, filed = Brain(vault), everything()
    assert filed.items() >= theirs.items()
    for item in random.Random(1).sample([item for item in streamed if len(item.text) > 40], 40):
        assert item.id in [hit.id for hit in brain.search(item.text).hits], item.text

    assert all(item["duplicate"] for item in cli.json("capture", "--jsonl", "-", input=lines)["captures"])
    assert brain.route().captures == []
    assert {path for path, data in everything().items() if filed.get(path) != data} <= {
        f"Reports/Log/{vault.now():%Y-%m}.md"
    }


def test_eight_capturers_lose_and_double_nothing_while_route_is_killed(cli, vault, folder, keywords_only):
    dice, log = random.Random(2), folder / ".nightclerk/log"

    def capture_all(agent):
        texts = (
            f"Service {agent}-{number} listens on port {8000 + 10 * agent + number}." for number in range(6)
        )
        return [
            (time.sleep(dice.uniform(0, 2)), cli.json("capture", text)["captures"][0]["id"])[1]
            for text in texts
        ]

    def logged():
        return len(list(log.rglob("*.json")))

    with ThreadPoolExecutor(8) as threads:
        capturing, left_behind = threads.map(capture_all, range(8)), []
        for _ in range(4):
            before, route = logged(), cli.start("route", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            eventually(lambda: logged() > before or route.poll() is not None, seconds=120)  # noqa: B023
            time.sleep(dice.uniform(0, 0.4))
            left_behind += psutil.Process(route.pid).children(recursive=True) if route.poll() is None else []
            route.kill()
            route.wait()
        acknowledged = [identity for ids in capturing for identity in ids]
    cli("route")

    assert left_behind
    assert eventually(lambda: not any(map(is_alive, left_behind)))
    assert inbox.entries(vault) == []
    assert Counter(item.id for item in in_stream(vault)) == Counter(acknowledged)
    filed = b"".join(
        data for path, data in files_in(folder).items() if path.startswith(("Notes/", "Review/"))
    )
    lines = (line for line in filed.decode().splitlines() if not line.startswith("- [ ]"))
    assert Counter(found[0].id for line in lines if (found := block_citations(line))) == Counter(acknowledged)
