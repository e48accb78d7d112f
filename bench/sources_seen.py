"""The share of each paper's body that stands in the packets a model is given.

    python -m bench.sources_seen

The body is the source note up to its references, without markup. A run of five words counts as seen if one
packet holds it. The same is measured against the PDF's own text layer, which also counts what ingestion loses.
"""

import json
import re

import pymupdf

from bench.documents_common import data, ingest, new_vault, note_text
from nightclerk.brain.models.llm import as_one_text
from nightclerk.brain.routing.concepts import packet, parts
from nightclerk.brain.text.front_matter import split_front_matter
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault import Vault
from nightclerk.schemas.concepts import SourcePlan

PACKETS = {"a large model": 40_000, "a local one of 8,192": 4096}


def runs(text):
    """Within a paragraph, since a packet may end between two."""
    lines = (re.findall(r"[a-z]{2,}", line.lower()) for line in text.splitlines())
    return {tuple(words[at : at + 5]) for words in lines for at in range(len(words) - 4)}


def before_references(text):
    return re.split(r"(?im)^(?:#+ )?\W*references\W*$", text)[0]


def main():
    with new_vault() as (command, _):
        papers = sorted(data("papers").glob("*.pdf"))
        documents = dict(zip(papers, ingest(command, papers), strict=True))
        vault = Vault.open(str(command.vault))
        for name, size in PACKETS.items():
            shown, sizes = {}, []
            for part in parts.owed_parts(vault, packet.text_tokens(size)):
                prompt = as_one_text(SourcePlan, *packet.source_packet(vault, part, size))
                sizes.append(estimate_tokens(prompt))
                rows = (json.loads(line) for line in prompt.splitlines() if line.startswith('{"passage"'))
                shown.setdefault(part.path, set()).update(*(runs(row["text"]) for row in rows))
            of_note, of_pdf = [], []
            for paper, document in documents.items():
                note = re.sub(
                    r"<!--.*?-->|<small>.*?</small>|!\[\]\(.*?\)",
                    "",
                    split_front_matter(note_text(command, document))[1],
                )
                layer = "\n".join(page.get_text() for page in pymupdf.open(paper))
                for shares, text in ((of_note, note), (of_pdf, layer)):
                    body = runs(before_references(text))
                    shares.append(len(body & shown[document["note"]]) / len(body))
            print(
                f"For {name}: {len(sizes)} packets for {len(papers)} papers, the largest {max(sizes):,} tokens"
            )
            for label, shares in (("the note's body", of_note), ("the PDF's text layer", of_pdf)):
                print(f"  seen of {label}: mean {sum(shares) / len(shares):.1%}, least {min(shares):.1%}")


if __name__ == "__main__":
    main()
