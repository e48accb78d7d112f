"""Sleep the real vaults' notes of over 1,000 tokens: what it saves, keeps, still finds, and gives back."""

import argparse
import random
import re
import sys
import tempfile
from pathlib import Path

from bench.sleep_facts import KEY_FACTS
from nightclerk.brain.markdown import parse_note, stem
from nightclerk.brain.pages.archive_names import live_path
from nightclerk.brain.sleep.passages import passages
from nightclerk.brain.text.sentences import sentences
from nightclerk.brain.text.tokens import clip, estimate_tokens
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.data import DATA, real_vault
from tests.support.servers import isolate

QUERIES_A_NOTE = 12


def facts_kept(name, text):
    lines = text.lower().splitlines()
    return sum(any(all(word in line for word in fact) for line in lines) for fact in KEY_FACTS.get(name, ()))


def cut_sentences(path, original, summary):
    found = [sentence for _, text in passages(parse_note(path, original)) for sentence in sentences(text)]
    plain = re.sub(r"\W+", " ", summary)
    cut = [
        sentence
        for sentence in found
        if len(sentence.split()) >= 6 and re.sub(r"\W+", " ", sentence) not in plain
    ]
    return random.Random(path).sample(cut, min(len(cut), QUERIES_A_NOTE))


def measure(folder, tier, totals):
    originals = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.md")}
    long = sorted(path for path, data in originals.items() if estimate_tokens(data.decode()) > 1000)
    brain = Brain(folder)
    brain.init()
    layout = Vault.open(str(folder)).layout
    brain.sleep(long, apply=True, tier=tier)
    brain.index()
    for path in long:
        original, summary = originals[path].decode(), (folder / path).read_text(encoding="utf-8")
        queries = cut_sentences(path, originals[path], summary)
        tops = [brain.search(query, limit=5).hits for query in queries]
        counts = {
            "notes": 1,
            "tokens before": estimate_tokens(original),
            "tokens after": estimate_tokens(summary),
            "facts": facts_kept(stem(path), original),
            "facts in the summary": facts_kept(stem(path), summary),
            "facts in the cut note": facts_kept(stem(path), clip(original, estimate_tokens(summary))),
            "cut sentences": len(queries),
            "found": sum(
                any(path in (hit.path, live_path(layout, hit.path)) for hit in hits) for hits in tops
            ),
        }
        for name, count in counts.items():
            totals[name] = totals.get(name, 0) + count
    brain.wake(long)
    totals["restored"] = totals.get("restored", 0) + sum(
        (folder / path).read_bytes() == originals[path] for path in long
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tier", default="large")
    tier = parser.parse_args().tier
    if not (DATA / "vaults").exists():
        sys.exit("Skipped: ../shared/data/vaults is not beside this checkout.")
    totals = {}
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        for name in ("foam-docs", "kepano-obsidian"):
            measure(real_vault(name, Path(home)), tier, totals)
    print(*(f"{name}: {count:,}" for name, count in totals.items()), sep="\n")
    print(f"tokens cut: {1 - totals['tokens after'] / totals['tokens before']:.1%}")
    print(f"cut sentences found in the first five hits: {totals['found'] / totals['cut sentences']:.1%}")


if __name__ == "__main__":
    main()
