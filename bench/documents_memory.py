"""Peak memory while ingesting a long PDF, against a short one of the same kind.

python -m bench.documents_memory [PAGES ...]
"""

import argparse
import random
import subprocess
import time
from contextlib import suppress

import psutil
import pymupdf

from bench.documents_common import new_vault

WORDS = "flour water salt yeast oven crust crumb loaf rest knead rise bake weigh cool slice morning warm dry".split()  # noqa: SIM905


def make_book(path, pages):
    """About 2,000 characters a page, none repeated, and a figure on every twentieth."""
    chance = random.Random(0)
    with pymupdf.open() as book:
        for number in range(1, pages + 1):
            page = book.new_page()
            for top in (80, 200, 320):
                text = " ".join(chance.choices(WORDS, k=120))
                page.insert_textbox((72, top, 520, top + 110), f"Batch {number}: {text}.", fontsize=10)
            if number % 20 == 0:
                page.draw_rect((150, 460, 450, 640))
                page.draw_polyline([(150 + 30 * step, chance.uniform(470, 630)) for step in range(11)])
                page.insert_text(
                    (200, 660), f"Figure {number // 20}. The weight of batch {number}.", fontsize=10
                )
        book.save(path, deflate=True)


def peaks(pages):
    """In bytes: the command with its worker, its largest reader process, and all of them with Temporal."""
    with new_vault() as (command, scratch):
        make_book(scratch / "book.pdf", pages)
        worker = reader = total = 0
        with command.start("ingest", "--json", scratch / "book.pdf", stdout=subprocess.DEVNULL) as ingesting:
            while ingesting.poll() is None:
                with suppress(psutil.Error):
                    main = psutil.Process(ingesting.pid)
                    own = main.memory_info().rss
                    children = {child: child.memory_info().rss for child in main.children(recursive=True)}
                    readers = [
                        size for child, size in children.items() if "readers" in " ".join(child.cmdline())
                    ]
                    worker, reader = max(worker, own), max([reader, *readers])
                    total = max(total, own + sum(children.values()))
                time.sleep(0.1)
        assert ingesting.returncode == 0
    return worker, reader, total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[100, 1000])
    first = None
    for pages in parser.parse_args().pages:
        found = peaks(pages)
        first = first or found
        parts = zip(("worker", "largest reader", "all processes"), found, first, strict=True)
        print(
            f"{pages} pages: "
            + ", ".join(f"{name} {size / 1e6:.0f} MB ({size / base:.2f}x)" for name, size, base in parts),
            flush=True,
        )


if __name__ == "__main__":
    main()
