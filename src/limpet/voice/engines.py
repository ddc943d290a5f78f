"""Speech to text and text to speech, as the settings choose them. Failures are `LimpetError`s."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import closing, nullcontext, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.system.threads import in_thread
from limpet.vault.passphrase import Passphrase
from limpet.voice.audio import Samples, decode
from limpet.voice.names import owner_names

if TYPE_CHECKING:
    from limpet.voice.whisper import Whisper


class Hearing(Protocol):
    """One utterance on its way to becoming text."""

    def feed(self, samples: Samples) -> None:
        """More of it, at `MICROPHONE_RATE`. This neither waits nor raises."""

    async def text(self) -> str:
        """All that was fed so far. It is asked at each pause, and cancelled if the speech goes on."""

    def close(self) -> None: ...


class Recogniser(Protocol):
    def listen(self, names: Sequence[str], on_words: Callable[[str], None]) -> Hearing:
        """`names` are words to expect. `on_words` may be given the text so far, on the event loop."""

    async def aclose(self) -> None: ...


class Synthesiser(Protocol):
    def say(self, text: str) -> AsyncGenerator[Samples, None]:
        """One clause of plain words, at `SPEAKER_RATE`. Closing the generator cancels the rest."""

    async def aclose(self) -> None: ...


def recogniser(parts: Parts) -> Recogniser:
    chosen: Recogniser = _engine(parts, parts.settings.voice.recogniser)
    return chosen


def synthesisers(parts: Parts) -> list[Synthesiser]:
    """The chosen one, then the local one to fall back on."""
    return [_engine(parts, name) for name in dict.fromkeys((parts.settings.voice.synthesiser, "piper"))]


def local_recogniser(parts: Parts) -> "Whisper":
    """For what must not leave the machine, and for when the cloud fails."""
    whisper: Whisper = _engine(parts, "whisper")
    return whisper


async def warm(parts: Parts) -> None:
    """Download and load the local models, so that the first words do not wait for them."""
    await local_recogniser(parts).use(lambda model: None)
    *cloud, local = synthesisers(parts)
    # Behind a cloud voice it is only a spare, fetched now because an outage is a bad time to download.
    with suppress(LimpetError) if cloud else nullcontext():
        async for _ in local.say("Ready."):
            pass


async def transcribe(parts: Parts, recording: bytes) -> str:
    """The words in a sound file, without the passphrase, or "" if there are none."""
    samples = await in_thread(lambda: decode(recording))
    with closing(local_recogniser(parts).listen(owner_names(parts))) as hearing:
        hearing.feed(samples)
        words = await hearing.text()
    return await in_thread(lambda: Passphrase(parts.home.paths).hide(words))


def _engine(parts: Parts, name: str) -> Any:
    """Each is the class of that name in the module of that name, made from the parts, and loads on use."""
    build = getattr(import_module(f"limpet.voice.{name}"), name.title())
    return parts.home.keep(lambda: build(parts), name, parts.settings.voice)
