"""Fits recall's ranking weights, and reports Recall@10 on chats that each fit did not see.

python -m benchmarks.recall_fit DATA_FOLDER HOMES_FOLDER [--write]

Each chat is imported into a home under HOMES_FOLDER, which a later run uses again.
"""

import argparse
import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.recall_data import limpet, read_chats
from limpet.core.origin import OWNER_SCOPE
from limpet.database import Database
from limpet.memory.recall.calculations import encode
from limpet.memory.recall.catalogue import ENGLISH
from limpet.memory.recall.search import Audience, Embedding, Search
from limpet.memory.recall.searcher import WEIGHTS_FILE, Searcher
from limpet.paths import Paths

FOLDS = 5
PENALTY = 2.0
STEPS, LONGEST_STEP = 9, 1.5


class Example(NamedTuple):
    set: str
    fold: int
    kind: str
    features: np.ndarray
    credit: np.ndarray
    """What finding each candidate adds to the question's recall."""


def examples(chats, homes, embedding):
    """The features' names, and one example for each question."""
    names, found = [], []
    audience = Audience(frozenset({OWNER_SCOPE}))
    for place, chat in enumerate(chats):
        database = Database(Paths.discover(homes / chat.name).database)
        searcher = Searcher(database, encode)
        source_ids = dict(database.rows("SELECT number, source_id FROM memories"))
        for asked in chat.questions:
            search = Search(asked["question"], datetime.now(UTC), audience, embedding)
            features, credit = np.zeros((0, len(names))), np.zeros(0)
            if examined := searcher.examine(search):
                names, evidence = list(examined.features), set(asked["evidence"])
                features = np.array(list(examined.features.values()), np.float32).T
                credit = np.array([source_ids[number] in evidence for number in examined.numbers]) / len(
                    evidence
                )
            found.append(Example(chat.set, place % FOLDS, asked["kind"], features, credit))
    return names, found


def fit(training):
    """Maximise the softmax likelihood of the evidence, by Newton's method. A small set counts for more."""
    sizes = Counter(example.set for example in training)
    weights = np.zeros(training[0].features.shape[1])
    for _ in range(STEPS):
        gradient, curvature = -PENALTY * weights, PENALTY * np.eye(len(weights))
        for example in (each for each in training if each.credit.any()):
            credit = example.credit * (max(sizes.values()) / sizes[example.set]) ** 0.5
            ranks = example.features @ weights
            chances = np.exp(ranks - ranks.max())
            chances /= chances.sum()
            centred = example.features - chances @ example.features
            gradient += credit @ centred
            curvature += credit.sum() * (centred.T * chances) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights += step / max(np.linalg.norm(step) / LONGEST_STEP, 1)
    return weights


def held_out(everything, group):
    """Each example's recall, with weights fitted on the other groups."""
    fits = {
        left_out: fit([example for example in everything if group(example) != left_out])
        for left_out in set(map(group, everything))
    }
    return [each.credit[np.argsort(-(each.features @ fits[group(each)]))[:10]].sum() for each in everything]


def summary(everything, recalls):
    groups = {}
    for example, value in zip(everything, recalls, strict=True):
        groups.setdefault(example.set, []).append(value)
        if example.kind.startswith("multi"):
            groups.setdefault(example.kind, []).append(value)
    return ", ".join(f"{name} {100 * np.mean(values):.1f}" for name, values in sorted(groups.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that Limpet uses")
    arguments = parser.parse_args()
    chats = read_chats(arguments.data)
    for chat in chats:
        limpet(arguments.homes / chat.name, "import", "chat", chat.turns_file)
    fitted = {}
    for mode, embedding in (("hybrid", Embedding(ENGLISH.repo, False, ENGLISH)), ("keywords", None)):
        names, everything = examples(chats, arguments.homes, embedding)
        print(f"{mode}, unseen chats:", summary(everything, held_out(everything, lambda each: each.fold)))
        fitted[mode] = dict(zip(names, fit(everything).round(2).tolist(), strict=True))
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
