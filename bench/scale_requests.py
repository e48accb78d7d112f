"""S3 requests of a capture, a brief and a search, each in a new process, as the vault grows."""

import multiprocessing
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.servers import Minio, isolate

from .scale_notes import notes

SIZES = (1500, 6000)
VERBS = {
    "capture": ["The billing API allows 40 requests a minute."],
    "context": [],
    "search": ["billing API"],
}


def requests_of(location, verb):
    import botocore.handlers

    seen = Counter()

    def count(parsed, model, **_):
        seen.update(requests=1, listings=model.name.startswith("List"))
        seen["keys listed"] += sum(
            len(parsed.get(part, ())) for part in ("Contents", "Versions", "CommonPrefixes")
        )

    botocore.handlers.BUILTIN_HANDLERS.append(("after-call.s3", count))
    getattr(Brain(location), verb)(*VERBS[verb])
    return seen


def measure(count):
    Brain(location := f"s3://scale/{count}").init()
    store = Vault.open(location).store
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda note: store.put(note[0], note[1].encode()), notes(count)))
    Brain(location).capture("Deploys freeze on Fridays.")
    Brain(location).route()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        for verb in VERBS:
            seen = fresh.submit(requests_of, location, verb).result()
            print(
                f"{count:,} notes, {verb}: " + ", ".join(f"{n} {what}" for what, n in seen.items()),
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="nc") as scratch:
        isolate(Path(scratch, "home"))
        minio = Minio(scratch)
        os.environ.update(minio.env, NIGHTCLERK_SEARCH__EMBEDDER="none")
        try:
            for size in SIZES:
                measure(size)
        finally:
            minio.stop()
