"""What the sound card and the pair of files share: a queue of sound to play, and echo cancellation."""

import threading

import numpy as np

from limpet.voice.audio import SPEAKER_RATE, Samples, silence
from limpet.voice.canceller import Canceller

ECHO_TAIL_SECONDS = 1.5


class Duplex:
    """All of a `Device` but its frames. `render` and `capture` may be called from other threads."""

    def __init__(self, *, cancel_echo: bool) -> None:
        self._queue = silence(0)
        self._lock = threading.Lock()
        self._since_sound = np.inf
        self._canceller = Canceller() if cancel_echo else None

    @property
    def cancels_echo(self) -> bool:
        return self._canceller is not None

    @property
    def unplayed(self) -> float:
        return len(self._queue) / SPEAKER_RATE

    def play(self, samples: Samples) -> None:
        with self._lock:
            self._queue = np.concatenate([self._queue, samples])

    def stop(self) -> None:
        with self._lock:
            self._queue = silence(0)

    def relearn_echo(self) -> None:
        if self._canceller:
            self._canceller.relearn()

    def render(self, count: int) -> Samples:
        """The next samples for the loudspeaker."""
        with self._lock:
            block, self._queue = self._queue[:count], self._queue[count:]
        self._since_sound = 0 if len(block) else self._since_sound + count / SPEAKER_RATE
        block = np.concatenate([block, silence(count - len(block))])
        if self._canceller and self._since_sound < ECHO_TAIL_SECONDS:
            self._canceller.played(block)
        return block

    def capture(self, block: Samples) -> Samples:
        """The microphone's samples without the echo. With no echo about, that costs nothing."""
        if self._canceller and self._since_sound < ECHO_TAIL_SECONDS:
            return self._canceller.cleaned(block)
        return block
