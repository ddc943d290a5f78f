"""What the chat needs of a screen, and the one for pipes."""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Protocol

from limpet.cli.common import say, standard_input
from limpet.cli.connection import Conversation
from limpet.cli.display import show_turn
from limpet.cli.progress import ProgressBars
from limpet.core.events import Approver, Event
from limpet.core.messages import Message
from limpet.progress import Report
from limpet.system.threads import in_thread

Start = Callable[[Approver | None], AsyncGenerator[Event, None]]


class Screen(Protocol):
    @property
    def report(self) -> Report: ...

    def greet(self, heading: str, earlier: Sequence[Message]) -> None: ...

    async def read(self) -> str | None:
        """The next thing typed; None at the end of the input."""

    async def confirm(self, question: str) -> bool: ...

    async def show(self, conversation: Conversation, start: Start) -> None:
        """Run a turn and show it. Raises `LimpetError` if it fails."""

    def offer_again(self, text: str) -> None:
        """Hand back words that could not be saved."""


class PlainScreen:
    def __init__(self) -> None:
        self.report = ProgressBars()
        self._lines = standard_input()

    def greet(self, heading: str, earlier: Sequence[Message]) -> None:
        say(heading)

    async def read(self) -> str | None:
        return await in_thread(self._lines.readline) or None

    async def confirm(self, question: str) -> bool:
        say("There is no terminal to confirm on; add --yes.")
        return False

    async def show(self, conversation: Conversation, start: Start) -> None:
        await show_turn(start(None), stream=True)

    def offer_again(self, text: str) -> None:
        say(f"Not saved: {text}")
