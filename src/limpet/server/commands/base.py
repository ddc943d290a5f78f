"""What every command has to work with."""

import re
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from limpet.assistant import Assistant
from limpet.server.client import Client, Frame
from limpet.server.hub import Hub
from limpet.server.residents import Residents

Limit = Annotated[int, Meta(ge=1, le=1000)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]


@dataclass
class Service:
    assistant: Assistant
    hub: Hub
    residents: Residents


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()


class Command(Struct, tag_field="type", tag=_snake_case):
    """A subclass is on the protocol under its tag, or else its name: `ListAgents` is "list_agents"."""

    async def run(self, service: Service, client: Client) -> Frame | None:
        raise NotImplementedError


class Ping(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        return {"type": "pong"}


class Subscribe(Command, tag="watch"):
    """Hear of changes and progress, whoever causes them."""

    async def run(self, service: Service, client: Client) -> None:
        client.watching = True
