"""How well `Brain.search` ranks, with default settings, beside SQLite's BM25 over the same sections.

python -m bench.search_quality [locomo] [chat] [rerank] [notes] [silence] [facts] [awkward]
                               [languages] [personal] [ablation]
"""

import json
import re
import sqlite3
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from unittest.mock import patch

from bench.recall import LANGUAGES, played
from bench.recall import questions as questions_on
from bench.search_collections import (
    FOAM_QUESTIONS,
    changing_facts,
    conversations,
    long_chat,
    programming_notes,
)
from bench.search_questions import CAPTURED_IN, questions_about
from nightclerk.brain.search import open_index
from nightclerk.brain.search.ranking import Weights
from nightclerk.brain.text.stop_words import STOP_WORDS
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.conversations import PROJECTS
from tests.support.data import DATA, awkward_vault, real_vault
from tests.support.servers import isolate

BRAIN = "nightclerk.brain"
BUDGET = 2000
MEASURES = ("keywords", "meaning", "typicality", "note", "date", "phrase", "sentence")
TUNED_ON = ("conv-26", "conv-30", "conv-41")


def indexed(vault):
    brain = Brain(vault)
    brain.index()
    return brain


def ours(vault, **options):
    brain = indexed(vault)
    return lambda query: brain.search(query, budget=BUDGET, **options).hits


def bm25(vault):
    index = open_index(Vault.open(str(vault), adopt=True))
    sections = index.sections(index.files())
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table t using fts5(text, tokenize='porter unicode61')")
    database.executemany("insert into t(rowid, text) values (?, ?)", enumerate(s.embedded for s in sections))

    def search(query):
        words = " OR ".join(
            f'"{word}"' for word in re.findall(r"\w+", query.lower()) if word not in STOP_WORDS
        )
        hits, left = [], BUDGET
        for (row,) in database.execute("select rowid from t where t match ? order by rank limit 50", [words]):
            section = sections[row]
            whole = section.text.split("\n")
            left -= estimate_tokens(section.heading)
            kept = sum((left := left - estimate_tokens(line)) >= 0 for line in whole)
            if kept:
                lines = (section.lines[0], section.lines[0] + kept - 1)
                hits.append(SimpleNamespace(path=section.path, lines=lines, text=section.text))
        return hits

    return search


def report(name, collections, searcher):
    """Recall@5 and hit@1 count notes, and "in budget" evidence lines. The weights were tuned on one half."""
    halves = {"tuning": [], "held out": []}
    for vault, questions in collections:
        search = searcher(vault)
        for number, question in enumerate(questions):
            hits, gold = search(question.text), {path for path, _ in question.evidence}
            notes = list(dict.fromkeys(hit.path for hit in hits))
            shown = {(hit.path, line) for hit in hits for line in range(hit.lines[0], hit.lines[1] + 1)}
            recall, first = len(gold.intersection(notes[:5])) / len(gold), bool(gold.intersection(notes[:1]))
            lines = len(question.evidence & shown) / len(question.evidence)
            passage = any(
                path == hit.path and hit.lines[0] <= line <= hit.lines[1]
                for hit in hits[:1]
                for path, line in question.evidence
            )
            size = sum(estimate_tokens(hit.text) for hit in hits[:1])
            is_tuning = vault.name in TUNED_ON if vault.name.startswith("conv") else number % 2 == 0
            halves["tuning" if is_tuning else "held out"].append((recall, first, lines, passage, size))
    for half, scores in (("all", [row for rows in halves.values() for row in rows]), *halves.items()):
        recall, first, lines, passage, size = map(mean, zip(*scores, strict=True))
        print(
            f"{name}, {half}, {len(scores)} questions: recall@5 {recall:.3f}, hit@1 {first:.3f}, "
            f"in budget {lines:.3f}, first passage {passage:.3f} of {size:.0f} tokens"
        )


def locomo(folder):
    report("LoCoMo, BM25", conversations(folder), bm25)
    report("LoCoMo", conversations(folder), ours)


def chat(folder):
    """The share of evidence messages that stand whole in 1,500 tokens of hits."""
    spoken, written, questions = long_chat(folder)
    for name, vault in (("as exchanges", spoken), ("as plain notes", written)):
        brain, shares = indexed(vault), []
        for question, evidence in questions:
            shown = "\n".join(hit.text for hit in brain.search(question, budget=1500).hits)
            shares.append(mean(message in shown for message in evidence))
        print(f"A long chat {name}, {len(shares)} questions: in budget {mean(shares):.3f}")


def rerank(folder):
    report("LoCoMo, reranked", conversations(folder), lambda vault: ours(vault, rerank=True))


def notes(folder):
    report("Programming notes, BM25", [programming_notes(folder)], bm25)
    report("Programming notes", [programming_notes(folder)], ours)


def silence(folder):
    brain = indexed(real_vault("foam-docs", folder))
    foreign = [question.text for _, questions in conversations(folder) for question in questions]
    for name, queries in (("LoCoMo's", foreign), ("its own", FOAM_QUESTIONS)):
        silent = mean(not brain.search(query).hits for query in queries)
        print(f"Foam vault, {name} {len(queries)} questions: no hits for {silent:.1%}")


def facts(folder):
    statements, questions = changing_facts()
    brain = Brain(Path(folder, "facts"), agent="reader")
    brain.init()
    brain.capture_many({"text": text} for text in statements)

    def measure(when):
        brain.index()
        firsts = ((brain.search(item["question"]).hits[:1], item["answers"]) for item in questions)
        right = mean(
            any(a.lower() in hit.text.lower() for hit in first for a in answers) for first, answers in firsts
        )
        print(f"Changed facts, {when} routing: the first hit is the current fact for {right:.2f}")

    measure("before")
    brain.route()
    measure("after")


def awkward(folder):
    vault, expected = awkward_vault(folder)
    brain = indexed(vault)

    def found(case, limit):
        return case["path"] in [hit.path for hit in brain.search(case["query"], limit=limit).hits]

    finds, never = expected["finds"], expected["never_finds"]
    print(
        f"Awkward vault: {sum(found(case, 5) for case in finds)} of {len(finds)} in the first five, ", end=""
    )
    print(f"{sum(not found(case, 1000) for case in never)} of {len(never)} rightly absent")


def languages(folder):
    """Things to know from real conversations, found in 1,500 tokens of their project's hits."""
    brain = played(Path(folder, "conversations"))
    for project in PROJECTS:
        labels, found = questions_on(project), 0
        for label in labels:
            hits = brain.search(label["question"], budget=1500, project=project).hits
            shown = "\n".join(hit.text for hit in hits)
            found += all(re.search(pattern, shown, re.IGNORECASE) for pattern in label["regexes"])
        print(f"{LANGUAGES[project]} conversations: {found} of {len(labels)} things to know")


def personal(folder):
    """A person's captures among the notes of a real vault, asked for in other words. Even questions were tuned on."""
    ranks = defaultdict(list)
    for language in CAPTURED_IN:
        lines = (DATA / "personal" / f"captures-{language}.jsonl").read_text("utf-8").splitlines()
        texts, vault = [json.loads(line)["text"] for line in lines], Path(folder, language, "kepano-obsidian")
        if not vault.exists():
            (brain := Brain(real_vault(vault.name, vault.parent))).init()
            brain.capture_many({"text": text} for text in texts)
        brain = indexed(vault)
        for number, (asked_in, question, answers) in enumerate(questions_about(language)):
            right = [hit.text in [texts[at] for at in answers] for hit in brain.search(question).hits]
            kind = ("in their language" if asked_in == language else "in another", number % 2)
            ranks[kind].append((any(right[:1]), any(right[:3])))
    for (name, is_odd), found in sorted(ranks.items()):
        first, three = map(mean, zip(*found, strict=True))
        half = "held out" if is_odd else "tuning"
        print(f"Captures, {name}, {half}, {len(found)} questions: first {first:.3f}, in three {three:.3f}")


def ablation(folder):
    """The ranking without each of its measures in turn."""
    changes = {
        name: patch(f"{BRAIN}.search.query.Weights", partial(Weights, **{name: 0})) for name in MEASURES
    }
    for name, change in (changes | {"neighbours": patch(f"{BRAIN}.index.evidence.NEIGHBOURS", 0)}).items():
        with change:
            report(f"LoCoMo without {name}", conversations(folder), ours)
            report(f"Programming notes without {name}", [programming_notes(folder)], ours)


def main():
    parts = {
        part.__name__: part
        for part in (locomo, chat, rerank, notes, silence, facts, awkward, languages, personal, ablation)
    }
    if not DATA.exists():
        print("Skipped: ../shared/data is not beside this checkout.")
        return
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        for name in sys.argv[1:] or parts:
            parts[name](folder)


if __name__ == "__main__":
    main()
