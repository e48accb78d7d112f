"""Search's speed, each figure as a ratio within one run.

python -m bench.search_speed [edits] [indexing]

`edits` uses generated notes, whose sections get random vectors. Each query goes through the real embedder.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from nightclerk.brain.models.transformer import Transformer, on_all_cores
from nightclerk.brain.search import load_embedder, open_index
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from nightclerk.schemas.settings import load_settings
from tests.support.command import NIGHTCLERK
from tests.support.data import DATA, real_vault
from tests.support.servers import isolate

SECTIONS_PER_NOTE = 10
QUERIES = 150


class Prose:
    """Seeded text in the English words of a small model's vocabulary, with Zipf's frequencies."""

    def __init__(self):
        from tokenizers import Tokenizer

        from nightclerk.brain.models.model_files import model_files

        tokenizer = Tokenizer.from_file(str(model_files("Xenova/all-MiniLM-L6-v2").folder / "tokenizer.json"))
        pieces = tokenizer.compile().decode_tokens(range(1996, 29000))
        self.words = [word for word in pieces if word.isascii() and word.isalpha()]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.random = random.Random(1)

    def text(self, words):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=words))

    def note(self, sections=SECTIONS_PER_NOTE):
        return "".join(f"## {self.text(3)}\n\n{self.text(70)}.\n\n" for _ in range(sections))

    def fill(self, folder, sections, sections_a_note=SECTIONS_PER_NOTE):
        paths = [Path(folder, f"f{n % 50}", f"n{n}.md") for n in range(sections // sections_a_note)]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.note(sections_a_note), "utf-8")
        return paths

    def queries(self, paths):
        """Eight words in a row from a note, so that each query has hits to rank and show."""
        notes = (self.random.choice(paths).read_text("utf-8").split() for _ in range(QUERIES))
        return [" ".join(words[20:28]) for words in notes]


@contextmanager
def cheap_vectors():
    embedder, numbers = load_embedder(load_settings({})), np.random.default_rng(1)

    def stand_in(texts):
        vectors = numbers.standard_normal((len(texts), embedder.dimensions), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with patch.object(embedder, "embed", stand_in):
        yield


def generated(folder, prose, sections):
    paths, brain = prose.fill(folder, sections), Brain(folder)
    brain.init()
    with cheap_vectors():
        brain.index()
    return brain, paths


def compare(name, baseline, other):
    """Each is (label, brain, queries). They take turns, so that the machine's load falls on both alike."""
    times = {baseline[0]: [], other[0]: []}
    for number in range(QUERIES):
        for label, brain, queries in (baseline, other):
            started = time.perf_counter()
            result = brain.search(queries[number])
            times[label].append(1000 * (time.perf_counter() - started))
            assert result.mode == "hybrid" and result.hits and not result.notice, result
    first, second = (median(measured[5:]) for measured in times.values())
    print(f"{name}: p50 {first:.1f} ms {baseline[0]}, {second:.1f} ms {other[0]}: {second / first:.2f} times")


def edits(folder):
    prose = Prose()
    fresh, fresh_paths = generated(Path(folder, "fresh"), prose, 10_000)
    edited, paths = generated(Path(folder, "edited"), prose, 10_000)
    with cheap_vectors():
        for path in prose.random.choices(paths, k=1000):
            with path.open("a", encoding="utf-8") as note:
                note.write(f"{prose.text(8)}.\n")
            edited.search(prose.text(4))
    compare(
        "Edits",
        ("with none", fresh, prose.queries(fresh_paths)),
        ("after 1,000", edited, prose.queries(paths)),
    )


def run(*arguments):
    """The installed command's wall time, its CPU time, and its peak memory in MB."""
    started = time.perf_counter()
    # A child of this large process would be charged with its memory, so a small one starts the command.
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    )
    measure += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
    cpu, peak = subprocess.check_output(
        [sys.executable, "-c", measure, NIGHTCLERK, *map(str, arguments)]
    ).split()
    return time.perf_counter() - started, float(cpu), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def indexing(folder):
    """The whole `index` command, imports and all, against the model alone on the same texts."""
    vault = Path(folder, "first")
    if DATA.exists():
        real_vault("foam-docs", vault)
    Prose().fill(vault, 2500)
    model = Transformer(load_settings({}).search.embedder, 256)
    os.environ["NIGHTCLERK_STATE"] = str(Path(folder, "for-the-texts"))
    index = open_index(Vault.open(str(vault), adopt=True))
    texts = [section.embedded for section in index.sections(index.files())]
    os.environ["NIGHTCLERK_STATE"] = str(Path(folder, "for-the-command"))

    def bare(part):
        started = time.perf_counter()
        on_all_cores(lambda text: model.run(text).mean(axis=0), part)
        return time.perf_counter() - started

    before = bare(texts[::2])
    seconds, _, megabytes = run("index", "--vault", vault)
    alone = before + bare(texts[1::2])
    print(
        f"First indexing of {len(texts):,} sections: {len(texts) / seconds:.1f} a second, the bare embedder ",
        end="",
    )
    print(f"{len(texts) / alone:.1f}: {alone / seconds:.0%} of its rate, in {megabytes:.0f} MB")


def main():
    parts = {part.__name__: part for part in (edits, indexing)}
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        for name in sys.argv[1:] or parts:
            parts[name](folder)


if __name__ == "__main__":
    main()
