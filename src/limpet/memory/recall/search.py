"""What a search asks of the calculator, and what it gets back."""

from datetime import datetime
from typing import NamedTuple

from limpet.core.origin import OWNER_SCOPE
from limpet.memory.recall.catalogue import LocalModel
from limpet.memory.records import Kind


class Audience(NamedTuple):
    """Which memories a search may see."""

    scopes: frozenset[str]
    kinds: frozenset[Kind] | None = None
    outside: bool = True
    private: bool = True


class Embedding(NamedTuple):
    """How the question is given its vector."""

    model: str
    multilingual: bool
    """To a model that is not, all texts in another language are alike."""
    source: LocalModel | bytes
    """The model for the calculator to run, or the 32-bit floats that a server gave."""


class Creativity(NamedTuple):
    decay_rate: float = 0
    temperature: float = 0
    serendipity: float = 0


class Search(NamedTuple):
    text: str
    now: datetime
    audience: Audience
    embedding: Embedding | None = None
    """Without it, keywords work alone."""
    exclude_messages: tuple[int, ...] = ()
    limit: int = 10
    min_score: float = 0
    creativity: Creativity = Creativity()

    @property
    def urgent(self) -> bool:
        return OWNER_SCOPE in self.audience.scopes


Scores = dict[int, float]
"""By the memory's number, best first."""
