"""The offline contradiction rule on labelled pairs, and on a list of facts of which some were changed."""

import re
import sys

from nightclerk.brain.text.claims import clash, find_clashes
from tests.support.updates import UPDATES, changed_facts, labelled_pairs, precision_and_recall


def one_is_negated(claim, evidence):
    return len({bool(re.search(r"\b(not|never|no)\b|n't", text)) for text in (claim, evidence)}) == 2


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
