"""A device and engines without real sound. A word is a steady level: its number in `WORDS`."""

import asyncio
import time
from contextlib import suppress
from itertools import groupby

import numpy as np

from limpet.voice.audio import SPEAKER_RATE
from limpet.voice.detector import FRAME, FRAME_SECONDS
from limpet.voice.duplex import Duplex
from limpet.voice.events import Problem, Saying

WORDS = ["", "(cough)"]
HISS = np.random.default_rng(0).standard_normal(FRAME)
WORD_FRAMES = 8
WORD_SECONDS = WORD_FRAMES * FRAME_SECONDS


def level(word):
    if word not in WORDS:
        WORDS.append(word)
    return WORDS.index(word) / 4096


def word_of(samples):
    return WORDS[round(samples[0] * 4096)]


class Engine:
    """Both a recogniser and a synthesiser."""

    def __init__(self):
        self.heard, self.said, self.error = [], [], None

    def listen(self, names, on_words=None, opening=""):
        return _Hearing(self)

    async def use(self, work):
        pass

    async def say(self, text):
        if self.error:
            raise self.error
        self.said.append(text)
        yield np.repeat(np.float32([level(word) for word in text.split()]), int(WORD_SECONDS * SPEAKER_RATE))


class _Hearing:
    def __init__(self, engine):
        self.engine, self.words = engine, []

    def feed(self, samples):
        self.words.append(word_of(samples))
        self.engine.heard.append(self.words[-1])

    async def text(self):
        if self.engine.error:
            raise self.engine.error
        return " ".join(word for word, _ in groupby(self.words) if word not in WORDS[:2])

    def close(self):
        pass


class Wake:
    opening = "Hey Limpet"

    async def hear(self, frame, is_speech):
        return 1 + WORD_FRAMES if word_of(frame) == "Limpet," else 0


class Room(Duplex):
    cancels_echo = True

    def __init__(self, engines, cancels_echo):
        super().__init__(cancel_echo=False)
        self.engines, self.cancels_echo = engines, cancels_echo
        self.echoing, self.hiss = False, 0
        self.events, self.played = [], []
        self._frames = asyncio.Queue()

    async def frames(self):
        while True:
            yield await self._frames.get()
            self._frames.task_done()

    async def step(self, word=""):
        playing = word_of(self.render(round(FRAME_SECONDS * SPEAKER_RATE)))
        self.played.append(playing)
        self._frames.put_nowait(np.float32(level(word or playing * self.echoing) + self.hiss * HISS))
        taken = asyncio.ensure_future(self._frames.join())
        await asyncio.wait([taken, self.running], return_when=asyncio.FIRST_COMPLETED)
        if self.running.done():
            taken.cancel()
            self.running.result()

    async def hears(self, text):
        for word in text.split():
            for _ in range(WORD_FRAMES):
                await self.step(word)

    async def wait(self, seconds):
        for _ in range(round(seconds / FRAME_SECONDS)):
            await self.step()

    async def until(self, condition, *, frozen=False):
        """Lets real time pass, and unless `frozen`, the room's own."""
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, (self.said, self.problems)
            await asyncio.sleep(0.001)
            if not frozen and (
                self.unplayed or self.session.state == "listening" or self.session._ears.utterance
            ):
                await self.step()

    async def says(self, text):
        """Waits until that clause has been played."""
        await self.until(lambda: text in " ".join(self.said) and not self.session._mouth.has_more)
        await self.until(lambda: self.session.state != "speaking")
        await asyncio.sleep(0.03)
        await self.wait(0.4)

    async def leave(self):
        self.running.cancel()
        with suppress(asyncio.CancelledError):
            await self.running

    @property
    def said(self):
        return [event.text for event in self.events if isinstance(event, Saying)]

    @property
    def problems(self):
        return [event.message for event in self.events if isinstance(event, Problem)]
