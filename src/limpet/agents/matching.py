"""Which specialists a request is for, judged by its likeness to their example requests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from limpet.agents.classifier import Classifier, held_scores
from limpet.agents.training import NOBODY
from limpet.memory.recall.calculator import CALCULATOR
from limpet.memory.recall.encoders import Encoder

MAX_STEPS = 5
_READ_CHARACTERS = 2000
_FOLLOW_UP_WORDS = 6
_CONTEXT_BONUS = 0.75
_THEN = re.compile(r"(?:[,;.]|\s)\s?(?:and )?(?:then|after that|afterwards),? ", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:it|that|them|those|one|again)\b", re.IGNORECASE)


def steps_of(text: str) -> list[str]:
    """The A and the B of "do A, then B"."""
    line = " ".join(text[:_READ_CHARACTERS].split())
    return [step for step in _THEN.split(line, MAX_STEPS - 1) if re.search(r"\w", step)]


@dataclass(frozen=True)
class Matcher:
    classifier: Classifier
    encoder: Encoder | None
    """The one that the classifier was fitted with, if any."""

    async def match(self, text: str, earlier: Sequence[str] = ()) -> list[str]:
        """The specialists' names, in the order of the steps. `earlier` are the owner's requests before."""
        before = [step for request in earlier for step in steps_of(request)]
        steps = steps_of(text)
        names = [await self._decide(step, [*before, *steps[:place]]) for place, step in enumerate(steps)]
        return [name for name in dict.fromkeys(names) if name != NOBODY]

    async def _decide(self, step: str, before: Sequence[str]) -> str:
        scores = self.classifier.scores(step, await self._by_meaning(step))
        if before and _is_follow_up(step) and (last := await self._decide(before[-1], before[:-1])) != NOBODY:
            scores[last] += _CONTEXT_BONUS
        best = max(scores, key=scores.__getitem__)
        rival = max([0, *(score for name, score in scores.items() if name != best)])
        return best if scores[best] - rival > self.classifier.lead else NOBODY

    async def _by_meaning(self, step: str) -> list[float]:
        if not (self.encoder and (meaning := self.classifier.meaning)):
            return []
        # As it was written: recall has just embedded that, and the calculator still has the vector.
        (vector,) = await self.encoder.queries([step])
        ask = partial(
            CALCULATOR.call, "run", held_scores, step, vector.tobytes(), meaning.weights, urgent=True
        )
        scores: list[float] = await ask() or await ask(meaning)
        return scores


def _is_follow_up(step: str) -> bool:
    """Such as "close it", which means one thing after opening an app and another after filing an issue."""
    return len(step.split()) <= _FOLLOW_UP_WORDS and bool(_POINTS_BACK.search(step))
