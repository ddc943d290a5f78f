"""Speaks clauses in order, and knows how much of them has been heard."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass

import numpy as np

from limpet.errors import one_line
from limpet.voice.audio import SPEAKER_RATE, Device, Samples
from limpet.voice.engines import Synthesiser
from limpet.voice.events import Problem, Saying, Show

AHEAD_SECONDS = 5
REWIND = SPEAKER_RATE // 2
POLL_SECONDS = 0.02


@dataclass
class _Clause:
    text: str
    start: int
    end: int


class Mouth:
    def __init__(self, device: Device, voices: Callable[[], list[Synthesiser]], show: Show) -> None:
        """`voices` gives the chosen one first, then any to fall back on."""
        self._device, self._voices, self._show = device, voices, show
        self._waiting: deque[str] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._clauses: list[_Clause] = []
        self._sound: list[Samples] = []
        self._length = self._shown = 0
        self._paused_at: int | None = None
        self._failed: list[Synthesiser] = []

    def say(self, text: str) -> None:
        self._waiting.append(text)
        if not self._is_working:
            self._worker = asyncio.create_task(self._work())

    def show_progress(self) -> None:
        """Shows each clause that has begun to play since it was last asked."""
        while self._shown < len(self._clauses) and self._clauses[self._shown].start <= self._position:
            self._show(Saying(self._clauses[self._shown].text))
            self._shown += 1

    def pause(self) -> None:
        self._paused_at = self._position
        self._device.stop()

    def resume(self) -> None:
        position, self._paused_at = self._paused_at, None
        if position is not None and position < self._length:
            if position:
                self._device.relearn_echo()
            self._device.play(np.concatenate(self._sound)[max(position - REWIND, 0) :])

    def clear(self) -> None:
        """Falls silent, and forgets what it had to say."""
        if self._worker:
            self._worker.cancel()
        self._device.stop()
        self._waiting.clear()
        self._worker, self._paused_at, self._length, self._shown = None, None, 0, 0
        self._clauses, self._sound, self._failed = [], [], []

    @property
    def is_audible(self) -> bool:
        return self._device.unplayed > 0

    @property
    def has_more(self) -> bool:
        return self._is_working or self._position < self._length

    async def finished(self) -> None:
        while self.has_more:  # noqa: ASYNC110 - a device tells only when asked
            await asyncio.sleep(POLL_SECONDS)

    def heard(self, ahead: float = 0) -> str:
        """The words played since it was last cleared, and those of the next `ahead` seconds."""
        position, words = self._position + ahead * SPEAKER_RATE, []
        for clause in self._clauses:
            share = (position - clause.start) / max(clause.end - clause.start, 1)
            words += clause.text.split()[: max(int(share * len(clause.text.split())), 0)]
        return " ".join(words)

    @property
    def _is_working(self) -> bool:
        return bool(self._worker and not self._worker.done())

    @property
    def _position(self) -> int:
        if self._paused_at is not None:
            return self._paused_at
        return self._length - round(self._device.unplayed * SPEAKER_RATE)

    async def _work(self) -> None:
        while self._waiting:
            # What is made far ahead is wasted by an interruption, and takes the cores that must hear one.
            if self._paused_at is not None or self._device.unplayed > AHEAD_SECONDS:
                await asyncio.sleep(POLL_SECONDS)
            else:
                await self._speak(self._waiting.popleft())

    async def _speak(self, text: str) -> None:
        clause = _Clause(text, self._length, self._length)
        for voice in (each for each in self._voices() if each not in self._failed):
            try:
                async with aclosing(voice.say(text)) as sound:
                    async for samples in sound:
                        self._play(samples, clause)
                return
            except Exception as error:  # noqa: BLE001 - the next voice, or the next reply, may work
                self._failed.append(voice)
                self._show(Problem(one_line(error)))

    def _play(self, samples: Samples, clause: _Clause) -> None:
        if clause.end == clause.start:
            self._clauses.append(clause)
        self._sound.append(samples)
        clause.end = self._length = self._length + len(samples)
        if self._paused_at is None:
            self._device.play(samples)
