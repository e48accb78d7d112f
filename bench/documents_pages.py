"""How close a source note's body is to the truth of the DP-Bench pages, beside pymupdf4llm.

python -m bench.documents_pages
"""

import re
from statistics import mean

from rapidfuzz import fuzz

from bench.documents_common import data, ingest, new_vault, note_text
from nightclerk.brain.pages.source_note import unescaped
from nightclerk.brain.text.front_matter import split_front_matter


def stripped(markdown):
    text = re.sub(r"<!--.*?-->|</?[a-zA-Z][^<>]*>|!\[[^\]]*\]\([^)]*\)", " ", markdown, flags=re.DOTALL)
    return " ".join(re.sub(r"[#*_`|~]|-{3,}", " ", unescaped(text)).split())


def main():
    pages = sorted(data("pages").glob("*.pdf"))
    truths = [stripped(page.with_suffix(".md").read_text(encoding="utf-8")) for page in pages]
    with new_vault() as (command, _):
        ours = [split_front_matter(note_text(command, document))[1] for document in ingest(command, pages)]
        import pymupdf4llm

        theirs = [pymupdf4llm.to_markdown(str(page), use_ocr=False) for page in pages]
    for name, texts in (("nightclerk", ours), ("pymupdf4llm, OCR off", theirs)):
        scores = [fuzz.ratio(stripped(text), truth) for text, truth in zip(texts, truths, strict=True)]
        worst = ", ".join(
            f"{page.stem[-3:]} {score:.0f}" for score, page in sorted(zip(scores, pages, strict=True))[:5]
        )
        print(f"{name}: {mean(scores):.1f} over {len(pages)} pages (worst: {worst})")


if __name__ == "__main__":
    main()
