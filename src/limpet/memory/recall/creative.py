"""Recall that wanders: older memories fade, the order is drawn by lot, and some come for no reason."""

import time

import numpy as np

from limpet.memory.recall.mirror import Array
from limpet.memory.recall.search import Creativity, Scores

_DAY = 86_400


def wander(scores: Scores, creativity: Creativity, limit: int, times: Array, pool: Array) -> Scores:
    """`times` and `pool` are by memory number. Memories that came by chance have a score of 0."""
    random = np.random.default_rng()
    numbers = np.array(list(scores), np.int64)
    days = (time.time() - times[numbers]).clip(0) / _DAY
    # As logarithms, since a fast decay would round every old score to 0.
    faded = np.log(np.array(list(scores.values())).clip(1e-9)) - creativity.decay_rate * days
    # Adding Gumbel noise and sorting draws without replacement, in proportion to score ** (1 / temperature).
    order = np.argsort(-(faded + creativity.temperature * random.gumbel(size=len(faded))), kind="stable")
    drawn = [(int(numbers[place]), float(np.exp(faded[place]))) for place in order]

    share = creativity.serendipity
    others = np.setdiff1d(np.flatnonzero(pool), numbers, assume_unique=True) if share else numbers[:0]
    lucky = random.choice(others, min(int(limit * share + random.random()), len(others)), replace=False)
    # Spread evenly, so that they keep their share of however many fit the prompt's budget.
    for count, number in enumerate(lucky.tolist()):
        drawn.insert(min(int((count + 0.5) / share), limit - len(lucky) + count), (number, 0.0))
    return dict(drawn[:limit])
