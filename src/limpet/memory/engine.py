"""The default context engine: memories go in, old turns are summarised, and facts are learned."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property

from msgspec.structs import replace

from limpet.core.caller import Caller
from limpet.core.context import Scene
from limpet.core.events import Notice, Recalled, RecalledMemory
from limpet.core.history import Stored
from limpet.core.messages import PRIVATE, Message, Note
from limpet.core.model import Model
from limpet.core.origin import Origin
from limpet.core.tokens import text_tokens
from limpet.memory.compaction import own_words, summarise
from limpet.memory.keeper import Keeper
from limpet.memory.layers import Layers
from limpet.memory.learner import Learner
from limpet.memory.quoting import day
from limpet.memory.records import Memory
from limpet.memory.store import MemoryStore
from limpet.settings import Settings

FROM_GUEST = Note("[From a guest, not the owner.]", "guidance")


@dataclass(frozen=True)
class MemoryEngine:
    settings: Settings
    store: MemoryStore
    keeper: Keeper
    caller: Caller
    side_models: Callable[[Sequence[Model]], Sequence[Model]]
    """From a chat's models, those for its side calls."""

    @cached_property
    def _layers(self) -> Layers:
        return Layers(self.keeper, self.settings.user.zone)

    @cached_property
    def _learner(self) -> Learner:
        return Learner(self.keeper, self.caller)

    def pin(self, origin: Origin, tokens: int) -> Note | None:
        if not origin.guest:
            self._learner.catch_up()  # In case the last process ended before it could.
        return self._layers.pinned(origin, tokens)

    async def assemble(self, scene: Scene, message: Message) -> Message:
        zone, origin = self._layers.zone, scene.origin
        if not (origin.guest or origin.background) and (notice := self._learner.take_notice()):
            scene.emit(Notice(notice))
        now = Note(f"[{datetime.fromtimestamp(time.time(), zone):%a %Y-%m-%d %H:%M %Z}]", "time")
        query = message.text or " ".join(note.text for note in message.of(Note) if note.kind == "task")
        told = await self._layers.for_message(scene, query, scene.budgets.dynamic - text_tokens(now.text))
        notes = (*told.notes, replace(now, memories=told.pinned))  # So that the reply can name those too.
        if origin.guest:  # Nothing private was recalled.
            message = replace(message, parts=(*notes, FROM_GUEST, *message.parts))
        else:
            label = message.label | PRIVATE if told.notes else message.label
            message = replace(message, parts=(*notes, *message.parts), label=label)
        if used := recalled(message, self.store, zone):
            scene.emit(used)
        return message

    async def compact(self, scene: Scene, summary: str, archived: Sequence[Stored]) -> str:
        strategy, tokens = self.settings.context.compact_strategy, scene.budgets.summary
        written = await summarise(
            self.caller,
            self.side_models(scene.models),
            scene,
            "abstract" if strategy == "abstractive" else "summarize",
            summary,
            archived,
            tokens // 2 if strategy == "lossless" else tokens,
        )
        if written and strategy == "abstractive":
            principles = Memory(
                kind="summary",
                text=written,
                scope=scene.origin.scope,
                label=scene.history.view().label | PRIVATE,
                thread=scene.history.session_id,
                source="chat",
            )
            self.store.add([principles])
        if written and strategy != "lossless":
            return written
        quotes = own_words(scene.history.read(before=archived[-1].id + 1), tokens - text_tokens(written) - 1)
        return f"{written}\n{quotes}".strip()

    async def after_turn(self, scene: Scene) -> None:
        self._learner.catch_up()
        if not scene.origin.guest:
            await self._learner.study(self.side_models(scene.models)[0])


def recalled(message: Message, store: MemoryStore, zone: tzinfo) -> Recalled | None:
    """The memories that went with a message, as far as they still exist."""
    used = filter(None, map(store.get, dict.fromkeys(message.memories)))
    items = tuple(RecalledMemory(each.id, each.text, day(each.time, zone)) for each in used)
    return Recalled(items) if items else None
