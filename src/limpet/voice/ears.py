"""Turns the microphone's frames into utterances. Its only clock is the sound itself."""

import asyncio
from collections import deque
from typing import Protocol

import numpy as np

from limpet.voice.audio import Samples, silence
from limpet.voice.detector import FRAME, LEAD_FRAMES, SPEECH, Detector
from limpet.voice.utterance import Utterance
from limpet.voice.wake import Wake

ONSET_FRAMES = 2
STILL_SPEECH = 0.35
KEPT_FRAMES = 100


class Listener(Protocol):
    @property
    def is_attending(self) -> bool:
        """Whether speech is meant for it without the wake phrase."""

    def overheard(self, frame: Samples, is_speech: bool) -> bool:
        """It gets every frame first, and has the last word on whether that is speech."""

    def began(self, opening: str | None) -> Utterance:
        """`opening` is None unless it began with the wake phrase."""

    def went_on(self) -> None:
        """The words that were offered were not all."""

    def read(self, words: str) -> None: ...

    def offered(self, words: str, speech_seconds: float) -> None:
        """The owner seems to have finished."""

    def ended(self) -> None: ...


class Ears:
    def __init__(self, detector: Detector, wake: Wake | None, listener: Listener) -> None:
        self._detector, self._wake, self._listener = detector, wake, listener
        self._recent: deque[tuple[Samples, bool]] = deque(maxlen=KEPT_FRAMES)
        self._remainder = silence(0)
        self._run = 0
        self.utterance: Utterance | None = None
        self.is_pressed = False

    async def hear(self, block: Samples) -> None:
        samples = np.concatenate([self._remainder, block])
        whole = len(samples) // FRAME * FRAME
        self._remainder = samples[whole:]
        for frame in samples[:whole].reshape(-1, FRAME):
            await self._step(frame)

    def press(self) -> None:
        self.is_pressed = True
        if self.utterance and self.utterance.offered:
            self.close()
        if not self.utterance:
            self._begin(0, None)

    def release(self) -> None:
        if self.is_pressed and self.utterance:
            self.utterance.end()
        self.is_pressed = False
        self._advance()

    def close(self) -> None:
        if self.utterance:
            self.utterance.close()
            self.utterance = None
            self._listener.ended()

    async def _step(self, frame: Samples) -> None:
        threshold = STILL_SPEECH if self._run >= ONSET_FRAMES else SPEECH
        self._run = self._run + 1 if self._detector(frame) > threshold else 0
        is_speech = self._listener.overheard(frame, self._run >= ONSET_FRAMES)
        self._recent.append((frame, is_speech))
        if self.utterance:
            if is_speech and self.utterance.offered:
                self._listener.went_on()
            self.utterance.add(frame, is_speech or self.is_pressed)
        elif self._listener.is_attending:
            if is_speech:
                self._begin(LEAD_FRAMES, None)
        elif self._wake and (frames := await self._wake.hear(frame, is_speech)) and not self.utterance:
            self._begin(frames, self._wake.opening)
        self._advance()

    def _begin(self, frames: int, opening: str | None) -> None:
        self.utterance = self._listener.began(opening)
        for frame, is_speech in list(self._recent)[max(len(self._recent) - frames, 0) :]:
            self.utterance.add(frame, is_speech)

    def _advance(self) -> None:
        if not (utterance := self.utterance):
            return
        if utterance.read_if_paused() and utterance.reading:
            utterance.reading.add_done_callback(self._was_read)
        if not utterance.offered and utterance.is_ripe:
            utterance.offered = True
            self._listener.offered(utterance.words or "", utterance.speech_seconds)
        if utterance.is_over:
            self.close()

    def _was_read(self, reading: asyncio.Task[str]) -> None:
        if reading.cancelled() or reading.exception():  # The next frame raises a failure.
            return
        if self.utterance and (words := self.utterance.words):
            self._listener.read(words)
        self._advance()
