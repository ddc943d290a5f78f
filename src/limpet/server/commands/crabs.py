"""Watching the crabs and talking to them. docs/api.md lists the messages."""

import asyncio
from typing import Annotated

from msgspec import Meta

from limpet.colony.box import PLAN
from limpet.colony.genome import Keystroke
from limpet.colony.keeping import Colony
from limpet.colony.roster import Crab
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Limit, Service
from limpet.server.commands.workspace import MAX_SHOWN_CHARACTERS
from limpet.server.crabs import listing


def _found(service: Service, name: str) -> tuple[Colony, Crab]:
    colony = Colony(service.assistant.parts.keeper)
    return colony, colony.roster.find(name)


class ListCrabs(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        return {"type": "crabs", **listing(service.assistant.parts)}


class CreateCrab(Command):
    name: str
    keystrokes: Annotated[tuple[Keystroke, ...], Meta(max_length=10_000)] = ()
    interest: str = ""

    async def run(self, service: Service, client: Client) -> Frame:
        crab = Colony(service.assistant.parts.keeper).hatch(self.name, self.keystrokes, self.interest)
        return {"type": "crab_created", "item": crab.shown}


class UpdateCrab(Command):
    crab: str
    paused: bool | None = None
    focus: bool | None = None
    interest: str | None = None

    async def run(self, service: Service, client: Client) -> None:
        colony, crab = _found(service, self.crab)
        colony.adjust(crab, paused=self.paused, focus=self.focus, interest=self.interest)


class ReleaseCrab(Command):
    crab: str

    async def run(self, service: Service, client: Client) -> Frame:
        from limpet.crab.running import let_go

        return {"type": "crab_released", "path": str(await let_go(*_found(service, self.crab)))}


class TellCrab(Command):
    crab: str
    text: str

    async def run(self, service: Service, client: Client) -> None:
        colony, crab = _found(service, self.crab)
        colony.say(crab, self.text)


class GiveCrab(Command):
    crab: str
    name: str
    data: bytes

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        path = await asyncio.to_thread(colony.give, crab, self.name, self.data)
        return {"type": "crab_given", "crab": crab.id, "path": path}


class GetCrabFeed(Command):
    crab: str
    limit: Limit = 50
    before: Annotated[int, Meta(ge=1, le=2**62)] | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        entries = colony.feed.page(crab, self.limit + 1, self.before)
        items = entries[-self.limit :]
        before = items[0].id if len(entries) > self.limit else None
        return {"type": "crab_feed", "crab": crab.id, "items": items, "before": before}


class GetCrabPlan(Command):
    crab: str

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        text = await asyncio.to_thread(colony.box(crab).text, PLAN)
        return {"type": "crab_plan", "crab": crab.id, "text": text[:MAX_SHOWN_CHARACTERS]}


class ListCrabReflections(Command):
    crab: str
    limit: Limit = 50

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        items = colony.feed.of_kind(crab, "reflection", self.limit)
        cited = {source for each in items for source in each.sources} - {each.memory for each in items}
        sources = colony.feed.with_memories([each for each in cited if each])
        return {"type": "crab_reflections", "crab": crab.id, "items": items, "sources": sources}


class ListCrabReports(Command):
    crab: str

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        return {"type": "crab_reports", "crab": crab.id, "items": colony.shelf.reports(crab)}


class ReadCrabReport(Command):
    crab: str
    path: str

    async def run(self, service: Service, client: Client) -> Frame:
        colony, crab = _found(service, self.crab)
        text = await asyncio.to_thread(colony.report, crab, self.path)
        page = {"text": text[:MAX_SHOWN_CHARACTERS], "cut": len(text) > MAX_SHOWN_CHARACTERS}
        return {"type": "crab_report", "crab": crab.id, "path": self.path, **page}
