"""A room whose microphone picks up the loudspeaker, with the real canceller between them."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from limpet.voice.audio import BLOCK_SECONDS, silence
from limpet.voice.duplex import Duplex
from limpet.voice.events import Transcript
from limpet.voice.recordings import HEARD, PLAYED
from limpet.voice.session import Session
from tests.fakes.acoustics import Echo


class Interruption(NamedTuple):
    delay: float
    """The seconds until the loudspeaker fell silent, and stayed so while the owner spoke."""
    stutters: int
    """How often it had stopped for its own echo."""
    heard: list[str]
    """What it took for the owner's words, after the question."""


class EchoingRoom(Duplex):
    """Its clock runs as fast as it can while anyone speaks."""

    def __init__(self, acoustics):
        super().__init__(cancel_echo=True)
        self._owner, self._echo = silence(0), Echo(acoustics)
        self._hiss = np.random.default_rng(0)
        self._stepped = asyncio.Event()
        self.now = self.spoken = self.audible_at = self.stops = 0

    def stop(self):
        self.stops += bool(self.unplayed)
        super().stop()

    async def frames(self):
        while True:
            await asyncio.sleep(0 if self.unplayed > 1 or len(self._owner) else BLOCK_SECONDS)
            self.now += BLOCK_SECONDS
            if self.unplayed:
                self.spoken, self.audible_at = self.spoken + BLOCK_SECONDS, self.now
            block = self._echo.of(self.render(PLAYED)) + self._hiss.normal(0, 0.001, HEARD)
            block[: len(self._owner)] += self._owner[:HEARD]
            self._owner = self._owner[HEARD:]
            yield self.capture(block.astype(np.float32))
            self._stepped.set()
            self._stepped.clear()

    async def interrupt(self, assistant, question, interruption, after=2.5):
        """Asks, and cuts in when the reply has played for `after` seconds."""
        self._owner, heard = question, []

        def show(event):
            if isinstance(event, Transcript) and event.final:
                heard.append(event.text)

        running = asyncio.create_task(Session(assistant, self, show, wake=False).run())
        try:
            await self._until(lambda: self.spoken >= after and self.unplayed > 1)
            self._owner, began, stutters = interruption, self.now, self.stops
            await self._until(lambda: not len(self._owner))
            delay, ended = self.audible_at - began, self.now
            await self._until(lambda: heard[1:] or self.audible_at > ended + 1)
            return Interruption(delay, stutters, heard[1:])
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

    async def _until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                await self._stepped.wait()
