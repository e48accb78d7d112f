"""Search in a large vault beside a small one: cold, warm, the prompt hook, the brief, and the vector index.

python -m bench.search_scale [SECTIONS ...]

The notes are generated, and `index` reads them. Real vectors would take hours, so the sections get clustered random
ones. Queries go through the real embedder and the whole product.
"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import numpy as np

from bench.search_speed import Prose, run
from nightclerk.brain.index.vectors import matrix_of
from nightclerk.brain.search import load_embedder, open_index
from nightclerk.brain.search.ranking import CANDIDATES
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.scope import Scope
from nightclerk.interfaces import Brain
from nightclerk.schemas.settings import load_settings
from tests.support.command import Command, running_up
from tests.support.servers import isolate

QUERIES, WARMING = 60, 20
RANDOM = np.random.default_rng(1)
TOPICS = RANDOM.standard_normal((3000, 48), np.float32)
AXES = RANDOM.standard_normal((48, 384), np.float32)


def vectors(count):
    """Overlapping topics in 48 of the 384 dimensions, with a little noise in all."""
    points = TOPICS[RANDOM.integers(len(TOPICS), size=count)] + RANDOM.standard_normal(
        (count, 48), np.float32
    )
    points = points @ AXES + 3 * RANDOM.standard_normal((count, 384), np.float32)
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def generated(folder, sections, prose):
    prose.fill(folder, sections, sections_a_note=30)
    brain, started = Brain(folder), time.process_time()
    brain.init()
    with patch.object(load_embedder(load_settings({})), "embed", lambda texts: vectors(len(texts))):
        assert brain.index().without_vectors == 0
    seconds, state = time.process_time() - started, Path(Vault.open(str(folder)).state)
    size = sum(file.stat().st_size for file in state.rglob("*") if file.is_file())
    print(f"{sections:,} sections: indexed in {seconds:.0f} CPU-s, {size / 1e6:,.0f} MB on disk", flush=True)
    brain.route()  # The night writes what the brief reads.
    return folder


@contextmanager
def scattered_queries():
    """A query is embedded, and then given a random vector too. Real ones would all lead to the same few rows."""
    embedder = load_embedder(load_settings({}))
    embed = embedder.embed_query
    with patch.object(embedder, "embed_query", lambda query: (embed(query), vectors(1)[0])[1]):
        yield


def cold(folders, prose):
    """The median CPU seconds and peak MB of the whole command, for each vault."""
    runs = [[run("search", prose.text(8), "--vault", folder)[1:] for folder in folders] for _ in range(5)]
    return np.median(runs, axis=0)


def warm(folders, ask, prose):
    """The median CPU milliseconds for each vault. They take turns, and no query is asked twice."""
    brains, times = [Brain(folder) for folder in folders], [[] for _ in folders]
    for _ in range(WARMING + QUERIES):
        query = prose.text(8)
        for brain, own in zip(brains, times, strict=True):
            started = time.process_time()
            ask(brain, query)
            own.append(1000 * (time.process_time() - started))
    return [median(own[WARMING:]) for own in times]


def vector_recall(folder):
    """The share of the ten nearest vectors that the index gives among its ten nearest sections."""
    index, queries = open_index(Vault.open(str(folder))), vectors(QUERIES)
    cosines = [
        np.sort(queries @ matrix_of(batch).T)[:, -10:]
        for batch in index._backlog.stored(index.embedder).now().batches()
    ]
    tenth = index.embedder.similarity(np.sort(np.hstack(cosines))[:, -10])
    with index.query(Scope()) as reader:
        found = (reader.by_vector(query, CANDIDATES)[:10] for query in queries)
        return mean(
            sum(item.score >= least - 1e-4 for item in best) / 10
            for best, least in zip(found, tenth, strict=True)
        )


def hooks(folders, prose):
    """The median wall milliseconds of `hook prompt` for each vault, with its `up` running."""
    commands, times = [Command(folder, folder.parent) for folder in folders], [[] for _ in folders]
    with ExitStack() as stack:
        for command in commands:
            stack.enter_context(running_up(command))
            command("search", prose.text(8))  # It waits until `up` is warm.
        for number in range(WARMING + QUERIES):
            payload = json.dumps({"session_id": str(number), "cwd": "/", "prompt": prose.text(8)})
            for command, own in zip(commands, times, strict=True):
                started = time.perf_counter()
                command("hook", "prompt", input=payload)
                own.append(1000 * (time.perf_counter() - started))
    return [median(own[WARMING:]) for own in times]


def after_capturing(brain, query):
    brain.capture(query)
    brain.search(query)


def compare(smallest, small, large, prose):
    (seconds, megabytes), (large_seconds, large_megabytes) = cold([smallest, large], prose)
    print(f"  cold, against 3,000: {large_seconds:.1f} CPU-s, {large_seconds / seconds:.2f} times; ", end="")
    print(f"{large_megabytes:.0f} MB, {large_megabytes / megabytes:.2f} times")
    print(f"  vector recall@10: {vector_recall(large):.3f}")
    for name, ask in (
        ("search", Brain.search),
        ("recall", lambda brain, query: brain.recall(query, project="shop")),
        ("brief", lambda brain, _: brain.context()),
        ("a capture and its search", after_capturing),
    ):
        with scattered_queries():
            before, after = warm([small, large], ask, prose)
        print(f"  warm {name}: {after:.0f} CPU-ms, {after / before:.2f} times the {before:.0f} at 10,000")
    before, after = hooks([small, large], prose)
    print(f"  `hook prompt`: {after:.0f} ms, {after / before:.2f} times the {before:.0f} at 10,000")


def main():
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        prose = Prose()
        smallest, small = (generated(Path(folder, str(size)), size, prose) for size in (3000, 10_000))
        for size in map(int, sys.argv[1:] or [300_000]):
            compare(smallest, small, generated(Path(folder, str(size)), size, prose), prose)


if __name__ == "__main__":
    main()
