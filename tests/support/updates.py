"""Sentence pairs that people labelled, and a list of facts of which some were changed."""

import json
import re
from itertools import takewhile

from .data import DATA

UPDATES = DATA / "updates"
BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"'}


def as_written(text):
    """FEVER's sentences are tokenised, which notes are not."""
    for code, bracket in BRACKETS.items():
        text = text.replace(code, bracket)
    return re.sub(r" (?=[.,;:)]|'s)|(?<=\() ", "", text)


def labelled_pairs():
    with open(UPDATES / "fever-symmetric-dev.jsonl", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        (as_written(row["claim"]), as_written(row["evidence"]), row["label"] == "REFUTES") for row in rows
    ]


def precision_and_recall(pairs, rule):
    flagged = [refutes for claim, evidence, refutes in pairs if rule(claim, evidence)]
    return sum(flagged) / max(1, len(flagged)), sum(flagged) / sum(refutes for *_, refutes in pairs)


def changed_facts():
    """The facts, and the pairs (earlier, later) that differ only after their template's last fixed word."""
    facts = json.loads((UPDATES / "factconsolidation-sh-6k.json").read_text(encoding="utf-8"))["facts"]
    pairs = set()
    for later, fact in enumerate(facts):
        for earlier in range(later):
            shared = [
                word
                for word, _ in takewhile(
                    lambda pair: pair[0] == pair[1], zip(facts[earlier].split(), fact.split(), strict=False)
                )
            ]
            rest = fact.split()[len(shared) :]
            subject_first = not fact.startswith("The ") or {"is", "was"} & set(shared)
            ends_template = re.search(
                r"(?:(?:city|country|continent|sport|position|language|citizen|religion|field) of|"
                r"\w+ed (?:by|to)|famous for|^The .* is)(?: |$)",
                " ".join(shared),
            )
            if rest and subject_first and ends_template and not {"is", "was"} & set(rest):
                pairs.add((earlier, later))
    return facts, pairs
