"""Find a figure by the words inside it, after its pages have been rasterised at 200 dpi.

python -m bench.documents_scans [--figure-pages] [--papers N]

A query is up to three words, drawn with a fixed seed, that the paper's text layer has only inside the
figure's labelled box. `--figure-pages` leaves out the pages with no figure, which cannot change the ranking
of figures unless they yield false ones, and takes a quarter of the time.
"""

import argparse
import random
import re

import pymupdf

from bench.documents_common import ingest, labelled_papers, new_vault
from nightclerk.interfaces import Brain

DRAWS = 5


def words_only_inside(document, figure):
    inside, outside = set(), set()
    for page in document:
        for *box, text in (word[:5] for word in page.get_text("words", flags=0)):
            middle = (pymupdf.Rect(box).tl + pymupdf.Rect(box).br) / 2
            own = page.number + 1 == figure["page"] and middle in pymupdf.Rect(figure["bbox"])
            (inside if own else outside).update(re.findall(r"[a-z]{3,}", text.lower()))
    return sorted(inside - outside)


def rasterise(document, numbers, path):
    with pymupdf.open() as scan:
        for number in numbers:
            source = document[number - 1]
            page = scan.new_page(width=source.rect.width, height=source.rect.height)
            page.insert_image(page.rect, stream=source.get_pixmap(dpi=200).tobytes())
        scan.save(path, deflate=True)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure-pages", action="store_true")
    parser.add_argument("--papers", type=int, help="Only the first so many papers.")
    options, chance = parser.parse_args(), random.Random(0)
    papers = {
        path: figures for path, figures in labelled_papers().items() if any(f.get("bbox") for f in figures)
    }
    papers = dict(list(papers.items())[: options.papers])
    pages = {
        path: sorted({figure["page"] for figure in figures})
        if options.figure_pages
        else list(range(1, len(pymupdf.open(path)) + 1))
        for path, figures in papers.items()
    }
    with new_vault() as (command, scratch):
        documents = ingest(
            command, [rasterise(pymupdf.open(path), pages[path], scratch / path.name) for path in papers]
        )
        brain, rates = Brain(command.vault), {1: [], 3: []}
        for (path, figures), document in zip(papers.items(), documents, strict=True):
            for figure in figures:
                wanted = document["note"], pages[path].index(figure["page"]) + 1, figure["label"]
                words = words_only_inside(pymupdf.open(path), figure)
                for size, found in rates.items() if words else ():
                    queries = [" ".join(chance.sample(words, min(size, len(words)))) for _ in range(DRAWS)]
                    missed = [
                        query
                        for query in queries
                        if wanted
                        not in [
                            (h.path, h.page, h.label) for h in brain.search(query, figures=True, limit=3).hits
                        ]
                    ]
                    found.append(1 - len(missed) / DRAWS)
                    if missed:
                        print(f"  missed: {path.name}, {figure['label']}: {sorted(set(missed))}")
    print(f"{sum(map(len, pages.values()))} pages; {len(rates[1])} figures have words of their own")
    for size, found in rates.items():
        print(
            f"in the first three, by {'one word' if size == 1 else 'up to three words'}: {sum(found) / len(found):.3f}"
        )


if __name__ == "__main__":
    main()
