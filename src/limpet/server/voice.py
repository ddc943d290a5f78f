"""Voice in the service: through a browser or the machine's microphone, with the events that feed the HUD."""

import asyncio
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Literal

import msgspec

from limpet.assistant import Assistant
from limpet.errors import LimpetError
from limpet.server.client import Client, Frame
from limpet.server.hub import Hub
from limpet.server.voice_chat import SpokenChat
from limpet.system.threads import in_thread
from limpet.voice import require_extra
from limpet.voice.events import Asking, StateChanged, VoiceEvent
from limpet.voice.resident import Microphone

if TYPE_CHECKING:
    from limpet.server.voice_device import Browser
    from limpet.voice.session import Session

Source = Literal["browser", "microphone", "terminal"]


class Voices:
    """One browser talks at a time and the microphone gives way to it, or they would answer each other."""

    def __init__(self, assistant: Assistant, hub: Hub) -> None:
        self._assistant, self._hub = assistant, hub
        self.microphone = Microphone(
            assistant,
            partial(self.show, "microphone"),
            hub.ask,
            lambda: self._chat(None, None),
            lambda: self.is_busy,
        )
        self.standing: dict[tuple[Source, str], Frame] = {}
        """Each source's latest state and question, for a HUD that opens late."""
        self._browser: Browser | None = None
        self._session: Session | None = None
        self._call: asyncio.Task[None] | None = None
        self._caller: Client | None = None

    @property
    def is_busy(self) -> bool:
        return self._call is not None

    async def run(self) -> None:
        try:
            await asyncio.Future()
        finally:
            await self._hang_up()

    def show(self, source: Source, event: VoiceEvent) -> None:
        frame = msgspec.to_builtins(event) | {"source": source}
        if isinstance(event, StateChanged | Asking):
            self.standing[source, frame["type"]] = frame
        self._hub.broadcast(frame)

    async def talk(self, client: Client, session_id: str, *, wake: bool) -> bool:
        """Until the client stops or leaves. Returns whether another took over instead."""
        require_extra()
        self._caller = client
        await self._hang_up()
        self._call = call = asyncio.create_task(self._converse(client, session_id, wake))
        await asyncio.wait([call])
        if self._call is call:
            self._call = self._session = self._browser = None
        if not call.cancelled():
            call.result()
        return self._caller is not client

    def stop(self, client: Client) -> None:
        if self._caller is client:
            self._cancel()

    def browser_of(self, client: Client) -> "Browser | None":
        return self._browser if self._browser and self._browser.client is client else None

    def session(self, source: Source) -> "Session":
        session = {"browser": self._session, "microphone": self.microphone.session}.get(source)
        if not session:
            raise LimpetError("Voice is not running in the service. Start it, then try again.")
        return session

    async def _converse(self, client: Client, session_id: str, wake: bool) -> None:
        for module in ("limpet.server.voice_device", "limpet.voice.session"):
            await in_thread(partial(import_module, module))  # Here, numpy's import would stall every client.
        from limpet.server.voice_device import Browser
        from limpet.voice.session import Session

        self._browser = browser = Browser(client, lambda down: session.press() if down else session.release())
        self._session = session = Session(
            self._assistant,
            browser,
            partial(self.show, "browser"),
            wake=wake,
            screen=self._hub.ask,
            chat=self._chat(session_id, client),
        )
        client.watching = True
        self._hub.look_at(client, session_id)
        await session.run()

    async def _hang_up(self) -> None:
        while self._call and not self._call.done():
            self._cancel()
            await asyncio.wait([self._call])

    def _cancel(self) -> None:
        if self._call and not self._call.cancelling():  # A second cancel would cut its tidying short.
            self._call.cancel()

    def _chat(self, session_id: str | None, client: Client | None) -> SpokenChat:
        chat = self._assistant.session(session_id, channel="voice", folder=None)
        return SpokenChat(chat, self._hub, client)
