"""Fit the significance filter's table of weights to the model-labelled tuning sets.

    python -m bench.significance_fit

It is a logistic regression over each sentence's traits and words. A word also counts through its embedding, so
that one which no example holds gets a weight from those like it. All of that folds into two numbers a word.
"""

import tempfile
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from bench.significance import conversations
from nightclerk.brain.conversations.prose import passages
from nightclerk.brain.conversations.significance import WEIGHTS, evidence, settled
from nightclerk.brain.conversations.wording import Sentence
from nightclerk.brain.models.model_files import model_files
from nightclerk.brain.search import open_index
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.servers import isolate

COMMONEST_WORDS = range(1996, 16_000)  # Token ids; the embedder's vocabulary is in order of frequency.
PENALTY, WORD_SCALE, MEANING_SCALE, SPEAKER_SCALE = 2.0, 1.5, 3.0, 0.7
FOLDS = 8


def examples():
    for name in ("tuning", "sentences"):
        for item in (item for items in conversations(name) for item in items if item.speaker != "T"):
            for text in (text for passage in passages(item.text) for text in passage.sentences):
                yield Sentence(text), item.speaker in "Uu", item.matters


def word_vectors(seen):
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        Brain(Path(folder, "vault")).init()
        vault = Vault.open(str(Path(folder, "vault")))
        tokenizer = Tokenizer.from_file(
            str(model_files(vault.settings.search.embedder).folder / "tokenizer.json")
        )
        common = tokenizer.compile().decode_tokens(COMMONEST_WORDS)
        words = sorted({*seen, *(word for word in common if word.isascii() and word.isalpha())})
        vectors = dict(zip(words, open_index(vault).embed(words), strict=True))
    centre = np.mean([vectors[word] for word in seen], axis=0)
    return {word: (vector - centre) * MEANING_SCALE for word, vector in vectors.items()}


def fit(similarity, labels):
    """Newton's method in the dual, with both classes counting equally. Gives a coefficient for each example."""
    balance = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))
    coefficients = np.zeros(len(labels))
    for _ in range(8):
        scores = similarity @ coefficients
        chance = 1 / (1 + np.exp(-scores))
        curvature = balance * chance * (1 - chance) + 1e-6
        target = scores + balance * (labels - chance) / curvature
        coefficients = np.linalg.solve(similarity + np.diag(PENALTY / curvature), target)
    return coefficients


def main():
    sentences, from_person, labels = zip(*examples(), strict=True)
    from_person, labels = np.array(from_person), np.array(labels)
    names = sorted(
        {name for sentence in sentences for name, _ in evidence(sentence) if not name[0].isdigit()}
    )
    column = {name: number for number, name in enumerate(names)}
    vectors = word_vectors([name for name in names if name[0] not in "@^"])
    counts = np.zeros((len(sentences), len(names)))
    for row, sentence in zip(counts, sentences, strict=True):
        for name, share in evidence(sentence):
            if name in column:
                row[column[name]] += share
    scale = np.array([WORD_SCALE if name in vectors else 1 for name in names])
    meaning = counts @ np.array([vectors.get(name, np.zeros_like(vectors["the"])) for name in names])
    features = np.hstack([counts * scale, meaning])
    same_speaker = 1 + SPEAKER_SCALE * (from_person[:, None] == from_person)
    similarity = features @ features.T * same_speaker

    cross_validate(similarity, labels, sentences, from_person)
    coefficients = fit(similarity, labels)
    both = np.array(
        [features.T @ (coefficients * (1 + SPEAKER_SCALE * (from_person == who))) for who in (1, 0)]
    )
    table = {word: both[:, len(names) :] @ vector for word, vector in vectors.items()}
    for name, number in column.items():
        table[name] = table.get(name, 0) + both[:, number] * scale[number]
    order = sorted(table, key=lambda name: (name not in column, name))  # Those looked up most come first.
    lines = (f"{name} {table[name][0] * 100:.0f} {table[name][1] * 100:.0f}\n" for name in order)
    Path(WEIGHTS).write_text(
        "# Written by `python -m bench.significance_fit`.\n" + "".join(lines), encoding="utf-8"
    )


def cross_validate(similarity, labels, sentences, from_person):
    scores, fold = np.zeros(len(labels)), np.arange(len(labels)) // 5 % FOLDS
    for out in (fold == number for number in range(FOLDS)):
        scores[out] = similarity[out][:, ~out] @ fit(similarity[~out][:, ~out], labels[~out])
    for number, verdict in enumerate(map(settled, sentences, from_person)):
        scores[number] = scores[number] if verdict is None else np.inf if verdict else -np.inf
    volume = np.array([len(sentence.text) for sentence in sentences]) * ~labels
    for threshold in (-0.5, -0.3, -0.1, 0.1):
        kept = scores > threshold
        dropped = 1 - volume[kept].sum() / volume.sum()
        print(
            f"{len(labels)} sentences, over {threshold}: kept {kept[labels].mean():.1%}, dropped {dropped:.1%}"
        )


if __name__ == "__main__":
    main()
