"""Talking through the app, and what the HUD asks. docs/api.md lists these."""

from typing import Annotated

from msgspec import Meta

from limpet.errors import UsageError
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Service
from limpet.server.voice import Source
from limpet.voice.events import Level, Notified, Problem, Saying, StateChanged, ToolRunning, Transcript

MAX_BLOCK_BYTES = 32_000


class StartVoice(Command):
    """Its reply comes when voice has ended."""

    session_id: str
    wake: bool = False

    async def run(self, service: Service, client: Client) -> Frame:
        moved = await service.residents.voices.talk(client, self.session_id, wake=self.wake)
        return {"type": "ok", "moved": moved}


class StopVoice(Command):
    async def run(self, service: Service, client: Client) -> None:
        service.residents.voices.stop(client)


class VoiceSound(Command):
    pcm: Annotated[bytes, Meta(max_length=MAX_BLOCK_BYTES)]
    played: int = 0
    pressed: bool = False
    echo_cancelled: bool = False

    async def run(self, service: Service, client: Client) -> None:
        if len(self.pcm) % 2:
            raise UsageError("`pcm` must hold whole 16-bit samples.")
        if browser := service.residents.voices.browser_of(client):
            browser.cancels_echo = self.echo_cancelled
            browser.receive(self.pcm, pressed=self.pressed, played=self.played)


class UnlockVoice(Command):
    source: Source
    passphrase: Annotated[str, Meta(max_length=1000)]

    async def run(self, service: Service, client: Client) -> None:
        await service.residents.voices.session(self.source).unlock(self.passphrase)


class InterruptVoice(Command):
    source: Source

    async def run(self, service: Service, client: Client) -> None:
        service.residents.voices.session(self.source).interrupt()


class GetVoice(Command):
    async def run(self, service: Service, client: Client) -> Frame:
        return {
            "type": "voice",
            "events": list(service.residents.voices.standing.values()),
            "wake_phrase": service.assistant.parts.settings.voice.wake_phrase,
        }


class ShowVoice(Command):
    """`limpet voice` runs in a process of its own, and feeds the HUD with this."""

    event: StateChanged | Level | Transcript | Saying | ToolRunning | Notified | Problem

    async def run(self, service: Service, client: Client) -> None:
        service.residents.voices.show("terminal", self.event)
