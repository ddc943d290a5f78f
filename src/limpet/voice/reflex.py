"""Pauses a reply at the first sound that stands out from its echo, before that is known to be speech.

A browser's canceller muffles the start of a word, and the speech detector takes no hiss for speech. Waiting
for both would play on through most of "Stop".
"""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

import numpy as np

from limpet.voice.audio import Samples
from limpet.voice.detector import FRAME, FRAME_SECONDS
from limpet.voice.mouth import Mouth

BANDS = (4, 24, 64, 128)
"""The bin at which each begins: 125, 750, 2,000 and 4,000 Hz."""
MARGINS = np.array([14, 14, 8, 6])
"""Decibels over each band's recent peak. What is left of an echo is mostly low."""
KEPT_FRAMES, NEEDED_FRAMES, RISING_FRAMES = 32, 8, 3
SUSPECTED_FRAMES = 15
HEADROOM_DECIBELS = 3
FADE_DECIBELS = 10 / 60 * FRAME_SECONDS
SETTLING_FRAMES, LEARNING_FRAMES = 60, 300
"""A new canceller lets bursts through for two seconds. After ten, it has shown what else it lets through."""
HISS_DECIBELS, WORD_DECIBELS, VOWEL_DECIBELS = 24, 12, 7
"""How far under the owner's usual loudness a sound may be: to pause for, the same while the canceller
learns, and to take for speech."""


@dataclass
class _Suspicion:
    peaks: Samples
    """Of the echo, before it."""
    frames: int = 0
    loudest: float = -np.inf
    has_paused: bool = False
    is_speech: bool = False


class Reflex:
    """It pauses only for what is louder than every recent false alarm, so it does not stutter."""

    def __init__(self, mouth: Mouth) -> None:
        self._mouth = mouth
        self._echo: deque[Samples] = deque(maxlen=KEPT_FRAMES)
        self._owner: deque[float] = deque(maxlen=LEARNING_FRAMES)
        self._suspicion: _Suspicion | None = None
        self._played = 0
        self._false_alarm = -np.inf

    @property
    def is_holding(self) -> bool:
        return bool(self._suspicion and self._suspicion.has_paused and not self._suspicion.is_speech)

    def hear(self, frame: Samples, is_speech: bool) -> bool:
        """Returns whether it is speech. The detector can miss a word whose start the canceller cut off."""
        if self._mouth.is_audible and not is_speech:
            self._watch_echo(_bands(frame))
        if self._suspicion:
            return self._follow(self._suspicion, frame, is_speech)
        if is_speech:
            self._owner.append(_loudness(frame))
        return is_speech

    def _watch_echo(self, bands: Samples) -> None:
        self._played += 1
        self._false_alarm -= FADE_DECIBELS
        if not self._suspicion and len(self._echo) >= NEEDED_FRAMES:
            peaks = np.max(list(self._echo)[:-RISING_FRAMES], axis=0)
            if (bands - peaks > MARGINS).any():
                self._suspicion = _Suspicion(peaks)
        if not self._suspicion:
            self._echo.append(bands)

    def _follow(self, suspicion: _Suspicion, frame: Samples, is_speech: bool) -> bool:
        """Once there is speech, its utterance decides whether the reply goes on."""
        if (_bands(frame) - suspicion.peaks > MARGINS).any():
            loudness = _loudness(frame)
            suspicion.loudest = max(suspicion.loudest, loudness)
            if suspicion.has_paused:
                is_speech |= loudness > max(self._bar, self._usual - VOWEL_DECIBELS)
            elif loudness > self._bar and not suspicion.is_speech:
                suspicion.has_paused, suspicion.frames = True, 0
                self._mouth.pause()
        suspicion.is_speech |= is_speech
        suspicion.frames += 1
        if suspicion.frames > SUSPECTED_FRAMES:
            self._settle(suspicion)
        return is_speech

    def _settle(self, suspicion: _Suspicion) -> None:
        if self.is_holding:
            self._mouth.resume()
        if not suspicion.is_speech and (suspicion.has_paused or self._played > SETTLING_FRAMES):
            self._false_alarm = max(self._false_alarm, suspicion.loudest)
        self._suspicion = None

    @property
    def _usual(self) -> float:
        return median(self._owner or [0])

    @property
    def _bar(self) -> float:
        under = WORD_DECIBELS if self._played < LEARNING_FRAMES else HISS_DECIBELS
        return max(self._false_alarm + HEADROOM_DECIBELS, self._usual - under)


def _bands(frame: Samples) -> Samples:
    power = np.abs(np.fft.rfft(frame * np.hanning(FRAME))) ** 2
    return np.asarray(10 * np.log10(np.add.reduceat(power, BANDS) + 1e-9), np.float32)


def _loudness(frame: Samples) -> float:
    return math.log10(float(frame.std()) + 1e-9) * 20
