"""A batch of passages as a step for a worker that has the same local encoder."""

import math
from array import array
from collections.abc import Sequence
from operator import mul

import msgspec

from limpet.errors import LimpetError
from limpet.memory.recall.encoders import Encoder, Vectors, embed_passages
from limpet.workers.steps import Step

_PROBE = "At low tide, each of the 12 limpets returned to its own scar on the rock."
_SAME_MODEL = 0.99
"""The likeness of two machines' vectors for one text. Their processors may round differently."""


class Embed(Step[Vectors], frozen=True):
    model: str
    probe: bytes
    """The owner's vector for a fixed sentence, since two files of one name may hold different weights."""
    texts: Sequence[str]

    patience = 120

    @property
    def skill(self) -> str:
        return skill_of(self.model)

    async def perform(self, encoder: Encoder) -> list[bytes]:
        own, owners = array("f", await probe_of(encoder)), array("f", self.probe)
        if len(own) != len(owners) or not _dot(own, owners) >= _SAME_MODEL:
            raise LimpetError(f"This machine's copy of {self.model} differs from the owner's.")
        return [vector.tobytes() for vector in await embed_passages(encoder, self.texts)]

    def checked(self, answer: bytes) -> Vectors:
        packed = msgspec.json.decode(answer, type=list[bytes])
        if [len(each) for each in packed] != [len(self.probe)] * len(self.texts):
            raise ValueError("It is not one vector for each text.")
        vectors = [array("f", each) for each in packed]
        if not all(math.isclose(math.hypot(*each), 1, abs_tol=0.01) for each in vectors):
            raise ValueError("They are not unit vectors.")
        return vectors


def skill_of(model: str) -> str:
    return f"vectors from {model}"


async def probe_of(encoder: Encoder) -> bytes:
    return (await encoder.passages([_PROBE]))[0].tobytes()


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other)))
