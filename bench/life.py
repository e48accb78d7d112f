"""A person's captures without a model: due dates, withdrawals, closed tasks, replaced facts and twins."""

import argparse
import json
import os
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from unittest import mock

from bench import life_captures
from nightclerk.brain.markdown import link_key
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.data import DATA, real_vault
from tests.support.nights import run_night
from tests.support.servers import isolate


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().split("\n")]


def night_of(folder, *days):
    """A vault in which each list of texts was captured on a day of its own. With the captures' ids by text."""
    (brain := Brain(folder)).init(timezone="Europe/Berlin")
    ids = {}
    for number, texts in enumerate(days):
        at = datetime.fromisoformat(life_captures.SAID).replace(day=4 + number)
        ids |= {text: brain.capture(text, at=at).id for text in texts}
    run_night(brain._vault)
    return brain, ids


def ended(folder):
    """The captures whose lines were closed, replaced or retired."""
    lines = (line for path in Path(folder).rglob("*.md") for line in lines_of("", path.read_text("utf-8")))
    return {line.cited[0] for line in lines if line.cited and (line.fact.done or line.fact.replaced_by)}


def show(title, right, misses):
    print(f"{title:<50}{right} of {right + len(misses)}")
    print("".join(f"    {miss}\n" for miss in misses), end="")


def dates(scratch):
    dated, undated = rows(life_captures.DATED), [text for [text] in rows(life_captures.UNDATED)]
    brain, _ = night_of(scratch / "dates", [*(text for text, _ in dated), *undated])
    items = brain.agenda(400).items

    def due(text):
        return next((item.due for item in items if text.endswith(item.text.partition(" (")[0])), None)

    wrong = [f"{text}: {due(text)}" for text, wanted in dated if due(text) != f"2026-{wanted}"]
    show("Dated, with the right day and time", len(dated) - len(wrong), wrong)
    invented = [f"{text}: {due(text)}" for text in undated if due(text)]
    show("Undated, and given no date", len(undated) - len(invented), invented)
    print(
        f"Questions about open lines, all needless    {sum(q.kind == 'retiring' for q in brain.review().questions)}"
    )


def withdrawals(scratch, title, table):
    missed, pairs = [], rows(table)
    for number, part in enumerate((pairs[::2], pairs[1::2])):
        brain, ids = night_of(folder := scratch / f"withdrawn{number}", *zip(*part, strict=True))
        bodies, over = [question.body for question in brain.review().questions], ended(folder)
        for first, later in part:
            if ids[first] not in over and not any(ids[first] in b and ids[later] in b for b in bodies):
                missed.append(f"{first} / {later}")
    show(f"{title}, and retired or asked about", len(pairs) - len(missed), missed)


def remarks(scratch):
    said = [text for [text] in rows(life_captures.MERE_REMARKS)]
    lines = [first for first, _ in rows(life_captures.LOOSELY_WITHDRAWN)]
    brain, ids = night_of(scratch / "remarks", lines, said)
    bodies = "".join(question.body for question in brain.review().questions if question.kind == "retiring")
    asked = [text for text in said if ids[text] in bodies]
    show("Mere remarks, and not asked about", len(said) - len(asked), asked)


def marks(scratch):
    labels, firsts, laters = zip(*rows(life_captures.LATER), strict=True)
    _, ids = night_of(folder := scratch / "marks", firsts, laters)
    over = ended(folder)
    outcomes = [
        (label != "stays", ids[first] in over, first) for label, first in zip(labels, firsts, strict=True)
    ]
    right = sum(due and made for due, made, _ in outcomes)
    show("Closed or replaced, and rightly", right, [text for due, made, text in outcomes if made and not due])
    show(
        "To be closed or replaced, and was", right, [text for due, made, text in outcomes if due and not made]
    )


def twins(scratch):
    folder = real_vault("kepano-obsidian", scratch)
    theirs = set(folder.rglob("*.md"))
    said = (DATA / "personal" / "about-own-notes.jsonl").read_text("utf-8").splitlines()
    night_of(folder, [json.loads(line)["text"] for line in said])
    names = {link_key(path.stem) for path in theirs}
    made = set((folder / "Notes").rglob("*.md")) - theirs
    print(
        f"Twins from {len(said)} captures about own notes       {sum(link_key(p.stem) in names for p in made)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keywords", action="store_true", help="Without an embedder.")
    options = parser.parse_args()
    evening = datetime.fromisoformat(life_captures.SAID).replace(hour=23)
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch, "home"))
        os.chdir(scratch)
        if options.keywords:
            os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        with mock.patch.object(Vault, "now", lambda vault: evening.replace(tzinfo=vault.zone)):
            dates(Path(scratch))
        with mock.patch.object(Vault, "now", lambda vault: evening.replace(day=5, tzinfo=vault.zone)):
            withdrawals(Path(scratch, "plain"), "Withdrawn", life_captures.WITHDRAWN)
            withdrawals(Path(scratch, "loose"), "Loosely withdrawn", life_captures.LOOSELY_WITHDRAWN)
            remarks(Path(scratch))
            marks(Path(scratch))
        if not (DATA / "personal").exists():
            sys.exit("Skipped the twins: ../shared/data/personal is not beside this checkout.")
        twins(Path(scratch))


if __name__ == "__main__":
    main()
