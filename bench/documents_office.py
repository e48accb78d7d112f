"""Slides, sheets and books beside markitdown, and the cost of ten times the rows, slides or chapters.

python -m bench.documents_office [--peer PYTHON]

PYTHON is an interpreter that has `markitdown[pptx,xlsx]`. Each side converts in a process of its own, without
OCR or indexing. The words to keep are the different words in the text of the file's own XML.
"""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bench.documents_common import data
from tests.brain.documents.making import PROSE, saved
from tests.brain.documents.office import book, deck, packed, paragraph, word_file, workbook

OURS = """
from nightclerk.brain.documents import body, limits, pool_jobs
def convert(path):
    try:
        *_, (_, content, _) = pool_jobs.survey(path, path)
    except limits.Unreadable:
        return None
    return " ".join([content.title, *content.authors, body.render_body(content).text])
"""
THEIRS = """
from markitdown import MarkItDown
converter = MarkItDown()
def convert(path):
    return converter.convert(path).text_content
"""
MEASURE = """
import json, os, re, sys
def spent():
    return sum(os.times()[:4])  # with pandoc, which is a child
for _ in range(int(sys.argv[1])):
    began = spent()
    texts = [convert(path) for path in sys.argv[2:]]
    last = spent() - began
peak = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1000
print(json.dumps({"texts": texts, "last": last, "all": spent(), "peak": peak}))
"""
HOLDS_TEXT = (
    r"ppt/(slides|notesSlides|charts|comments)/[^/]+\.xml|xl/(sharedStrings|comments\d*)\.xml|.*\.xhtml"
)


def rows(count):
    return ([f"part {n}", n, n / 7, "shelf"] for n in range(count))


GROWING = {
    "xlsx": (5_000, lambda count: packed(workbook(rows(count)))),
    "csv": (20_000, lambda count: "".join(",".join(map(str, row)) + "\n" for row in rows(count))),
    "docx": (1_000, lambda count: word_file(paragraph(PROSE) * count)),
    "pptx": (100, lambda count: packed(deck(*((f"Day {n}", PROSE) for n in range(count))))),
    "epub": (50, lambda count: book(*((f"Day {n}", f"<p>{PROSE}</p>" * 40) for n in range(count)))),
    "html": (
        4_000,
        lambda count: "<table>" + "".join("<tr><td>" + "<td>".join(map(str, row)) for row in rows(count)),
    ),
}


def measured(python, converter, paths, rounds=1):
    command = [python, "-c", converter + MEASURE, str(rounds), *map(str, paths)]
    done = subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    )
    return json.loads(done.stdout)


def words(text):
    return set(re.findall(r"[^\W_]+", text.casefold()))


def words_in_file(path):
    with zipfile.ZipFile(path) as archive:
        xml = " ".join(
            archive.read(name).decode() for name in archive.namelist() if re.fullmatch(HOLDS_TEXT, name)
        )
    return words(html.unescape(re.sub(r"<[^>]*>", " ", xml)))


def compare(peer):
    paths = sorted(path for path in data("office").iterdir() if path.suffix in (".pptx", ".xlsx", ".epub"))
    wanted = list(map(words_in_file, paths))
    for name, python, converter in (("nightclerk", sys.executable, OURS), ("markitdown", peer, THEIRS)):
        run = measured(python, converter, paths, rounds=2)
        kept = [len(own & words(text)) for own, text in zip(wanted, run["texts"], strict=True)]
        print(
            f"{name}: {sum(kept)} of {sum(map(len, wanted))} words {kept}; "
            f"{run['last']:.2f} CPU-s when warm, {run['all'] - run['last']:.2f} from a cold start"
        )


def grow(folder):
    for kind, (count, make) in GROWING.items():
        small, large = (
            measured(sys.executable, OURS, [saved(folder, f"a.{kind}", make(n))]) for n in (count, 10 * count)
        )
        assert large["texts"][0]
        print(
            f"{kind}, {count:,} and {10 * count:,}: {small['last']:.2f} and {large['last']:.2f} CPU-s "
            f"({large['last'] / small['last']:.1f} times); {small['peak']:.0f} and {large['peak']:.0f} MB"
        )
    for kind in ("csv", "html"):
        run = measured(sys.executable, OURS, [path := saved(folder, f"a.{kind}", GROWING[kind][1](260_000))])
        outcome = "read" if run["texts"][0] else "refused"
        print(
            f"{kind}, {path.stat().st_size / 1e6:.0f} MB: {outcome} after {run['last']:.1f} CPU-s, {run['peak']:.0f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    if peer := parser.parse_args().peer:
        compare(peer)
    with tempfile.TemporaryDirectory() as folder:
        grow(Path(folder))


if __name__ == "__main__":
    main()
