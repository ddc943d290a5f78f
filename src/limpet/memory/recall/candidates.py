"""The few hundred memories that are worth a closer look, and what is known of each."""

from typing import NamedTuple

import numpy as np

from limpet.memory.recall.collection import Collection, best
from limpet.memory.recall.keywords import Keywords
from limpet.memory.recall.meaning import Likeness, Meaning
from limpet.memory.recall.mirror import Array
from limpet.memory.recall.question import Question
from limpet.memory.recall.search import Search

STEPS = (0, -1, 1, -2, 2)
"""From a candidate to itself and its neighbours, in the order of the rows of `Candidates.around`."""

_BY_WORDS, _BY_MEANING, _OF_A_SIDE_POOL, _WITH_NEIGHBOURS = 60, 90, 25, 15


class Candidates(NamedTuple):
    around: Array
    strengths: Array
    """By term, step and candidate."""
    likeness: Likeness | None
    """By step, for the first three, and candidate."""

    @property
    def numbers(self) -> Array:
        own: Array = self.around[0]
        return own


def open_to(search: Search, collection: Collection) -> Array:
    """Whether each memory may be a hit. The turns that the asker has in view may still be neighbours."""
    if not search.exclude_messages:
        return collection.visible
    return collection.visible & ~np.isin(collection.cards["message"], search.exclude_messages)


def gather(
    search: Search, question: Question, collection: Collection, keywords: Keywords, meaning: Meaning | None
) -> Candidates:
    allowed = open_to(search, collection)
    # Each side pool has places of its own, so that no number of turns can crowd it out.
    sides = [collection.saved, collection.replies]
    if question.speakers:
        sides.append(collection.spoken_by(question.speakers))
    if question.periods:
        sides.append(collection.around(question) & collection.originals)
    extra = search.limit
    pools = [(side & allowed, _OF_A_SIDE_POOL + extra) for side in sides]
    originals = collection.originals & allowed

    found = [_best_of(keywords, *pool) for pool in [(originals, _BY_WORDS + extra), *pools]]
    leading = [_best_of(keywords, pool, _WITH_NEIGHBOURS) for pool in (originals, pools[1][0])]
    if meaning:
        found.append(meaning.nearest(question.vector, collection, [(originals, _BY_MEANING + extra), *pools]))
    if question.periods:
        dated = np.flatnonzero(pools[-1][0])
        nearest_then_longest = (
            collection.closeness(dated, question) + 1e-6 * collection.cards["length"][dated]
        )
        found.append(dated[best(nearest_then_longest, _OF_A_SIDE_POOL + extra)])
    found += [collection.neighbours(np.concatenate(leading), steps) for steps in STEPS]
    numbers = np.unique(np.concatenate(found))
    around = np.array([collection.neighbours(numbers[allowed[numbers]], steps) for steps in STEPS])
    likeness = _likeness(meaning, question, around[:3]) if meaning else None
    return Candidates(around, keywords.strengths(around), likeness)


def _best_of(keywords: Keywords, pool: Array, count: int) -> Array:
    inside = np.flatnonzero(pool[keywords.matched])
    chosen: Array = keywords.matched[inside[best(keywords.scores[inside], count)]]
    return chosen


def _likeness(meaning: Meaning, question: Question, around: Array) -> Likeness:
    distinct, places = np.unique(around, return_inverse=True)
    return Likeness(*(values[places] for values in meaning.likeness(question, distinct)))
