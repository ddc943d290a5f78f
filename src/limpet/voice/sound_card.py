"""This machine's microphone and loudspeaker, through PortAudio."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from limpet.settings.voice import VoiceSettings
from limpet.system.threads import in_thread
from limpet.voice.audio import BLOCK_SECONDS, MICROPHONE_RATE, SPEAKER_RATE, DeviceError, Samples
from limpet.voice.duplex import Duplex
from limpet.voice.events import Problem, Show

STALLED_SECONDS = 3
RETRY_SECONDS = 2
LATENCY_SECONDS = 0.04


class SoundCard(Duplex):
    def __init__(self, settings: VoiceSettings, show: Show, *, patient: bool = False) -> None:
        """A device that goes missing is waited for; if `patient`, also one that is missing at the start."""
        try:
            import sounddevice
        except OSError:
            raise DeviceError(
                "Voice needs PortAudio. Install libportaudio2 (apt) or portaudio (dnf)."
            ) from None
        super().__init__(cancel_echo=settings.echo_cancellation)
        self._audio, self._settings, self._show, self._patient = sounddevice, settings, show, patient

    async def frames(self) -> AsyncGenerator[Samples, None]:
        loop, complaint = asyncio.get_running_loop(), None
        while True:
            blocks: asyncio.Queue[Samples] = asyncio.Queue()
            try:
                with self._streams(loop, blocks):
                    while True:
                        yield await _next(blocks)
                        self._patient, complaint = True, None
            except DeviceError as error:
                if not self._patient:
                    raise
                if complaint is None:
                    self._show(complaint := Problem(f"{error} Limpet keeps trying."))
            self.stop()
            await asyncio.sleep(RETRY_SECONDS)
            await in_thread(self._rescan)

    def _rescan(self) -> None:
        """PortAudio lists devices only as it starts."""
        self._audio._terminate()
        self._audio._initialize()

    @contextmanager
    def _streams(self, loop: asyncio.AbstractEventLoop, blocks: asyncio.Queue[Samples]) -> Iterator[None]:
        def captured(data: Samples, *_: object) -> None:
            loop.call_soon_threadsafe(blocks.put_nowait, self.capture(data[:, 0].copy()))

        def wanted(data: Samples, count: int, *_: object) -> None:
            data[:, 0] = self.render(count)

        audio, settings = self._audio, self._settings
        with ExitStack() as streams:
            for name, kind, device, rate, callback in (
                ("microphone", audio.InputStream, settings.microphone, MICROPHONE_RATE, captured),
                ("loudspeaker", audio.OutputStream, settings.loudspeaker, SPEAKER_RATE, wanted),
            ):
                options: dict[str, Any] = {"channels": 1, "latency": LATENCY_SECONDS, "callback": callback}
                try:
                    stream = kind(rate, round(rate * BLOCK_SECONDS), device, **options)
                    streams.enter_context(closing(stream)).start()
                except (audio.PortAudioError, ValueError) as error:
                    cause = " ".join(str(error).split()) if device else "none can be opened"
                    raise DeviceError(
                        f"No {name}: {cause}. Plug one in, or name one in voice.{name}."
                    ) from None
            yield


async def _next(blocks: asyncio.Queue[Samples]) -> Samples:
    try:
        async with asyncio.timeout(STALLED_SECONDS):
            return await blocks.get()
    except TimeoutError:
        raise DeviceError("The microphone has stopped. Plug it in again.") from None
