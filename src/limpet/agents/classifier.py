"""Scores a request against example requests, by kernel ridge regression on words and, if given, vectors.

Unlike the nearest few examples, the regression learns which words tell two neighbouring intents apart.
A request that is like no example scores near zero for every label. Only fitting and vectors need numpy,
so they are for recall's calculator to run.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from limpet.memory.recall.terms import terms

_MARKS = "?.!"
_MARKED_EXAMPLES = 64
_SHARPNESS = 1.25
"""How quickly an example's say falls off with the square of its distance from the request."""


class Example(NamedTuple):
    label: str
    text: str


class _Tuning(NamedTuple):
    words: float
    """The weight of shared words, where that of the vectors is one."""
    ridge: float
    lead: float


_BY_WORDS = _Tuning(words=1, ridge=0.5, lead=0.24)
_BY_MEANING = _Tuning(words=0.3, ridge=0.1, lead=0.11)


class Meaning(Struct, frozen=True):
    """Its arrays are 32-bit floats."""

    centres: dict[str, bytes]
    """An encoder makes all requests look alike, the more so if they close with the same mark, or with none.
    What they share is taken away."""
    examples: bytes
    """Unit vectors."""
    weights: bytes
    """For each example, its say for each label."""

    def scores(self, text: str, vector: bytes) -> list[float]:
        import numpy as np

        centre = self.centres.get(text[-1:], self.centres[""])
        apart = np.frombuffer(vector, np.float32) - np.frombuffer(centre, np.float32)
        examples = np.frombuffer(self.examples, np.float32).reshape(-1, len(apart))
        likeness = np.exp(-_SHARPNESS * (2 - 2 * examples @ apart / (np.linalg.norm(apart) or 1)))
        by_label = likeness @ np.frombuffer(self.weights, np.float32).reshape(len(examples), -1)
        return list(map(float, by_label))


_held: dict[bytes, Meaning] = {}


def held_scores(text: str, vector: bytes, weights: bytes, meaning: Meaning | None = None) -> list[float]:
    """The calculator holds the last meaning that it was sent, known by its weights, since sending one takes
    far longer than scoring. There are no scores if that is another."""
    if meaning:
        _held.clear()
        _held[weights] = meaning
    return _held[weights].scores(text, vector) if weights in _held else []


class Classifier(Struct, frozen=True):
    labels: list[str]
    lead: float
    """How far the best label must be ahead of the next, for a decision."""
    size: int
    words: dict[str, tuple[int, bytes]]
    """For each word, how many examples have it, and its weight for each label as 32-bit floats."""
    meaning: Meaning | None

    def scores(self, text: str, by_meaning: Sequence[float] = ()) -> dict[str, float]:
        """About one for a label's own examples, and zero for those of another."""
        found = _features(text)
        counts = Counter({word: self.words[word][0] for word in found if word in self.words})
        shares = _shares(found, counts, self.size)
        scores = list(by_meaning) or [0.0] * len(self.labels)
        for word in counts:
            for place, weight in enumerate(memoryview(self.words[word][1]).cast("f")):
                scores[place] += shares[word] * weight
        return dict(zip(self.labels, scores, strict=True))


def texts_to_embed(examples: Sequence[Example]) -> list[str]:
    """Some are repeated with each closing mark, to learn what that does to a vector."""
    texts = [each.text for each in examples]
    return texts + [text + mark for mark in _MARKS for text in texts[_sample(examples)]]


def fit(examples: Sequence[Example], vectors: bytes = b"") -> Classifier:
    """`vectors` are those of `texts_to_embed`, as 32-bit floats."""
    import numpy as np

    labels = list(dict.fromkeys(each.label for each in examples))
    features = [_features(each.text) for each in examples]
    counts = Counter(word for found in features for word in found)
    columns = {word: column for column, word in enumerate(counts)}
    words = np.zeros((len(examples), len(columns)), np.float32)
    for row, found in enumerate(features):
        for word, share in _shares(found, counts, len(examples)).items():
            words[row, columns[word]] = share

    tuning = _BY_MEANING if vectors else _BY_WORDS
    kernel = tuning.words * (words @ words.T) + tuning.ridge * np.eye(len(examples))
    if vectors:
        embedded = np.frombuffer(vectors, np.float32).reshape(len(texts_to_embed(examples)), -1)
        points, marked = np.split(embedded, [len(examples)])
        centre = points.mean(0)
        centres = {"": centre.tobytes()} | {
            mark: (centre + (moved - points[_sample(examples)]).mean(0)).tobytes()
            for mark, moved in zip(_MARKS, np.split(marked, len(_MARKS)), strict=True)
        }
        points = (points - centre) / np.linalg.norm(points - centre, axis=1, keepdims=True)
        kernel += np.exp(-_SHARPNESS * (2 - 2 * points @ points.T))
    weights = np.linalg.solve(kernel, [[each.label == label for label in labels] for each in examples])

    by_word = (tuning.words * words.T @ weights).astype(np.float32)
    return Classifier(
        labels,
        tuning.lead,
        len(examples),
        {word: (counts[word], by_word[column].tobytes()) for word, column in columns.items()},
        Meaning(centres, points.tobytes(), weights.astype(np.float32).tobytes()) if vectors else None,
    )


def gist(text: str) -> str:
    """People close a request with a mark or without, and it means the same."""
    return text.strip().rstrip(_MARKS)


def _sample(examples: Sequence[Example]) -> slice:
    return slice(0, None, len(examples) // _MARKED_EXAMPLES + 1)


def _features(text: str) -> set[str]:
    """Stems, and also the words as they are: "up" and "my" say a lot in a short request."""
    return {*terms(text), *(f"={word}" for word in re.findall(r"\w+", text.casefold()))}


def _shares(features: set[str], counts: Counter[str], size: int) -> dict[str, float]:
    """Rare words count for more. Unknown ones take their share too, and so weaken the rest."""
    rarity = {word: math.log(1 + size / (1 + counts[word])) for word in features}
    length = math.hypot(*rarity.values())
    return {word: value / length for word, value in rarity.items()}
