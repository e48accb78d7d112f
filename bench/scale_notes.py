"""A capture, a brief and a night, in a vault of 10,000 notes and in one of 100,000. Search is by keyword."""

import argparse
import json
import os
import resource
import statistics
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

from tests.support.command import Command, running_up

from .documents_common import new_vault
from .load_common import cpu_seconds, family

NIGHTS = 3
COMMANDS = 15
_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
_FACTS = (
    "The {} {} service allows {n} requests a minute.",
    "We decided to move {} to {} because it halves the cost of build {n}.",
    "The {} job times out after {n} seconds when {} is cold.",
    "To restart {}, first drain {} and then wait {n} seconds.",
)


def word(random):
    """A few words are common, and most are rare."""
    number = int(30_000 ** random.random()) + 5000
    return "".join(_SYLLABLES[number // 70**place % 70] for place in range(3))


def fact(random):
    return random.choice(_FACTS).format(word(random), word(random), n=random.randrange(2, 900))


def notes(count):
    random = Random(0)
    for number in range(count):
        title = f"{word(random).title()} {word(random)} {number}"
        yield (
            f"Notes/Domain {number % 20}/{title}.md",
            f"# {title}\n\n{' '.join(fact(random) for _ in range(3))}\n",
        )


def cost(command, *arguments, **options):
    """CPU seconds of the command, and seconds on the clock."""
    cpu, clock = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    command(*arguments, **options)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, time.monotonic() - clock


def night(command, up, seed):
    """The CPU seconds are those of the command, `up`, its worker and Temporal together."""
    random = Random(seed)
    lines = (json.dumps({"text": fact(random), "agent": f"agent-{number % 5}"}) for number in range(200))
    command("capture", "--jsonl", "-", input="\n".join(lines))
    before = cpu_seconds(family(up.pid))
    cpu, clock = cost(command, "route")
    assert not os.listdir(f"{command.vault}/Inbox")
    return cpu + cpu_seconds(family(up.pid)) - before, clock


def compare(name, target, rounds):
    (small_cpu, small_clock), (large_cpu, large_clock) = (
        map(statistics.median, zip(*costs, strict=True)) for costs in zip(*rounds, strict=True)
    )
    print(
        f"{name}: CPU {small_cpu:.3f} s and {large_cpu:.3f} s, {large_cpu / small_cpu:.2f} times; "
        f"clock {small_clock:.3f} s and {large_clock:.3f} s, {large_clock / small_clock:.2f} times; target {target}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000, help="In the larger vault.")
    largest = parser.parse_args().notes
    with new_vault() as (small, scratch), ExitStack() as stack:
        os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        (large := Command(scratch / "large", scratch))("init", scratch / "large")
        ups = {}
        for command, count in ((small, largest // 10), (large, largest)):
            for name, text in notes(count):
                (path := Path(command.vault, name)).parent.mkdir(exist_ok=True)
                path.write_text(text)
            indexed = cost(command, "index")[0]
            ups[command], _ = stack.enter_context(running_up(command))
            first = night(command, ups[command], 0)[0]
            print(
                f"{count:,} notes: {indexed:.0f} CPU s to index, {first:.0f} for the first night", flush=True
            )
        compare(
            "Night of 200", 3, [[night(*pair, 1 + seed) for pair in ups.items()] for seed in range(NIGHTS)]
        )
        compare(
            "Capture", 1.5, [[cost(each, "capture", f"Fact {n}.") for each in ups] for n in range(COMMANDS)]
        )
        compare("Brief", 1.5, [[cost(each, "context") for each in ups] for _ in range(COMMANDS)])
        sizes = (sum(process.memory_info().rss for process in family(up.pid)) / 1e6 for up in ups.values())
        print("Memory of `up` with its children: {:,.0f} MB and {:,.0f} MB".format(*sizes))


if __name__ == "__main__":
    main()
