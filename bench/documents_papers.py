"""Figures, authors and years in the labelled papers, and the time until all their text is searchable.

python -m bench.documents_papers [--no-baseline]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter

import pymupdf

from bench.documents_common import labelled_papers, new_vault, note_text
from nightclerk.brain.documents.pdf.geometry import Box
from nightclerk.brain.documents.sources import head_of
from nightclerk.interfaces import Brain

# OCR is off, which is the quickest that this loop can be.
PLAIN_LOOP = "import sys, pymupdf4llm\nfor path in sys.argv[1:]: pymupdf4llm.to_markdown(path, use_ocr=False)"


def overlap(first, second):
    first, second = Box(*first), Box(*second)
    shared = first.clipped(second).area
    return shared / (first.area + second.area - shared)


def last_rare_words(papers):
    """For each paper, a word near its end that no other paper has."""
    texts = {path: " ".join(page.get_text() for page in pymupdf.open(path)) for path in papers}
    words = {path: re.findall(r"(?<= )[a-z]{8,}(?= )", text) for path, text in texts.items()}
    stems = Counter(stem for text in texts.values() for stem in set(re.findall(r"\b[a-z]{6}", text.lower())))
    return {
        path.name: next(word for word in reversed(found) if stems[word[:6]] == 1)
        for path, found in words.items()
    }


def wait_until_searchable(command, probes, ingesting):
    brain = Brain(command.vault)
    while probes:
        ended = ingesting.poll() is not None
        probes = {
            name: word
            for name, word in probes.items()
            if not any(
                f"source: {name}" in brain.read(hit.path).text[:2000]
                for hit in brain.search(word, limit=5).hits
            )
        }
        assert not (ended and probes), f"never found: {probes}"
        time.sleep(0.5)


def score(papers, documents):
    labels = hits = emitted = boxed = box_hits = 0
    for (path, wanted), document in zip(papers.items(), documents, strict=True):
        found = {(figure["page"], figure["label"]): figure for figure in document["figures"]}
        emitted += len(document["figures"])
        for label in wanted:
            figure = found.pop((label["page"], label["label"]), None)
            labels, hits = labels + 1, hits + bool(figure)
            close = bool(figure and label.get("bbox")) and overlap(figure["bbox"], label["bbox"]) >= 0.8
            boxed, box_hits = boxed + bool(label.get("bbox")), box_hits + close
            if not figure or (label.get("bbox") and not close):
                print(f"  {'wrong box' if figure else 'missed'}: {path.name}, {label['label']}")
        for page, name in found:
            print(f"  not labelled: {path.name}, page {page}, {name or 'a picture with no number'}")
    pictures = sum(len(document["pictures"]) for document in documents)
    print(
        f"figures: recall {hits}/{labels} = {hits / labels:.3f}, precision {hits}/{emitted} = {hits / emitted:.3f}"
    )
    print(
        f"precision if the {pictures} unnumbered `pictures` count as wrong: {hits / (emitted + pictures):.3f}"
    )
    print(f"boxes at IoU 0.8: recall {box_hits}/{boxed} = {box_hits / boxed:.3f}")


def score_citations(command, papers, documents):
    """The proceedings name each file by its first author and its year, as in `jaggi13.pdf` and `liud14.pdf`."""
    brain, right = Brain(command.vault), Counter()
    for path, document in zip(papers, documents, strict=True):
        if not (named := re.fullmatch(r"([a-z]+)(\d\d)", path.stem)):
            continue
        head = head_of(document["note"], note_text(command, document))
        surname, year = "".join(head.values("authors")[:1]).rpartition(" ")[2], f"20{named[2]}"
        hits = brain.search(f"{surname} {year}").hits
        right.update(
            {
                "papers": 1,
                "first author right": surname.lower() in (named[1], named[1][:-1]),
                "year right": head.value("year") == year,
                "found first by author and year": bool(hits) and hits[0].path == document["note"],
            }
        )
    print(", ".join(f"{name} {count:d}" for name, count in right.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-baseline", action="store_true")
    options, papers = parser.parse_args(), labelled_papers()
    probes = last_rare_words(papers)
    with new_vault() as (command, scratch), (scratch / "result.json").open("w+b") as result:
        began = time.monotonic()
        with command.start("ingest", "--json", *papers, stdout=result) as ingesting:
            os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = (
                "none"  # for our own searches; the command has its defaults
            )
            wait_until_searchable(command, probes, ingesting)
            searchable = time.monotonic() - began
        complete = time.monotonic() - began
        result.seek(0)
        score(papers, documents := json.load(result)["documents"])
        del os.environ["NIGHTCLERK_SEARCH__EMBEDDER"]
        score_citations(command, papers, documents)
        print(
            f"searchable by keyword after {searchable:.1f} s; complete, with OCR and vectors, after {complete:.1f} s",
            flush=True,
        )
        if not options.no_baseline:
            began = time.monotonic()
            subprocess.run([sys.executable, "-c", PLAIN_LOOP, *papers], check=True, capture_output=True)
            plain = time.monotonic() - began
            print(
                f"a plain pymupdf4llm loop: {plain:.1f} s; ratios {searchable / plain:.2f} and {complete / plain:.2f}"
            )


if __name__ == "__main__":
    main()
