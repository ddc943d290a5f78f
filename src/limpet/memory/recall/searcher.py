"""One database's search, from a question to scored memories. It runs in the calculator."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from limpet.database import Database
from limpet.memory.recall import relevance
from limpet.memory.recall.candidates import gather, open_to
from limpet.memory.recall.cards import CARD_FIELDS, CARD_SHELF, Trait
from limpet.memory.recall.catalogue import LocalModel
from limpet.memory.recall.collection import Collection
from limpet.memory.recall.creative import wander
from limpet.memory.recall.features import Features
from limpet.memory.recall.keywords import Keywords
from limpet.memory.recall.meaning import Meaning
from limpet.memory.recall.mirror import Array, Mirror
from limpet.memory.recall.postings import Postings
from limpet.memory.recall.question import Question, understand
from limpet.memory.recall.search import Audience, Embedding, Scores, Search
from limpet.memory.recall.spaces import Spaces
from limpet.memory.recall.succession import favour_current, favour_earlier

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Written by benchmarks/recall_fit.py."""
# The rest is not fitted, because the public sets are long chats, with no facts and no question asked twice.
# A note or a fact has no neighbours to gain from, and among a few turns the signs of context mean little.
# Both are ranked mainly by their own support.
_SUPPORT_WEIGHT = 4
_FEW_TURNS = 40
# The owner's earlier asking of a question matches it perfectly, and answers nothing.
_ASKING_PENALTY = 6
# Succession and creative recall reorder these.
_KEPT_FOR_EACH_HIT = 5
# A collection takes four bytes for each card in the store.
_CARDS_IN_COLLECTIONS = 2_000_000


class Examined(NamedTuple):
    question: Question
    numbers: Array
    features: dict[str, Array]
    supports: Array


class Searcher:
    def __init__(self, database: Database, encode: Callable[[LocalModel, list[str]], list[bytes]]) -> None:
        self._encode = encode
        self._aside = ThreadPoolExecutor(1)
        self._database = database
        self._weights = json.loads(WEIGHTS_FILE.read_bytes())
        self._cards = Mirror(database, CARD_SHELF, CARD_FIELDS)
        self._collections: dict[Audience, Collection] = {}
        self._meanings: dict[str, Meaning] = {}

    def meaning(self, model: str) -> Meaning | None:
        if model not in self._meanings and (space := Spaces(self._database).find(model)):
            self._meanings[model] = Meaning(self._database, space)
        return self._meanings.get(model)

    def prepare(self, audience: Audience, model: str) -> None:
        with self._reading(audience) as collection:
            if meaning := self.meaning(model):
                meaning.focus(collection)

    def search(self, search: Search) -> Scores:
        with self._reading(search.audience) as collection:
            scores = {}
            if examined := self._examine(search, collection):
                favour = favour_earlier if examined.question.asks_past else favour_current
                scores = favour(self._database, self._score(search, collection, examined), collection.visible)
        ordered = sorted(scores.items(), key=lambda scored: -scored[1])
        if any(search.creativity):
            pool = open_to(search, collection) & collection.originals
            return wander(dict(ordered), search.creativity, search.limit, self._cards["time"], pool)
        return dict(ordered[: search.limit])

    def examine(self, search: Search) -> Examined | None:
        """What the weights are applied to."""
        with self._reading(search.audience) as collection:
            return self._examine(search, collection)

    def _examine(self, search: Search, collection: Collection) -> Examined | None:
        if not collection.size:
            return None
        question, embedding = understand(search.text, collection.speakers, search.now), search.embedding
        meaning = self.meaning(embedding.model) if embedding else None
        # onnxruntime lets go of the interpreter, so the keyword index is read meanwhile.
        vector = self._aside.submit(self._vector, embedding, question) if embedding and meaning else None
        keywords = Keywords(Postings(self._database), collection, question)
        if meaning and vector:
            meaning.focus(collection)
            question = question._replace(vector=vector.result())
        candidates = gather(search, question, collection, keywords, meaning)
        if not len(candidates.numbers):
            return None
        features = Features(question, collection, keywords, candidates).all()
        multilingual = bool(embedding and embedding.multilingual)
        supports = relevance.support(question, collection, keywords, candidates, multilingual)
        return Examined(question, candidates.numbers, features, supports)

    def _vector(self, embedding: Embedding, question: Question) -> bytes:
        if isinstance(embedding.source, bytes):
            return embedding.source
        return self._encode(embedding.source, [embedding.source.query_prefix + question.text])[0]

    def _score(self, search: Search, collection: Collection, examined: Examined) -> Scores:
        _, numbers, features, supports = examined
        weights = self._weights["hybrid" if "meaning" in features else "keywords"]
        ranks = np.array([weights[name] for name in features]) @ np.array(list(features.values()))
        turns = collection.are_turns(numbers)
        on_its_own = np.where(collection.saved[numbers], 1, 1 / (1 + (collection.size / _FEW_TURNS) ** 2))
        ranks += _SUPPORT_WEIGHT * on_its_own * supports
        ranks -= _ASKING_PENALTY * (turns & collection.have(Trait.ONLY_ASKS, numbers))
        order = np.lexsort((-numbers, -ranks))
        scores = relevance.scores(ranks[order], supports[order], ~turns[order])
        kept = np.flatnonzero((scores >= search.min_score) & (scores > 0))
        kept = kept[np.argsort(-scores[kept], kind="stable")[: search.limit * _KEPT_FOR_EACH_HIT]]
        return dict(zip(numbers[order][kept].tolist(), scores[kept].tolist(), strict=True))

    @contextmanager
    def _reading(self, audience: Audience) -> Iterator[Collection]:
        """One snapshot of the database, however other processes change it meanwhile."""
        self._database.execute("BEGIN")
        try:
            self._cards.refresh()
            yield self._collection(audience)
        finally:
            self._database.connection.rollback()

    def _collection(self, audience: Audience) -> Collection:
        """Those used longest ago are let go."""
        collection = self._collections.pop(audience, None) or Collection(self._cards, audience)
        collection.refresh()
        while len(self._collections) > _CARDS_IN_COLLECTIONS // max(self._cards.size, 1) + 1:
            del self._collections[next(iter(self._collections))]
        self._collections[audience] = collection
        return collection
