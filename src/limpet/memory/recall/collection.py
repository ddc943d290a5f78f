"""The memories that one audience may see, with the statistics that scoring needs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from limpet.memory.recall.cards import KIND_CODES, Trait, scope_code
from limpet.memory.recall.mirror import Array, Mirror
from limpet.memory.recall.question import Question
from limpet.memory.recall.search import Audience

_DAY = 86_400
# People tell of things for some days after they happen, and less often before.
_DAYS_AFTER, _DAYS_BEFORE = 7, 3.5


class _Tally(NamedTuple):
    """Of one stretch of the memories."""

    originals: int
    replies: int
    saved: int
    original_terms: int
    reply_terms: int


class Collection:
    """Arrays are by memory number. Number 0 is never a memory, and stands for "none"."""

    def __init__(self, cards: Mirror, audience: Audience) -> None:
        self.cards = cards
        self._audience = audience
        self._version = 0
        self._masks = np.zeros((4, 0), bool)
        self._tallies: dict[int, _Tally] = {}
        self._speakers: dict[int, list[int]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the cards, looking only at the stretches that have changed."""
        if missing := self.cards.size - self._masks.shape[1]:
            self._masks = np.pad(self._masks, ((0, 0), (0, missing)))
        # Replies are the assistant's turns. Long and many, they would swamp the statistics of the originals.
        self.visible, self.originals, self.replies, self.saved = self._masks
        for stretch in self.cards.changed_since(self._version):
            self._mark(stretch)
            self._count(stretch)
        self._version = self.cards.version
        total = _Tally(*map(sum, zip(_Tally(0, 0, 0, 0, 0), *self._tallies.values(), strict=True)))
        self.size = total.originals + total.replies
        self.original_count, self.saved_count = total.originals, total.saved
        terms, counts = [total.original_terms, total.reply_terms], [total.originals, total.replies]
        self.usual_lengths = (terms / np.maximum(counts, 1)).clip(1)
        self.speakers: frozenset[int] = frozenset().union(*self._speakers.values())

    def have(self, trait: Trait, numbers: Array | slice) -> Array:
        found: Array = self.cards["traits"][numbers] & trait.value != 0
        return found

    def are_turns(self, numbers: Array) -> Array:
        found: Array = self.cards["kind"][numbers] == KIND_CODES["turn"]
        return found

    def neighbours(self, numbers: Array, steps: int) -> Array:
        """The memory so many steps after each, or before it."""
        for _ in range(abs(steps)):
            numbers = self.cards["after" if steps > 0 else "before"][numbers]
        found: Array = numbers * self.visible[numbers]
        return found

    def closeness(self, numbers: Array, question: Question) -> Array:
        """1 within a time that the question names, fading to 0."""
        days_off = np.full(len(numbers), np.inf)
        times = self.cards["time"][numbers]
        for start, end in question.periods:
            days_off = np.minimum(
                days_off, np.maximum((start - times) / _DAYS_BEFORE, (times - end) / _DAYS_AFTER)
            )
        faded: Array = np.exp(-days_off.clip(0) / _DAY)
        return faded

    def spoken_by(self, speakers: Iterable[int]) -> Array:
        return _any_of(self.cards["speaker"], speakers)

    def around(self, question: Question) -> Array:
        """Whether each memory is from a time that the question names, or near one."""
        inside, times = np.zeros_like(self.visible), self.cards["time"]
        for start, end in question.periods:
            inside |= (times >= start - _DAYS_BEFORE * _DAY) & (times <= end + _DAYS_AFTER * _DAY)
        return inside

    def _mark(self, stretch: slice) -> None:
        audience, kinds = self._audience, self.cards["kind"][stretch]
        visible = _any_of(self.cards["scope"][stretch], map(scope_code, audience.scopes))
        if audience.kinds is not None:
            visible &= _any_of(kinds, [KIND_CODES[kind] for kind in audience.kinds])
        hidden = (not audience.outside) * Trait.OUTSIDE | (not audience.private) * Trait.PRIVATE
        visible &= self.cards["traits"][stretch] & hidden == 0
        self.visible[stretch] = visible
        self.replies[stretch] = visible & self.have(Trait.BY_ASSISTANT, stretch)
        self.originals[stretch] = visible & ~self.replies[stretch]
        self.saved[stretch] = visible & _any_of(kinds, [KIND_CODES["note"], KIND_CODES["fact"]])

    def _count(self, stretch: slice) -> None:
        lengths, speakers = self.cards["length"][stretch], self.cards["speaker"][stretch]
        masks = self.originals[stretch], self.replies[stretch], self.saved[stretch]
        self._tallies[stretch.start] = _Tally(
            *(int(np.count_nonzero(mask)) for mask in masks),
            *(int((lengths * mask).sum()) for mask in masks[:2]),
        )
        self._speakers[stretch.start] = np.unique(speakers[self.visible[stretch] & (speakers > 0)]).tolist()


def _any_of(column: Array, values: Iterable[int]) -> Array:
    found = np.zeros(len(column), bool)
    for value in values:
        found |= column == value
    return found


def best(scores: Array, count: int) -> Array:
    """The places of the highest scores, in no order. Of equal ones, the later."""
    if len(scores) <= count:
        return np.arange(len(scores))
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    return np.concatenate([above, np.flatnonzero(scores == bar)[len(above) - count :]])
