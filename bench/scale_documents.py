"""Scanned pages through one document worker held to one core, and through two, each held to its own."""

import argparse
import os
import time
from contextlib import ExitStack
from random import Random

import pymupdf

from tests.brain.documents.making import text_pdf

from .load_common import cluster, worker
from .scale_notes import fact

PAGES = 2


def scan(path, seed):
    """Pages with no text layer, so that each needs OCR."""
    random, scanned = Random(seed), pymupdf.open()
    for page in pymupdf.open(
        stream=text_pdf(*(" ".join(fact(random) for _ in range(35)) for _ in range(PAGES)))
    ):
        scanned.new_page().insert_image(page.rect, pixmap=page.get_pixmap(dpi=150, colorspace="gray"))
    scanned.save(path, deflate=True)
    return path


def seconds_with(cores, documents):
    with cluster() as (command, scratch, _, _), ExitStack() as stack:
        stack.enter_context(worker(command, scratch / "home.log", "--queue", "vault", "--queue", "models"))
        for core in cores:
            stack.enter_context(worker(command, scratch / f"{core}.log", "--queue", "documents", core=core))
        paths = [scan(scratch / f"{seed}.pdf", seed) for seed in range(documents + 2)]
        # From a machine that is not home, because the home's own command would lend a hand.
        elsewhere = {"NIGHTCLERK_STATE": str(scratch / "elsewhere")}
        command("ingest", *paths[:2], env=elsewhere)
        began = time.monotonic()
        assert all(
            document["note"] for document in command.json("ingest", *paths[2:], env=elsewhere)["documents"]
        )
        return time.monotonic() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=12, help=f"Of {PAGES} pages each.")
    documents, cores = parser.parse_args().documents, sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise SystemExit("This needs two cores.")
    one, two = (seconds_with(cores[:count], documents) for count in (1, 2))
    print(f"{documents * PAGES} pages: {one:.1f} s with one worker, {two:.1f} s with two")
    print(f"{one / two:.2f} times as fast; the target is 1.6")
