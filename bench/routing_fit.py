"""Fit the offline planner's table of acts, and its two networks, to the model-labelled tuning months.

    uv run --group fit python -m bench.routing_fit

The table is a logistic regression. A word also counts through its embedding, so that one which no example holds
gets weights from those like it. The figures printed leave out each writer's months in turn; a
month's first letter names its writer.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from bench.routing_month import MONTH, read_month
from bench.significance_fit import word_vectors
from nightclerk.brain.routing.planners.offline import acts, closes_task, networks, replaces_fact
from nightclerk.brain.routing.planners.offline.planner import CANDIDATES
from nightclerk.brain.search import load_embedder
from nightclerk.schemas.settings import load_settings
from tests.support.servers import isolate

MEANING_SCALES = {"": 0.35, "%": 0.45, "^": 0.3}
"""For a word anywhere, at the start of a clause, and at the start of the text."""
LEAST_WEIGHT = 0.06
SEEDS = range(4)


def act_of(said):
    kinds = {label[0] for label in said.labels}
    return next((kind for kind in ("task", "end", "fact") if kind in kinds), "talk")


def fit_table(months):
    """Writes the table, and gives the acts of each month's texts as judged without their writer."""
    examples = [
        (name[0], said.fields["text"], act_of(said)) for name, month in months.items() for said in month
    ]
    singles = (line.split(" ", 1) for line in (MONTH / "singles.txt").read_text("utf-8").splitlines()[1:])
    examples += [("", text, act) for act, text in singles]
    writers, texts, labels = zip(*examples, strict=True)
    writers, labels = np.array(writers), np.array([acts.Acts._fields.index(label) for label in labels])
    found = [acts.evidence(text) for text in texts]
    uses = Counter(name for item in found for name in item)
    vectors = word_vectors([name for name in uses if name[0].isalpha()])
    columns = DictVectorizer()
    kept = [{name: share for name, share in item.items() if uses[name] > 1} for item in found]
    counts, nothing = columns.fit_transform(kept), np.zeros_like(vectors["the"])

    def meaning(item, sign):
        words = ((name.removeprefix(sign), share) for name, share in item.items() if name.startswith(sign))
        return sum((vectors[word] * share for word, share in words if word in vectors), nothing)

    meanings = [
        scale * np.array([meaning(item, sign) for item in found]) for sign, scale in MEANING_SCALES.items()
    ]
    features = sparse.hstack([counts, *map(sparse.csr_matrix, meanings)]).tocsr()

    def fitted(rows):
        return LogisticRegression(C=2, tol=1e-3, max_iter=300, fit_intercept=False).fit(
            features[rows], labels[rows]
        )

    chances = np.zeros((len(texts), 4))
    for out in (writers == writer for writer in sorted(set(writers) - {""})):
        chances[out] = fitted(~out).predict_proba(features[out])
    for number, name in enumerate(acts.Acts._fields):
        print(
            f"{name}: {np.mean(chances[(labels == number) & (writers != '')].argmax(axis=1) == number):.1%} told"
        )

    own, *through = np.split(
        fitted(slice(None)).coef_.T, [counts.shape[1] + len(nothing) * at for at in range(len(meanings))]
    )
    table = dict(zip(columns.feature_names_, own, strict=True))
    for (sign, scale), weights in zip(MEANING_SCALES.items(), through, strict=True):
        for word, vector in vectors.items():
            table[sign + word] = table.get(sign + word, 0) + scale * vector @ weights
    # Every plain word stays, since they also tell whether a text is English.
    lines = (
        f"{name} {' '.join(str(round(100 * weight)) for weight in weights)}\n"
        for name, weights in sorted(table.items())
        if name[0].isalpha() or abs(weights).max() >= LEAST_WEIGHT * (5 if name[0] in "%^" else 1)
    )
    Path(str(acts.TABLE)).write_text(
        "# Written by `python -m bench.routing_fit`.\n" + "".join(lines), "utf-8"
    )
    return {text: acts.Acts(*row) for text, row in zip(texts, chances.tolist(), strict=True) if sum(row)}


def nearest(said, others, likeness):
    alike = sorted(((likeness(other, said), other) for other in others), key=lambda pair: -pair[0])
    return [(other, similarity, alike[0][0]) for similarity, other in alike[:CANDIDATES]]


def replacements(month, likeness, _):
    """For each fact, the signs against the closest live ones, with whether it replaces them."""
    live = []
    for said in (said for said in month if act_of(said) in ("fact", "end")):
        values = {key: value for kind, key, value in said.labels if kind == "fact"}
        outdated = [
            old
            for old in live
            if any(kind == "fact" and values.get(key, was) != was for kind, key, was in old.labels)
        ]
        same_project = [old for old in live if old.fields["project"] == said.fields["project"]]
        pairs = [
            (replaces_fact.replacing_signs(old.fields["text"], said.fields["text"], *alike), old in outdated)
            for old, *alike in nearest(said, same_project, likeness)
        ]
        yield bool(outdated), pairs
        live = [old for old in live if old not in outdated] + [said] * bool(values)


def endings(month, likeness, judged):
    tasks = {}
    for said in month:
        ended = [tasks[key] for kind, key, _ in said.labels if kind == "end" and key in tasks]
        pairs = [
            (
                closes_task.ending_signs(task.fields["text"], said.fields["text"], *alike, judged.get),
                task in ended,
            )
            for task, *alike in nearest(said, tasks.values(), likeness)
        ]
        yield bool(ended), pairs
        tasks = {key: task for key, task in tasks.items() if task not in ended}
        tasks |= {key: said for kind, key, _ in said.labels if kind == "task"}


def network(signs, labels):
    """Several small ones side by side, which is steadier than any of them."""
    parts = [
        MLPClassifier((8,), solver="lbfgs", alpha=3, max_iter=400, random_state=seed).fit(signs, labels)
        for seed in SEEDS
    ]
    return [
        np.hstack([part.coefs_[0] for part in parts]),
        np.hstack([part.intercepts_[0] for part in parts]),
        np.hstack([part.coefs_[1][:, 0] for part in parts]) / len(parts),
        np.mean([part.intercepts_[1] for part in parts]),
    ]


def fit_network(question, cases):
    """`cases` are each a writer, whether there is something to find, and the pairs."""
    rows = [(writer, signs, label) for writer, _, pairs in cases for signs, label in pairs if signs]
    writers, labels = (np.array([row[at] for row in rows]) for at in (0, 2))
    signs, odds = np.array([list(row[1].values()) for row in rows], float), np.zeros(len(rows))
    for out in (writers == writer for writer in sorted(set(writers))):
        inner, inner_bias, outer, outer_bias = network(signs[~out], labels[~out])
        odds[out] = np.maximum(signs[out] @ inner + inner_bias, 0) @ outer + outer_bias
    for least in (0.3, 0.4, 0.5, 0.6, 0.7):
        chosen = labels[odds > np.log(least / (1 - least))]
        recall = chosen.sum() / sum(case[1] for case in cases)
        print(f"{question}, over {least}: precision {chosen.mean():.1%}, recall {recall:.1%}")
    weights = [np.round(part, 3).tolist() for part in network(signs, labels)]
    return json.dumps({"question": question, "signs": list(rows[0][1]), "weights": weights}) + "\n"


def main():
    months = {path.stem: read_month(path) for path in sorted((MONTH / "tuning").glob("*.txt"))}
    judged = fit_table(months)
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        embedder = load_embedder(load_settings({}))
        vectors = dict(zip(judged, embedder.embed(list(judged)), strict=True))

    def likeness(one, other):
        return float(embedder.similarity(vectors[one.fields["text"]] @ vectors[other.fields["text"]]))

    lines = [
        fit_network(
            question,
            [(name[0], *case) for name, month in months.items() for case in cases(month, likeness, judged)],
        )
        for question, cases in (("replaces", replacements), ("ends", endings))
    ]
    Path(str(networks.NETWORKS)).write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
