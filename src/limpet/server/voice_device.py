"""A browser's microphone and loudspeaker, as one more audio device."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable

from limpet.server.client import Client
from limpet.voice.audio import SPEAKER_RATE, DeviceError, Samples, from_pcm, to_pcm

BACKLOG_BLOCKS = 250
"""Ten seconds of the app's blocks. What is said while the models load is kept, up to this."""
LOOK_SECONDS = 0.5
STALLED_SECONDS = 15


class Browser:
    def __init__(self, client: Client, on_press: Callable[[bool], None]) -> None:
        self.client = client
        self.cancels_echo = False
        self._on_press = on_press
        self._blocks: deque[tuple[bytes, bool]] = deque(maxlen=BACKLOG_BLOCKS)
        self._arrived = asyncio.Event()
        self._heard_at = time.monotonic()
        self._sent = self._played = 0

    def receive(self, pcm: bytes, *, pressed: bool, played: int) -> None:
        """`played` counts the samples that have left the loudspeaker or been dropped, since the start."""
        self._played = min(max(self._played, played), self._sent)
        self._blocks.append((pcm, pressed))
        self._heard_at = time.monotonic()
        self._arrived.set()

    async def frames(self) -> AsyncGenerator[Samples, None]:
        was_pressed = False
        while True:
            pcm, pressed = await self._next()
            if pressed != was_pressed:  # Told with the sound, so that a backlog cannot part them.
                self._on_press(was_pressed := pressed)
            yield from_pcm(pcm)
            await asyncio.sleep(0)

    def play(self, samples: Samples) -> None:
        self._sent += len(samples)
        self.client.send({"type": "voice_play", "pcm": to_pcm(samples)})

    @property
    def unplayed(self) -> float:
        return (self._sent - self._played) / SPEAKER_RATE

    def stop(self) -> None:
        if self._played < self._sent:
            self._played = self._sent
            self.client.send({"type": "voice_hush"})

    def relearn_echo(self) -> None:
        """The browser's canceller is its own."""

    async def _next(self) -> tuple[bytes, bool]:
        while not self.client.closed:
            if self._blocks:
                return self._blocks.popleft()
            if time.monotonic() - self._heard_at > STALLED_SECONDS:
                break
            self._arrived.clear()
            look = asyncio.get_running_loop().call_later(LOOK_SECONDS, self._arrived.set)
            await self._arrived.wait()
            look.cancel()
        raise DeviceError("No sound is coming from the browser. Check the microphone, then try again.")
