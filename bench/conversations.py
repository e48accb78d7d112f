"""Real conversations of three projects in one vault, through the stop hook and a night with no model."""

import argparse
import json
import os
import re
import tempfile
from pathlib import Path

import psutil

from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.text.fences import without_fenced
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from tests.support.conversations import PROJECTS, play, real_conversations
from tests.support.data import shared
from tests.support.nights import run_night
from tests.support.servers import isolate


def cpu_seconds(work):
    start = sum(psutil.Process().cpu_times()[:4])
    work()
    return sum(psutil.Process().cpu_times()[:4]) - start


def matches(label, text):
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in label["regexes"])


def report_rules(brain):
    """A line that matches only a borderline label counts neither way."""
    true = false = found = firm = 0
    for project in PROJECTS:
        labels = json.loads(shared("conversations", f"{project}.labels.json").read_bytes())["standing"]
        path = brain._vault.layout.state_page("Rules", project)
        lines = [
            line.fact.words
            for page in (path, "State/Rules.md", "State/Profile.md")
            for line in lines_of(page, brain._vault.text(page))
        ]
        said = "\n".join(turn["text"] for each in real_conversations(project) for turn in each["turns"])
        own = [line for line in lines if line[:20] in said]
        sure = [label for label in labels if not label.get("borderline")]
        true += sum(any(matches(label, line) for label in sure) for line in own)
        false += sum(not any(matches(label, line) for label in labels) for line in own)
        found += sum(any(matches(label, line) for line in own) for label in sure)
        firm += len(sure)
    print(f"Rules that are true                  {true} of {true + false}")
    print(f"Firm instructions found              {found} of {firm}")


def report_leaks(brain, owners):
    """A line is another project's if it cites one of its captures, or names one of its pages."""
    everywhere = brain._vault.text("State/Rules.md")
    leaks = 0
    for project in (*PROJECTS, "new"):
        foreign = [name for name, owner in owners.items() if owner != project]
        foreign += [f"/{other.lower()}/" for other in PROJECTS if other != project]
        lines = brain.context(project=project, agent="claude-code").text.split("\n")
        leaks += sum(line not in everywhere and any(name in line for name in foreign) for line in lines)
    print(f"Lines of another project in 4 briefs {leaks}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="FOLDER", help="Leave the vault there, to be read.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        folder = Path(options.keep or scratch, "vault").resolve()
        os.chdir(scratch)
        (brain := Brain(folder)).init()
        for project in PROJECTS:
            play(folder, real_conversations(project), project, scratch)
        vault = Vault.open(str(folder))
        captures = [item.capture for item in inbox.waiting(vault)]
        plain = Path(scratch, "plain")
        plain.mkdir()
        for capture in captures:
            with open(plain / f"{capture.conversation}.md", "a", encoding="utf-8") as note:
                note.write(f"{capture.text}\n\n")
        (warm := Path(scratch, "warm")).mkdir()
        (warm / "Note.md").write_text("The libraries and the embedder load before either side is timed.")
        Brain(warm).index()
        indexing = cpu_seconds(Brain(plain).index)
        night = cpu_seconds(lambda: (run_night(vault), brain.index()))
        texts = [
            without_fenced(path.read_text("utf-8"))
            for path in folder.rglob("*.md")
            if "Stream" not in path.parts
        ]
        print(
            f"Conversations, exchanges             {len({item.conversation for item in captures})}, {len(captures)}"
        )
        print(f"Conversation pages                   {len(list(folder.glob('Conversations/*/*.md')))}")
        print(f"Notes made                           {len(list(folder.glob('Notes/**/*.md')))}")
        print(
            f"Tasks listed                         {sum(len(re.findall(r'(?m)^- .[ x]. ', text)) for text in texts)}"
        )
        print(f"Marks of replacement                 {sum(text.count('replaced by [[') for text in texts)}")
        report_rules(brain)
        report_leaks(brain, {capture.id: capture.project for capture in captures})
        print(
            f"Night to indexing plain notes, CPU   {night / indexing:.2f} ({night:.1f} s, {indexing:.1f} s)"
        )


if __name__ == "__main__":
    main()
