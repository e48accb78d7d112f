"""How the deep lint's time grows from 1,000 to 10,000 notes, with duplicates and contradictions planted."""

import random
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

from nightclerk.interfaces import Brain
from tests.support.servers import isolate

SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = [one + two + "x" for one in SYLLABLES for two in SYLLABLES]
# A few words are common and most are rare, as in prose: that is what fills an index's buckets.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def body(number, count):
    chance = random.Random(number)
    shapes = ("The {} {} uses {} {} for the {}.", "Our {} {} was {} by {} {}.", "A {} {} never {} the {} {}.")
    lines = [
        chance.choice(shapes).format(*chance.choices(WORDS, cum_weights=WEIGHTS, k=5)) for _ in range(12)
    ]
    links = " ".join(f"[[Note {chance.randrange(count)}]]" for _ in range(3))
    return "\n\n".join(" ".join(lines[at : at + 3]) for at in range(0, 12, 3)) + f"\n\nSee {links}.\n"


def fill(folder, count):
    """In each hundred notes: one copy, one changed value and one broken link."""
    for number in range(count):
        hundred, place = divmod(number, 100)
        text = body(number - 1 if place == 1 else number, count)
        text += f"\nThe {WORDS[hundred]} gateway listens on port {8000 + place}.\n" if place in (2, 3) else ""
        text += f"\n[[Unwritten {number}]]\n" if place == 4 else ""
        head = f"---\nid: nc-{number}\ntype: knowledge\nowner: ops\nopen_when: always\ncreated: 2020-01-01\n---\n"
        (file := folder / f"Notes/Topic {number % 40}/Note {number}.md").parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(f"{head}# Note {number}\n\n{text}", encoding="utf-8")


def main():
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        seconds = {}
        for count in (100, 1000, 10_000):  # The first only loads the modules.
            (brain := Brain(folder := Path(home, str(count)))).init()
            fill(folder, count)
            start = time.process_time()
            report = brain.lint()
            seconds[count] = time.process_time() - start
            print(
                f"{count:,} notes: {seconds[count]:.1f} CPU s, {dict(Counter(item.rule for item in report.findings))}"
            )
    print(f"10,000 notes take {seconds[10_000] / seconds[1000]:.1f} times as long as 1,000")


if __name__ == "__main__":
    main()
