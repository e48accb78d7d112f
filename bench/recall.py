"""What the prompt hook recalls from real conversations of four projects in one vault, and when it stays silent.

python -m bench.recall [quality] [small] [time] [--show FILE]
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from statistics import mean, median

from bench.recall_prompts import IDLE, UNRELATED, prompts
from nightclerk.brain.conversations.recall import recall
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.captures.exchange import parse_exchange
from nightclerk.brain.vault.scope import Scope
from nightclerk.interfaces import Brain
from tests.support.command import Command, running_up
from tests.support.conversations import PROJECTS, decision_conversations, play, real_conversations
from tests.support.data import DATA
from tests.support.nights import run_night
from tests.support.servers import isolate

LANGUAGES = {"minsky": "English", "translate": "Chinese", "ytdlpSpout": "Japanese", "boltons": "English"}
SHORT_BYTES = 30


def questions(project):
    """Each has a `question`, and the `regexes` that all match a text which answers it."""
    if project in PROJECTS:
        return json.loads((DATA / "conversations" / f"{project}.labels.json").read_text("utf-8"))["know"]
    lines = (DATA / "decisions" / "conversations.jsonl").read_text("utf-8").splitlines()
    return [{"question": case["prompt"], "regexes": case["regexes"]} for case in map(json.loads, lines)]


def answers(label, text):
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in label["regexes"])


def played(folder, most=None):
    """A vault with each project's first `most` conversations, after a night with no model."""
    (brain := Brain(Path(folder, "vault"))).init()
    for project in LANGUAGES:
        talks = real_conversations(project) if project in PROJECTS else decision_conversations()
        play(Path(folder, "vault"), talks[:most], project, folder)
    run_night(brain._vault)
    brain.index()
    return brain


class Trial:
    """Figures are kept apart for even and odd items, to show how much they vary."""

    def __init__(self, brain, shown):
        self.brain, self.shown = brain, shown
        self.captures = [
            entry.capture
            for page in stream.pages(brain._vault)
            for entry in stream.read_page(brain._vault, page)
        ]
        self.project_of = {capture.id: capture.project for capture in self.captures}
        self.figures, self.foreign, self.sizes = defaultdict(lambda: ([], [])), 0, []

    def recall(self, prompt, project, conversation=None):
        recalled = self.brain.recall(prompt, project=project, conversation=conversation)
        shutil.rmtree(
            Path(self.brain._vault.state, "recalled"), ignore_errors=True
        )  # Each is a first prompt.
        self.foreign += sum(self.project_of.get(passage.id) != project for passage in recalled.passages)
        self.sizes += [len(recalled.text)] if recalled.text else []
        print(f"\n===== {project}: {prompt[:300]}\n{recalled.text}", file=self.shown)
        return recalled.text

    def count(self, name, number, outcome):
        self.figures[name][number % 2].append(bool(outcome))

    def needed(self, project):
        kind = "Things to know" if project in PROJECTS else "Buried decisions"
        brief = self.brain.context(project=project).text.split("\n")
        for number, label in enumerate(questions(project)):
            text = self.recall(label["question"], project)
            whole, *blocks = (answers(label, part) for part in (text, *text.split("\n\n")))
            briefed = any(answers(label, line) for line in brief)
            self.count(f"{kind}: in the brief or the recall", number, whole or briefed)
            self.count(f"{kind}: got a recall", number, text)
            self.count(f"{kind}: in the recall", number, whole)
            self.count(f"{kind}: within one exchange of it", number, any(blocks))
            if project in PROJECTS:
                self.count(f"{kind}: in the recall, {project}", number, whole)

    def needless(self, project):
        languages = sorted({"English", LANGUAGES[project]})
        others = [label["question"] for other in LANGUAGES if other != project for label in questions(other)]
        sets = {
            "idle prompts": [(p, None) for language in languages for p in prompts(IDLE, language)],
            "unrelated prompts": [(p, None) for language in languages for p in prompts(UNRELATED, language)],
            "real short prompts": [
                (prompt, capture.conversation)
                for capture in sorted(self.captures, key=lambda capture: capture.occurred)
                for prompt in parse_exchange(capture.text).said_by("person")[:1]
                if capture.project == project and len(prompt.encode()) <= SHORT_BYTES
            ],
            "other projects' questions": [(question, None) for question in others],
        }
        for name, cases in sets.items():
            for number, (prompt, conversation) in enumerate(cases):
                text = self.recall(prompt, project, conversation)
                self.count(f"Got a recall: {name}", number, text)
                self.count("Got a recall: all that need none", number, text)

    def as_they_came(self):
        """Every real prompt in its conversation, with only the days before it to recall from."""
        sizes = defaultdict(list)
        for capture in sorted(self.captures, key=lambda capture: capture.occurred):
            if capture.project in PROJECTS:
                scope = Scope(project=capture.project, until=capture.occurred.date() - timedelta(days=1))
                for prompt in parse_exchange(capture.text).said_by("person")[:1]:
                    text = recall(self.brain._vault, prompt, scope, capture.conversation).text
                    self.count("Got a recall: every real prompt, in its turn", len(sizes), text)
                    sizes[capture.conversation].append(len(text))
        print(f"Characters recalled in a real conversation: mean {mean(map(sum, sizes.values())):.0f}")

    def report(self):
        for name, (even, odd) in sorted(self.figures.items()):
            parts = (f"{sum(part)}/{len(part)}" for part in (even + odd, even, odd))
            print("{:52} {:5.1%}  {:>7}  even {:>7}  odd {:>7}".format(name, mean(even + odd), *parts))
        print(f"Passages of another project: {self.foreign}")
        print(f"Characters in a recall: median {median(self.sizes):.0f}, most {max(self.sizes)}")


def quality(folder, shown):
    trial = Trial(played(folder), shown)
    for project in LANGUAGES:
        trial.needed(project)
        trial.needless(project)
    trial.as_they_came()
    trial.report()


def small(folder, shown):
    print("With only two conversations of each project:")
    trial = Trial(played(folder, 2), shown)
    for project in LANGUAGES:
        trial.needless(project)
    trial.report()


def hook_time(folder, shown):
    """The installed command, taking turns with an empty interpreter."""
    vault, program = played(folder)._vault.location, Path(sys.executable).with_name("nightclerk")
    asked = [label["question"] for label in questions("minsky")]

    def seconds(command, payload=None):
        started = time.perf_counter()
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, check=True)
        return time.perf_counter() - started, done.stdout

    def measure(name, some):
        hook = [program, "hook", "prompt", "--vault", vault]
        where = {"cwd": str(Path(folder, "minsky")), "transcript_path": str(Path(folder, "none.jsonl"))}
        runs = [
            (*seconds(hook, {**where, "session_id": f"{name}{n}", "prompt": prompt}), seconds(empty)[0])
            for n, prompt in enumerate(some)
        ]
        ours, replies, bare = zip(*runs, strict=True)
        print(
            f"`hook prompt` {name}: {1000 * median(ours):.0f} ms, {median(ours) / median(bare):.1f} times ",
            end="",
        )
        print(f"`python -c pass`; {sum(map(bool, replies))} of {len(some)} got a recall")

    empty = [sys.executable, "-c", "pass"]
    measure("without `up`", asked[:3])
    with running_up(Command(vault, folder)):
        measure("as `up` starts", asked[:1])
        measure("with `up`", asked)


def main():
    parts = {"quality": quality, "small": small, "time": hook_time}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--show", default="/dev/null", help="Write every prompt and its recall to this file.")
    options = parser.parse_args()
    if not (DATA / "conversations").exists():
        sys.exit("Skipped: ../shared/data/conversations is not beside this checkout.")
    with tempfile.TemporaryDirectory() as scratch, open(options.show, "w", encoding="utf-8") as shown:
        isolate(Path(scratch, "home"))
        for name in options.parts or parts:
            Path(scratch, name).mkdir()
            parts[name](Path(scratch, name), shown)


if __name__ == "__main__":
    main()
