"""The `[voice]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from limpet.settings.table import Amount, Table


class VoiceSettings(Table, frozen=True):
    """[Listening and speaking](voice.md)."""

    in_service: bool = False
    """The service listens, as with `limpet start --voice`."""
    wake_phrase: Annotated[str, Meta(pattern=r"[^\W\d_]{3}")] = "Hey Limpet"
    """Two or three words work best."""
    wake_model: str | None = None
    """An openWakeWord `.tflite` file, used in place of the phrase."""
    follow_up_seconds: Amount = 8
    """How long it listens after a reply."""
    vocabulary: tuple[str, ...] = ()
    """Names and terms to expect."""
    recogniser: Literal["whisper", "deepgram"] = "whisper"
    """What turns speech into text."""
    whisper_model: str = "openai/whisper-base"
    """`openai/whisper-small` is more accurate and slower. Waking is tuned for the default."""
    deepgram_url: str = "wss://api.deepgram.com"
    """Deepgram's address."""
    synthesiser: Literal["piper", "cartesia"] = "piper"
    """What speaks."""
    piper_voice: str = "en_US-ljspeech-medium"
    """The name of one of Piper's voices."""
    cartesia_voice: str | None = None
    """A voice's id. Unset, `CARTESIA_VOICE_ID` or a British one."""
    cartesia_url: str = "wss://api.cartesia.ai"
    """Cartesia's address."""
    microphone: str | None = None
    """Part of a name from `python -m sounddevice`. Unset, the system's."""
    loudspeaker: str | None = None
    """The same for the output."""
    echo_cancellation: bool = True
    """Off, it cannot be talked over."""
    confirm_tools: tuple[str, ...] = ("*research*", "delegate")
    """Patterns of tools to ask about first."""
    open_documents: bool = True
    """Open what a turn made."""
