"""Score a planner on model-labelled working months.

    python -m bench.routing_month                    the offline planner, every night
    python -m bench.routing_month --planner claude   or command, with the settings in the environment
    python -m bench.routing_month --plans FOLDER     answers to `route --brief`, every third night

With --plans, a night that has no answer yet gets its brief written beside the others, and the run stops there.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.interfaces import Brain
from tests.support.servers import Temporal, isolate

MONTH = Path(__file__).with_name("month")


class Said(NamedTuple):
    id: str
    day: int
    fields: dict
    labels: list[tuple[str, str, str]]


def read_month(path=MONTH / "captures.txt"):
    month = []
    for line in (line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")):
        who, labels, text = line.split(" | ", 2)
        (day, agent, project), name = who.split(), f"c{len(month) + 1}"
        hour = 8 + sum(said.day == int(day) for said in month)
        fields = {"text": text, "key": name, "agent": agent, "project": project, "run": f"{agent}-{day}"}
        parts = [
            (kind, *rest.partition("=")[::2])
            for kind, _, rest in (each.partition(" ") for each in labels.split("; "))
        ]
        month.append(Said(name, int(day), fields | {"at": f"2025-03-{int(day):02}T{hour:02}:00"}, parts))
    return month


def live_lines(folder):
    """What an agent would take to be true, or open."""
    pages = [*folder.glob("Notes/**/*.md"), *folder.glob("Memories/**/*.md"), *folder.glob("State/**/*.md")]
    lines = (
        line
        for page in [*pages, *folder.glob("Agents/*/Board.md")]
        for line in lines_of(page.stem, page.read_text("utf-8"))
    )
    return [line for line in lines if not line.fact.replaced_by and "stale" not in line.fact.marks]


def score(month, folder, outcomes):
    """For each measure, the keys that passed and those that did not."""
    lines, facts, tasks, ended = live_lines(folder), {}, {}, set()
    for said in month:
        for kind, key, value in said.labels:
            if kind == "fact":
                facts.setdefault(key, []).append((said.id, value))
            elif kind == "task":
                tasks[key] = (said.id, value)
            elif kind == "end":
                ended.add(key)

    def stating(name, value):
        return [line for line in lines if name in line.cited and value.lower() in line.fact.words.lower()]

    def is_current(history):
        now = history[-1][1]
        new = [line for name, value in history if value == now for line in stating(name, value)]
        old = [line for name, value in history if value != now for line in stating(name, value)]
        return any(line.fact.done is None for line in new) and all(line in new for line in old)

    return {
        "Facts current": {key: is_current(history) for key, history in facts.items()},
        "  of those that changed": {
            key: is_current(history)
            for key, history in facts.items()
            if len({value for _, value in history}) > 1
        },
        "Finished tasks closed": {key: not stating(*tasks[key]) for key in tasks if key in ended},
        "Open tasks on the worklist": {
            key: any(line.fact.done is False for line in stating(*tasks[key]))
            for key in tasks
            if key not in ended
        },
        "Chatter left in the stream": {
            said.id: outcomes.get(said.id) == "stream" for said in month if said.labels[0][0] == "chatter"
        },
    }


def over_cap(folder):
    pages = (
        (page, page.read_text("utf-8")) for page in folder.rglob("*.md") if ".nightclerk" not in page.parts
    )
    capped = ((page, text, parse_text(page.name, text).value("cap_tokens")) for page, text in pages)
    return [page.name for page, text, cap in capped if cap and estimate_tokens(text) > int(cap)]


def answered(brain, plans, day):
    """Apply the night's answer, and its repair if something was refused."""
    results = []
    for name in (f"night-{day:02}.json", f"night-{day:02}-repair.json"):
        if not (plans / name).exists():
            refused = "".join(
                f"\nRefused {item.id}: {item.reason}" for item in results if item.outcome == "waiting"
            )
            (plans / "brief.md").write_text(brain.route_brief().text + refused, "utf-8")
            sys.exit(f"Answer {plans / 'brief.md'} in {plans / name}, and run this again.")
        results += (routed := brain.route(plan=(plans / name).read_text("utf-8")).captures)
        if all(item.outcome != "waiting" for item in routed):
            break
    return results


def work_through(month, folder, options):
    """The scores, the pages that were ever over their cap, and the largest brief."""
    (brain := Brain(folder)).init()
    outcomes, overruns, brief_tokens = {}, set(), 0
    agents = {said.fields["agent"] for said in month}
    for day in range(1, month[-1].day + 1):
        for said in (said for said in month if said.day == day):
            brain.capture(**said.fields)
        if options.plans and day % 3:
            continue
        results = (
            answered(brain, options.plans, day)
            if options.plans
            else brain.route(planner=options.planner).captures
        )
        outcomes |= {result.id: result.outcome for result in results}
        overruns |= set(over_cap(folder))
        brief_tokens = max(
            brief_tokens, *(Brain(folder, agent=name).context(budget=2000).tokens for name in agents)
        )
    return score(month, folder, outcomes), overruns, brief_tokens


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--planner", default="offline")
    parser.add_argument("--plans", type=Path)
    parser.add_argument("--month", type=Path, nargs="+", help="By default the held-out months.")
    parser.add_argument("--keep", type=Path, help="Make the vaults here, to read them afterwards.")
    options = parser.parse_args()
    paths = options.month or (
        [MONTH / "captures.txt"] if options.plans else sorted(MONTH.glob("held-out/*.txt"))
    )
    passed, overruns, briefs = defaultdict(list), set(), []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.planner == "offline":  # Another needs your settings and your key.
            isolate(scratch / "home")
        stack.callback((server := Temporal(scratch)).stop)
        os.environ.update(TEMPORAL_ADDRESS=server.address, NIGHTCLERK_STATE=str(scratch / "state"))
        for path in paths:
            month, folder = read_month(path), (options.keep or scratch) / path.stem
            scores, over, brief = work_through(month, folder, options)
            overruns, briefs = overruns | over, [*briefs, brief]
            for name, results in scores.items():
                passed[name] += results.values()
            print(f"{path.name}: {len(list(folder.glob('Notes/**/*.md')))} notes from {len(month)} captures")
    for name, results in passed.items():
        print(f"{name:28}{sum(results):3} of {len(results):<3} {sum(results) / len(results):.0%}")
    print(f"{'Pages ever over their cap':28}{len(overruns):3} {' '.join(sorted(overruns))}")
    print(f"{'Largest brief, of 2,000':28}{max(briefs)} tokens")


if __name__ == "__main__":
    main()
