"""Listing, reading and deleting chats."""

import asyncio
from typing import Annotated

import msgspec

from limpet.core.sessions import SessionInfo
from limpet.home import Parts
from limpet.server import transcript
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Limit, Offset, Service


class ListSessions(Command):
    query: str = ""
    limit: Limit = 50
    offset: Offset = 0

    async def run(self, service: Service, client: Client) -> Frame:
        parts = service.assistant.parts
        if self.query.strip():
            found = await _search(parts, self.query.strip(), self.limit)
        else:
            found = dict.fromkeys(parts.sessions.recent(self.limit, self.offset), "")
        waiting = service.hub.asking | {entry.session for entry in parts.home.audit.waiting()}
        items = [
            _summary(each)
            | {"excerpt": excerpt, "running": each.id in service.hub.live, "waiting": each.id in waiting}
            for each, excerpt in found.items()
        ]
        return {"type": "sessions", "items": items}


class OpenSession(Command):
    """The end of a chat, and from now on its events. With `before`, only an earlier page."""

    session_id: str
    before: int | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        parts, live = service.assistant.parts, service.hub.live.get(self.session_id)
        session = parts.sessions.find(self.session_id)
        before = self.before or (live.after + 1 if live else None)
        events, earlier = transcript.page(parts, session.id, before)
        if not self.before:
            service.hub.look_away(client)
            service.hub.look_at(client, session.id)
            events += live.frames if live else []
        paused = not live and parts.home.audit.is_paused(session.id)
        state = {"events": events, "before": earlier, "running": bool(live), "paused": paused}
        return {"type": "history", **_summary(session), **state}


class UpdateSession(Command):
    session_id: str
    title: Annotated[str, msgspec.Meta(min_length=1, max_length=200)] | None = None
    model: str | None = None
    """An empty name goes back to the default, as does an empty agent."""
    agent: str | None = None

    async def run(self, service: Service, client: Client) -> None:
        parts = service.assistant.parts
        session = parts.sessions.find(self.session_id)
        if self.title:
            parts.sessions.set_title(session.id, self.title)
        if self.model is not None:
            parts.sessions.set_model(session.id, self.model or None)
        if self.agent is not None:
            parts.sessions.set_agent(
                session.id, parts.specialists.get(self.agent).name if self.agent else None
            )
        service.hub.changed("sessions")


class DeleteSession(Command):
    session_id: str

    async def run(self, service: Service, client: Client) -> None:
        parts = service.assistant.parts
        session = parts.sessions.find(self.session_id)
        await service.hub.stop(session.id)
        await asyncio.to_thread(parts.keeper.delete_chat, session.id)
        service.hub.broadcast({"type": "session_deleted", "session_id": session.id})
        service.hub.changed("sessions")
        service.hub.changed("memories")


class Render(Command):
    """Markdown as safe HTML, in blocks."""

    texts: Annotated[
        tuple[Annotated[str, msgspec.Meta(max_length=500_000)], ...], msgspec.Meta(max_length=500)
    ]

    async def run(self, service: Service, client: Client) -> Frame:
        from limpet.server.rendering import render

        return {
            "type": "rendered",
            "items": await asyncio.to_thread(lambda: [render(text) for text in self.texts]),
        }


def _summary(session: SessionInfo) -> Frame:
    return {"session_id": session.id, **msgspec.structs.asdict(session)}


async def _search(parts: Parts, query: str, limit: int) -> dict[SessionInfo, str]:
    """Chats by their title, then by what was said in them, each with the words that matched."""
    found = dict.fromkeys(parts.sessions.titled(query, limit), "")
    for hit in await parts.memory.search(query, kinds=["turn"], limit=limit):
        session = parts.sessions.get(hit.memory.thread)
        if session and not session.parent:
            found.setdefault(session, hit.memory.text[:200])
    return found
