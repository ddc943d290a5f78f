"""A recording in place of the microphone, and a WAV file in place of the loudspeaker, on one timeline."""

import asyncio
import time
import wave
from collections.abc import AsyncGenerator
from typing import BinaryIO

import numpy as np

from limpet.voice.audio import BLOCK_SECONDS, MICROPHONE_RATE, SPEAKER_RATE, Samples, silence, to_pcm
from limpet.voice.duplex import Duplex

HEARD, PLAYED = round(MICROPHONE_RATE * BLOCK_SECONDS), round(SPEAKER_RATE * BLOCK_SECONDS)
TRAILING_SECONDS = 1.5


class Recordings(Duplex):
    def __init__(self, heard: Samples) -> None:
        super().__init__(cancel_echo=False)
        self._heard = np.concatenate([heard, silence(TRAILING_SECONDS * MICROPHONE_RATE)])
        self._played: list[Samples] = []
        self._started: float | None = None

    @property
    def cancels_echo(self) -> bool:
        """What it plays never reaches the recording."""
        return True

    @property
    def unplayed(self) -> float:
        self._catch_up()
        return super().unplayed

    def play(self, samples: Samples) -> None:
        self._catch_up()
        super().play(samples)

    def stop(self) -> None:
        self._catch_up()
        super().stop()

    async def frames(self) -> AsyncGenerator[Samples, None]:
        self._started = started = time.monotonic()
        for end in range(HEARD, len(self._heard), HEARD):
            await asyncio.sleep(started + end / MICROPHONE_RATE - time.monotonic())
            yield self._heard[end - HEARD : end]

    def save(self, file: BinaryIO) -> None:
        self._catch_up()
        with wave.open(file, "wb") as output:
            output.setparams((1, 2, SPEAKER_RATE, 0, "NONE", ""))
            output.writeframes(b"".join(map(to_pcm, self._played)))

    def _catch_up(self) -> None:
        """Plays up to this moment, so that no sound is recorded earlier than it was made."""
        while self._started and len(self._played) * BLOCK_SECONDS < time.monotonic() - self._started:
            self._played.append(self.render(PLAYED))
