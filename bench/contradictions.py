"""The offline contradiction rule on labelled pairs, and on a list of facts of which some were changed."""

import json
import re
import sys
from itertools import takewhile
from pathlib import Path

from nightclerk.brain.text.claims import clash, find_clashes

UPDATES = Path(__file__).resolve().parents[2] / "shared" / "data" / "updates"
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


def one_is_negated(claim, evidence):
    return len({bool(re.search(r"\b(not|never|no)\b|n't", text)) for text in (claim, evidence)}) == 2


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


def main():
    if not UPDATES.exists():
        sys.exit("Skipped: ../shared/data/updates is not beside this checkout.")
    pairs = labelled_pairs()
    rules = {
        "as a pair": clash,
        "as two unrelated notes": lambda *pair: find_clashes(pair),
        "baseline, one side is negated": one_is_negated,
    }
    for name, rule in rules.items():
        precision, recall = precision_and_recall(pairs, rule)
        print(f"{len(pairs)} FEVER pairs, {name}: precision {precision:.3f}, recall {recall:.3f}")
    facts, changed = changed_facts()
    found = {(earlier, later) for earlier, later, _ in find_clashes(facts)}
    print(
        f"{len(facts)} facts, {len(changed)} changed: found {len(found & changed) / len(changed):.3f}, "
        f"with {len(found - changed)} other pairs"
    )


if __name__ == "__main__":
    main()
