"""Keeps the passphrase from a cloud recogniser: no sound is sent before this machine has read it."""

from collections.abc import Callable, Sequence

from limpet.voice.audio import Samples
from limpet.voice.engines import Hearing
from limpet.voice.lock import Lock


class Screened:
    """A hearing whose sound goes to the cloud at each pause, until it may hold some of the passphrase."""

    def __init__(
        self, lock: Lock, local: Callable[[Sequence[str]], Hearing], cloud: Callable[[], Hearing], after: str
    ) -> None:
        """`local` takes more names to expect. `after` is what was said before."""
        self._lock, self._connect, self._after = lock, cloud, after
        # Told to expect the passphrase, Whisper catches it in noise, but may also slip its words in.
        self._wary, self._plain = local([lock.phrase]), local([])
        self._cloud: Hearing | None = None
        self._unsent: list[Samples] = []
        self._caught = ""
        self._stays_here = False

    def feed(self, samples: Samples) -> None:
        self._wary.feed(samples)
        self._plain.feed(samples)
        self._unsent.append(samples)

    async def text(self) -> str:
        read = len(self._unsent)
        words = self._caught or await self._wary.text()
        if self._lock.is_in(words):
            self._caught = words
        if self._caught or not words:
            return words
        self._stays_here |= self._lock.is_suspect(words, self._after)
        if self._stays_here:
            return await self._plain.text()
        self._cloud = self._cloud or self._connect()
        for samples in self._unsent[:read]:
            self._cloud.feed(samples)
        del self._unsent[:read]
        return await self._cloud.text()

    def close(self) -> None:
        for hearing in filter(None, (self._wary, self._plain, self._cloud)):
            hearing.close()
