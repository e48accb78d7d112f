"""Where does a new fact belong? One person's filed notes, and 300 more to route offline."""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from nightclerk.brain.markdown import safe_name
from nightclerk.interfaces import Brain
from tests.support.data import DATA
from tests.support.servers import isolate


def items(name):
    with open(DATA / "updates" / name, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def filed_vault(folder):
    for item in items("til-filed.jsonl"):
        path = Path(folder, "Notes", item["folder"], f"{safe_name(item['title'])}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {item['title']}\n\n{item['text']}\n", encoding="utf-8")
    (brain := Brain(folder)).init()
    return brain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keywords", action="store_true", help="Without an embedder.")
    options = parser.parse_args()
    if not (DATA / "updates").exists():
        sys.exit("Skipped: ../shared/data/updates is not beside this checkout.")
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.chdir(scratch)
        if options.keywords:
            os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        brain, new = filed_vault(Path(scratch, "vault")), items("til-to-route-dev.jsonl")
        truth = {brain.capture(f"{item['title']}. {item['text']}").id: item["folder"] for item in new}
        results = brain.route().captures
    sure = [result for result in results if result.outcome == "filed"]
    largest = Counter(item["folder"] for item in items("til-filed.jsonl")).most_common(1)[0][0]

    def right(chosen):
        return sum(result.domain == truth[result.id] for result in chosen) / max(1, len(chosen))

    print(dict(Counter(result.outcome for result in results)))
    print(f"First choice right      {right(results):.1%}")
    print(f"Filed without doubt     {len(sure) / len(results):.1%}")
    print(f"Right among those       {right(sure):.1%}")
    print(f"Always the largest      {list(truth.values()).count(largest) / len(truth):.1%}")


if __name__ == "__main__":
    main()
