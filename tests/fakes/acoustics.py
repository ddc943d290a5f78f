"""What a room does to the loudspeaker's sound on its way to the microphone."""

from typing import NamedTuple

import numpy as np

from limpet.voice.audio import MICROPHONE_RATE, SPEAKER_RATE

REFLECTIONS = {0: 1, 0.007: -0.375, 0.021: 0.2, 0.05: 0.075}
"""The strength of each, by its seconds after the direct sound."""
TAPS, CUTOFF = np.arange(-24, 25), 0.62
"""Of the filter through which the microphone samples the air, at moments of its own."""


class Acoustics(NamedTuple):
    strength: float = 0.4
    """Of the direct echo. At 1 it is as loud as the owner."""
    delay: float = 0.06
    reverberation: float = 0
    """The seconds in which it dies away by 60 dB."""
    overdrive: float = 0
    """How hard the loudspeaker clips."""
    drift: float = 0
    """The seconds that the delay gains in a second, since the two devices have a clock each."""
    seed: int = 0

    @classmethod
    def at_random(cls, seed):
        ranges = (0.15, 0.8), (0.03, 0.2), (0.2, 0.6), (0, 3), (-1e-4, 1e-4)
        return cls(*np.random.default_rng(seed).uniform(*np.transpose(ranges)), seed)


class Echo:
    def __init__(self, acoustics):
        self._acoustics, self._now = acoustics, 0
        self._aired, self._ringing = np.zeros(SPEAKER_RATE), np.zeros(MICROPHONE_RATE)
        times = np.arange(round(max(acoustics.reverberation, 0.06) * MICROPHONE_RATE)) / MICROPHONE_RATE
        response = np.zeros(len(times))
        if acoustics.reverberation:  # With a quarter of the direct sound's power.
            response = np.random.default_rng(acoustics.seed).standard_normal(len(times))
            response *= 1000 ** (-times / acoustics.reverberation)
            response *= 0.5 / np.linalg.norm(response)
        for after, strength in REFLECTIONS.items():
            response[round(after * MICROPHONE_RATE)] += strength
        self._response = np.fft.rfft(acoustics.strength * response, MICROPHONE_RATE)

    def of(self, played):
        """What reaches the microphone while this block is played."""
        room, count = self._acoustics, len(played) * MICROPHONE_RATE // SPEAKER_RATE
        if room.overdrive:
            played = np.tanh(room.overdrive * (played + 0.1 * played**2)) / room.overdrive
        self._aired = np.concatenate([self._aired[-SPEAKER_RATE:], played])
        times = np.arange(count) / MICROPHONE_RATE
        places = SPEAKER_RATE * (1 + times - room.delay - room.drift * (self._now + times))[:, None]
        self._now += count / MICROPHONE_RATE
        around = places.astype(int) + TAPS
        offsets = (around - places).astype(np.float32)
        weights = CUTOFF * np.sinc(CUTOFF * offsets) * np.cos(np.pi * offsets / len(TAPS)) ** 2
        arrived = (self._aired[around] * weights).sum(axis=1)
        self._ringing += np.fft.irfft(np.fft.rfft(arrived, MICROPHONE_RATE) * self._response)
        block, self._ringing = self._ringing[:count], np.concatenate([self._ringing[count:], np.zeros(count)])
        return block
