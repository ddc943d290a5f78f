"""Takes the loudspeaker's echo out of the microphone's sound.

It predicts the echo's power at each frequency from what was played, and lets through only what exceeds that.
Phase is left out, so reverberation, a loudspeaker that distorts and two clocks that drift do not upset it.
A telephony canceller cuts the first syllables of whoever talks over it, and those are all of "Stop".
"""

import numpy as np
from numpy.typing import NDArray

from limpet.voice.audio import BLOCK_SECONDS, MICROPHONE_RATE, SPEAKER_RATE, Samples, silence

BANDS, BAND_BINS = 10, 32
BINS = BANDS * BAND_BINS
TELLING_BINS = slice(4, 280)
"""100 to 7,000 Hz. Below is rumble, and above is what a microphone folds down from higher still."""
LAGS = 55
"""How many blocks late the echo may come. Whatever is older counts as one, and fades."""
FADE = 0.8
DISTORTION = 1e-3
"""The share of the echo that a loudspeaker may scatter over all frequencies."""
NOISE = 1e-5
"""The power of the steady noise in a bin, at a weight of one."""
MARGIN, SHARE, FAINTEST = 20, 0.06, 2e-7
"""A bin stands out at `MARGIN` times its prediction, and a block if such bins add `SHARE` to all of that."""
OPEN_BLOCKS, OVERESTIMATE = 15, 3
"""Sound then passes for this long, less so many times the predicted echo. At other times none does."""
STRONGEST_BINS, MOST_SWELL = 32, 8

FIRST_WEIGHTS = 0.3, 0.003
"""From the shortest lag to the longest."""
LEAST_WEIGHT, DOUBT = 1e-4, 4
REMEMBERED_BLOCKS = 64
OUTLIER, INERTIA = 3, 10


class Canceller:
    """It takes one block at a time, and its sound is one block late."""

    def __init__(self) -> None:
        self._loudspeaker, self._microphone = _Spectra(SPEAKER_RATE), _Spectra(MICROPHONE_RATE)
        self._lagged = np.zeros((LAGS, BINS), np.float32)
        self._path = _EchoPath()
        self._overlap = silence(MICROPHONE_RATE * BLOCK_SECONDS)
        self._stood_out = False
        self._open_for = 0

    def relearn(self) -> None:
        self._path, self._open_for = _EchoPath(least=DOUBT * self._path.weights), 0

    def played(self, block: Samples) -> None:
        power = np.abs(self._loudspeaker.next(block)) ** 2
        power = np.convolve(power, [0.25, 0.5, 0.25], "same")
        older = self._lagged[-2] + FADE * self._lagged[-1]
        self._lagged = np.vstack([power, self._lagged[:-2], older], dtype=np.float32)

    def cleaned(self, block: Samples) -> Samples:
        spectrum, lagged = self._microphone.next(block), self._lagged
        heard = np.abs(spectrum) ** 2 + np.float32(1e-13)
        echo, noise = self._path.predict(lagged)
        echo *= _swell(heard, echo + noise)
        self._watch(heard, echo + noise)
        if lagged[0].any():  # Once the reply has stopped, the sound is mostly the owner's.
            self._path.learn(lagged, heard)
        is_open = self._open_for > 0 or echo.sum() < noise.sum()
        spectrum *= is_open * (1 - OVERESTIMATE * echo / heard).clip(0)
        pair = np.fft.irfft(spectrum, 2 * len(block), norm="forward").astype(np.float32)
        first, second = np.split(pair, 2)
        block, self._overlap = first + self._overlap, second
        return block

    def _watch(self, heard: Samples, expected: Samples) -> None:
        """Two blocks in a row that stand out are somebody else."""
        excess = (heard * (heard > MARGIN * expected))[TELLING_BINS].sum()
        stands_out = bool(excess > SHARE * expected.sum() + FAINTEST)
        self._open_for = OPEN_BLOCKS if stands_out and self._stood_out else self._open_for - 1
        self._stood_out = stands_out


def _swell(heard: Samples, expected: Samples) -> float:
    """How much louder the whole echo is than was learnt, as when the volume or a gain control has moved."""
    strongest = np.argpartition(expected, -STRONGEST_BINS)[-STRONGEST_BINS:]
    return float(np.clip(np.median(heard[strongest] / expected[strongest]), 1, MOST_SWELL))


class _EchoPath:
    """In each band, a weight for each lag and one for the noise. They begin too high, which is safe."""

    def __init__(self, least: Samples | float = 0) -> None:
        first = np.geomspace(*FIRST_WEIGHTS, LAGS + 1, dtype=np.float32)
        self.weights = np.maximum(np.tile(first, (BANDS, 1)), least)
        self._causes = np.zeros((BANDS, LAGS + 1, 0), np.float32)
        self._heard = np.zeros((BANDS, 0), np.float32)

    def predict(self, lagged: Samples) -> tuple[Samples, Samples]:
        """The power of the echo and of the noise, in each bin."""
        echo = np.einsum("bl,lbk->bk", self.weights[:, :-1], lagged.reshape(LAGS, BANDS, -1))
        return echo.ravel() + DISTORTION * echo.mean(), np.repeat(NOISE * self.weights[:, -1], BAND_BINS)

    def learn(self, lagged: Samples, heard: Samples) -> None:
        kept = REMEMBERED_BLOCKS * BAND_BINS
        causes = np.vstack([lagged, np.full(BINS, NOISE, np.float32)]).reshape(LAGS + 1, BANDS, -1)
        self._causes = np.dstack([self._causes, causes.swapaxes(0, 1)])[..., -kept:]
        self._heard = np.hstack([self._heard, heard.reshape(BANDS, -1)])[..., -kept:]
        self._fit()

    def _fit(self) -> None:
        """A step of non-negative regression on the Itakura-Saito divergence, which weighs errors as ratios.

        A bin counts for `OUTLIER` times its prediction at most, so that the owner's voice teaches it little.
        """
        weights, causes = self.weights, self._causes
        inverse = 1 / np.einsum("bl,blk->bk", weights, causes)
        found = np.einsum("blk,bk->bl", causes, (self._heard * inverse).clip(max=OUTLIER) * inverse)
        due = np.einsum("blk,bk->bl", causes, inverse)
        weights = weights * (weights * found + INERTIA) / (weights * due + INERTIA)
        # A weight that reached zero could not grow again when the delay changes.
        self.weights = weights.clip(LEAST_WEIGHT * weights[:, :-1].max(axis=1, keepdims=True))


class _Spectra:
    """Of each block with the one before. At either rate, a bin is 25 Hz wide."""

    def __init__(self, rate: int) -> None:
        self._last = silence(rate * BLOCK_SECONDS)
        self._window = np.hanning(2 * len(self._last) + 1)[:-1].astype(np.float32)

    def next(self, block: Samples) -> NDArray[np.complex64]:
        pair, self._last = np.concatenate([self._last, block]), block
        return np.fft.rfft(pair * self._window, norm="forward")[:BINS].astype(np.complex64)
