"""Search in a large vault beside a small one: cold, warm, for the prompt hook, and the vector index's recall.

python -m bench.search_scale [SECTIONS ...]

Real sections would take hours to embed, so generated rows and vectors are written straight into the index.
Each file is an empty stand-in for 30 sections. Queries go through the real embedder and the whole product.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.search_speed import Prose
from nightclerk.brain.index import stored_rows, sync
from nightclerk.brain.index.columns import note_number
from nightclerk.brain.index.note_metadata import NoteCard
from nightclerk.brain.index.passages import read_file
from nightclerk.brain.index.rows import ONCE, SCHEMA, to_table
from nightclerk.brain.index.vectors import matrix_of, vector_rows
from nightclerk.brain.search import open_index
from nightclerk.brain.text.terms import content_words
from nightclerk.interfaces import Brain
from tests.support.command import NIGHTCLERK
from tests.support.servers import isolate

PER_FILE, WORDS, AT_ONCE, QUERIES = 30, 50, 30_000, 25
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


def rows_for(vault, entries, vocabulary):
    count, note = PER_FILE * len(entries), "".join(f"## {n}\nText.\n" for n in range(PER_FILE)).encode()
    model = to_table([read_file(vault.layout, vault.zone, entries[0], note)])
    card, rows = NoteCard.from_json(model["card"][0].as_py()), model.take(np.arange(count) % PER_FILE)
    ranks = np.exp(RANDOM.uniform(np.log(30), np.log(len(vocabulary)), count * WORDS)).astype(int)  # Zipf
    words = pa.ListArray.from_arrays(np.arange(count + 1) * WORDS, pa.array(vocabulary).take(ranks))
    facets = [term for term in model["terms"][1].as_py() if term.startswith("\x01")]
    text, keys = pc.binary_join(words, " "), RANDOM.integers(-(2**63), 2**63 - 1, count)
    terms = pc.split_pattern(pc.binary_join_element_wise(text, " ".join(facets), " "), " ")

    def on_first(values):
        return [None if at else value for value in values for at in range(PER_FILE)]

    columns = {
        **dict.fromkeys(("text", "keywords"), text),
        **dict.fromkeys(("key", "place"), keys),
        "terms": terms,
        "counts": pa.ListArray.from_arrays(terms.offsets, np.full(len(terms.values), ONCE)),
        "length": np.full(count, WORDS),
        "path": [entry.path for entry in entries for _ in range(PER_FILE)],
        "note": np.repeat([note_number(entry.path) for entry in entries], PER_FILE),
        "version": on_first(entry.version for entry in entries),
        "card": on_first(
            card._replace(path=entry.path, version=entry.version).to_json() for entry in entries
        ),
    }
    return pa.table({name: columns.get(name, rows[name]) for name in SCHEMA.names}).cast(SCHEMA)


def generated(folder, sections, vocabulary):
    brain, started = Brain(folder), time.process_time()
    brain.init()
    brain.index()
    vault = brain._readable_vault
    index, paths = open_index(vault), [f"Notes/f{n % 50}/n{n}.md" for n in range(sections // PER_FILE)]
    for path in paths:
        Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, path).touch()
    stored = index._backlog.stored(index.embedder)
    stored.now()
    for at in range(0, len(paths), AT_ONCE // PER_FILE):
        rows = rows_for(
            vault, [vault.store.stat(path) for path in paths[at : at + AT_ONCE // PER_FILE]], vocabulary
        )
        index._sync.table.write(rows)
        stored.table.write(vector_rows(rows["key"].to_pylist(), vectors(len(rows)), rows))
    index._sync.start_again()
    if sections > sync.HELD_ROWS:
        index._sync.table.optimise(stored_rows.INDEXES)
        stored.optimise()
    assert brain.index().without_vectors == 0
    size = sum(file.stat().st_size for file in Path(vault.state).rglob("*") if file.is_file())
    print(
        f"{sections:,} sections: built in {time.process_time() - started:.0f} CPU-s, {size / 1e6:,.0f} MB on disk"
    )
    return brain


def cold(brain, query):
    """CPU seconds and peak MB. A child of this large process would be charged with its memory."""
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    )
    measure += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1e3)"
    command = [NIGHTCLERK, "search", query, "--vault", brain._vault.location]
    return np.array(
        subprocess.check_output([sys.executable, "-c", measure, *map(str, command)]).split(), float
    )


def warm(ask, queries):
    times = []
    for query in queries:
        started = time.process_time()
        ask(query)
        times.append(1000 * (time.process_time() - started))
    return median(times[3:])


def vector_recall(brain):
    index, queries = open_index(brain._readable_vault), vectors(QUERIES)
    stored, keys, cosines = index._backlog.stored(index.embedder), [], []
    for batch in stored.now().lance.search().select(["key", "vector"]).limit(None).to_batches(AT_ONCE):
        keys.append(batch["key"].to_numpy())
        cosines.append(queries @ matrix_of(pa.table(batch)).T)
    exact = np.concatenate(keys)[np.argsort(-np.hstack(cosines), axis=1)[:, :10]].tolist()
    return mean(
        len(stored.nearest(q, "", 120).keys() & best) / 10 for q, best in zip(queries, exact, strict=True)
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        prose = Prose()
        vocabulary, queries = content_words(" ".join(prose.words)), [prose.text(8) for _ in range(QUERIES)]
        small = cold(generated(Path(folder, "small"), 3000, vocabulary), queries[0])
        print(f"  cold: {small[0]:.1f} CPU-s, {small[1]:.0f} MB")
        for sections in (10_000, *map(int, sys.argv[1:] or [40_000, 300_000])):
            brain = generated(Path(folder, str(sections)), sections, vocabulary)
            assert brain.search(queries[0]).mode == "hybrid"
            print(
                f"  warm search {warm(brain.search, queries):.0f} CPU-ms, recall {warm(brain.recall, queries):.0f}"
            )
            if sections > sync.HELD_ROWS:
                seconds, megabytes = (figures := cold(brain, queries[0]))
                print(
                    f"  cold: {seconds:.1f} CPU-s, {megabytes:.0f} MB; times 3,000's: {(figures / small).round(2)}"
                )
                print(f"  vector recall@10 {vector_recall(brain):.3f}")
                for query in queries[:20]:
                    brain.capture(query)
                    brain.search(query)
                print(
                    f"  warm search after 20 captures, not optimised: {warm(brain.search, queries):.0f} CPU-ms"
                )


if __name__ == "__main__":
    main()
