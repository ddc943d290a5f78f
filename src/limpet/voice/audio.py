"""Sound as voice handles it: mono floats from -1 to 1, at one rate going in and another coming out."""

import io
import os
from collections.abc import AsyncGenerator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from limpet.errors import LimpetError, UsageError

MICROPHONE_RATE = 16_000
SPEAKER_RATE = 24_000
BLOCK_SECONDS = 0.02
MAX_CLIP_MINUTES = 30
MOST_THREADS = 4

Samples = NDArray[np.float32]


class DeviceError(LimpetError):
    pass


class Device(Protocol):
    """A microphone and a loudspeaker in one room."""

    @property
    def cancels_echo(self) -> bool:
        """Whether its frames are free of what it plays. If not, they are ignored while it speaks."""

    def frames(self) -> AsyncGenerator[Samples, None]:
        """Blocks of any size at `MICROPHONE_RATE`, silence included: they are the session's clock.

        When they end, the session finishes its reply and ends too.
        """

    def play(self, samples: Samples) -> None:
        """Queue sound at `SPEAKER_RATE`, without waiting."""

    @property
    def unplayed(self) -> float:
        """The seconds of queued sound that have not been heard yet."""

    def stop(self) -> None:
        """Drop what is queued, at once."""

    def relearn_echo(self) -> None:
        """It was stopped for nothing, as happens when the volume is turned up or the loudspeaker is moved."""


def thread_count() -> int:
    """How many threads a speech model may use."""
    return int(os.environ.get("OMP_NUM_THREADS") or min(os.cpu_count() or 1, MOST_THREADS))


def from_pcm(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return (samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def silence(length: float) -> Samples:
    return np.zeros(round(length), np.float32)


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    import soxr

    return np.asarray(soxr.resample(samples, rate, new_rate), np.float32)


def decode(data: bytes, name: str = "That recording") -> Samples:
    """A sound file in any usual format, at `MICROPHONE_RATE`."""
    import av

    resampler, pcm = av.AudioResampler("s16", "mono", MICROPHONE_RATE), bytearray()
    # Not playlists, which would have the decoder open the files and addresses that they name.
    formats = {"format_whitelist": "wav,ogg,mp3,mov,aac,flac,matroska,amr,aiff,caf"}
    try:
        with av.open(io.BytesIO(data), "r", options=formats) as file:
            for frame in file.decode(audio=0):
                pcm += b"".join(each.to_ndarray().tobytes() for each in resampler.resample(frame))
                if len(pcm) > 2 * MICROPHONE_RATE * 60 * MAX_CLIP_MINUTES:
                    raise UsageError(f"{name} is over {MAX_CLIP_MINUTES} minutes long. Send it in parts.")
    except (av.FFmpegError, IndexError, ValueError):
        raise UsageError(f"{name} holds no sound that Limpet can read. Use WAV, Ogg, MP3 or M4A.") from None
    return from_pcm(bytes(pcm))
