"""What a crab is told of itself, and how its thoughts are weighed and recalled."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from limpet.colony.feed import FeedEntry
from limpet.colony.keeping import Colony
from limpet.colony.roster import Crab
from limpet.core.context import Scene
from limpet.core.history import Stored
from limpet.core.messages import OUTSIDE, Message, Note
from limpet.crab.allowance import local_now
from limpet.home import Home, Parts
from limpet.memory.quoting import excerpt, quotation
from limpet.memory.records import Hit
from limpet.prompts import prompt

# Relevance runs from 0 to 1, so these two can reorder close matches and no more.
RECENCY_WEIGHT = 0.15
IMPORTANCE_WEIGHT = 0.15
MEMORY_TOKENS = 90
_CANDIDATES = 20
_RATING = re.compile(
    r"[\[(*_]{0,4}importance[\W_]{1,6}?(\d{1,3})(?:\.\d+)?(?: ?/ ?10)?[\])*_.]*\s*$", re.I | re.M
)
_VOICES = {"heard": "Your owner said: ", "said": "You said: "}


def persona(crab: Crab) -> str:
    traits = crab.traits
    return prompt(
        "crab/persona",
        name=crab.name,
        temperament=traits.temperament,
        domains="; ".join(traits.domains),
        styles=" and by ".join(traits.thinking_styles),
        interest=f" Your owner's standing interest comes first: {crab.interest}" if crab.interest else "",
    )


def rated(thought: str) -> tuple[str, int | None]:
    """A thought without the importance that the model gave it, and that importance."""
    ratings = _RATING.findall(thought)
    return _RATING.sub("", thought).strip(), min(max(int(ratings[-1]), 1), 10) if ratings else None


def weight(hit: Hit, decay: float, now: float) -> float:
    recency: float = decay ** (max(0, now - hit.memory.time) / 3600)
    return hit.score + RECENCY_WEIGHT * recency + IMPORTANCE_WEIGHT * hit.memory.importance / 10


async def recall(parts: Parts, crab: Crab, cue: str, known: Collection[str]) -> Note | None:
    settings, now = parts.settings.crab, time.time()
    count = settings.memory_retrieval_count
    if not count:
        return None
    hits = await parts.memory.search(cue, scopes=(crab.scope,), limit=_CANDIDATES + count, private=False)
    hits.sort(key=lambda hit: weight(hit, settings.recency_decay_rate, now), reverse=True)
    fresh = {hit.memory.text: hit.memory for hit in hits if hit.memory.id not in known}
    best = list(fresh.values())[:count]
    return quotation("[You remember]", best, parts.settings.user.zone, count * MEMORY_TOKENS, cue)


def told(entry: FeedEntry, tokens: int = MEMORY_TOKENS) -> str:
    return _VOICES.get(entry.kind, "") + excerpt(entry.text, "", tokens)


def lately(entries: Sequence[FeedEntry], tokens: int) -> str:
    each = min(MEMORY_TOKENS, tokens // max(len(entries), 1))
    return "\n".join(f"- {told(entry, each)}" for entry in entries)


@dataclass(frozen=True)
class Engine:
    """What matters in a crab's chat is in its memory already, so summarising takes no model."""

    home: Home
    colony: Colony
    crab: Crab

    async def assemble(self, scene: Scene, message: Message) -> Message:
        now = Note(f"[{local_now(self.home.parts().settings):%a %Y-%m-%d %H:%M}]", "time")
        label = OUTSIDE if self.colony.roster.find(self.crab.id).exposed else message.label
        return replace(message, parts=(now, *message.parts), label=label)

    async def compact(self, scene: Scene, summary: str, archived: Sequence[Stored]) -> str:
        count = self.home.parts().settings.crab.max_thoughts_in_context
        return lately(self.colony.feed.memories(self.crab, count), scene.budgets.summary * 3 // 4)

    async def after_turn(self, scene: Scene) -> None:
        """The owner's chats are learned from; a crab's are not."""
