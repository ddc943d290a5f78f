"""Browsing, editing and forgetting memories."""

import asyncio
from typing import Annotated

import msgspec

from limpet.errors import LimpetError
from limpet.memory.keeper import is_pinned
from limpet.memory.records import Kind, Memory, Wing
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Limit, Offset, Service

_SEARCHED_FOR_A_WING = 200


class ListMemories(Command):
    """Without a query or kinds, the notes and facts, newest first."""

    query: str = ""
    limit: Limit = 50
    offset: Offset = 0
    wing: Wing | None = None
    kinds: tuple[Kind, ...] | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        parts = service.assistant.parts
        parts.keeper.sync()
        if self.query.strip():
            limit = max(self.limit, _SEARCHED_FOR_A_WING if self.wing else 0)
            hits = await parts.memory.search(self.query, kinds=self.kinds, limit=limit)
            found = [hit.memory for hit in hits if self.wing in (None, hit.memory.wing)][: self.limit]
            total = len(found)
        else:
            kinds = self.kinds or ("note", "fact")
            found = parts.memory.list(kinds=kinds, wing=self.wing, limit=self.limit, offset=self.offset)
            total = parts.memory.count(kinds=kinds, wing=self.wing)
        return {"type": "memories", "items": list(map(_item, found)), "total": total}


class GetMemory(Command):
    note_id: str

    async def run(self, service: Service, client: Client) -> Frame:
        keeper = service.assistant.parts.keeper
        memory = keeper.store.find(self.note_id)
        history = list(map(_item, keeper.facts.versions(memory)))
        return {
            "type": "memory",
            "item": _item(memory),
            "provenance": keeper.attribution(memory),
            "history": history,
        }


class SaveMemory(Command):
    text: str | None = None
    note_id: str | None = None
    title: str | None = None
    wing: Wing | None = None
    pinned: bool | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        keeper = service.assistant.parts.keeper
        memory = (
            keeper.store.find(self.note_id)
            if self.note_id
            else keeper.remember(self.text or "", title=self.title or "")
        )
        memory = keeper.edit(memory, text=self.text, title=self.title, wing=self.wing)
        if self.pinned is not None:
            memory = keeper.pin(memory, pinned=self.pinned)
        service.hub.changed("memories")
        return {"type": "memory_saved", "item": _item(memory)}


class DeleteMemory(Command):
    note_id: str

    async def run(self, service: Service, client: Client) -> Frame:
        keeper = service.assistant.parts.keeper
        reply = {"type": "memory_deleted", "note_id": self.note_id}
        try:
            left = await asyncio.to_thread(keeper.forget, keeper.store.find(self.note_id))
        except LimpetError as error:
            return {**reply, "ok": False, "error": str(error)}
        service.hub.changed("memories")
        return {**reply, "ok": True, "left": left}


class GetGraph(Command):
    limit: Annotated[int, msgspec.Meta(ge=1, le=5000)] = 300

    async def run(self, service: Service, client: Client) -> Frame:
        return {"type": "graph", "items": service.assistant.parts.keeper.graph.everything(limit=self.limit)}


def _item(memory: Memory) -> Frame:
    return {"note_id": memory.id, "pinned": is_pinned(memory), **msgspec.structs.asdict(memory)}
