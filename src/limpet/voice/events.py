"""What a voice session tells whoever shows it. Encoded as JSON, these feed the HUD."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from limpet.core.events import Approval

State = Literal["loading", "locked", "waiting", "listening", "thinking", "speaking", "off"]
"""It is "waiting" for the wake phrase, and "locked" while it wants the passphrase."""


class _Event(Struct, frozen=True, tag_field="type"):
    pass


class StateChanged(_Event, frozen=True, tag="voice_state"):
    state: State


class Level(_Event, frozen=True, tag="voice_level"):
    """How loud the microphone is, from 0 to 1: about ten a second, and none before waking."""

    level: float


class Transcript(_Event, frozen=True, tag="voice_transcript"):
    """The owner's words so far. Each replaces the one before."""

    text: str
    final: bool = False


class Saying(_Event, frozen=True, tag="voice_saying"):
    """A clause of the reply, as it begins to play."""

    text: str


class ToolRunning(_Event, frozen=True, tag="voice_tool"):
    tool: str | None
    """None once it has ended."""


class Asking(_Event, frozen=True, tag="voice_asking"):
    approval: Approval | None
    """None once it is answered."""


class Notified(_Event, frozen=True, tag="voice_notification"):
    text: str


class Problem(_Event, frozen=True, tag="voice_problem"):
    message: str


VoiceEvent = StateChanged | Level | Transcript | Saying | ToolRunning | Asking | Notified | Problem
Show = Callable[[VoiceEvent], None]
"""Called on the event loop."""
