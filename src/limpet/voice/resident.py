"""The service's own microphone. Nothing of voice is loaded unless it is switched on."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from limpet.assistant import Assistant
from limpet.chat import Chat
from limpet.core.events import Approver
from limpet.errors import LimpetError
from limpet.voice import require_extra
from limpet.voice.events import Problem, Show, VoiceEvent

if TYPE_CHECKING:
    from limpet.voice.session import Session

RETRY_SECONDS = 60

log = logging.getLogger(__name__)


class Microphone:
    def __init__(
        self,
        assistant: Assistant,
        show: Show,
        screen: Approver,
        chat: Callable[[], Chat],
        gives_way: Callable[[], bool],
    ) -> None:
        self._gives_way = gives_way
        self._assistant, self._show, self._screen, self._chat = assistant, show, screen, chat
        self.session: Session | None = None

    @property
    def is_busy(self) -> bool:
        """A fresh process would be deaf while it loaded the same models again."""
        return self.session is not None

    async def run(self) -> None:
        if not self._assistant.parts.settings.voice.in_service:
            await asyncio.Future()
        try:
            require_extra()
            from limpet.voice.session import Session
            from limpet.voice.sound_card import SoundCard

            device = SoundCard(self._assistant.parts.settings.voice, self._tell, patient=True)
            self.session = Session(
                self._assistant,
                device,
                self._tell,
                screen=self._screen,
                chat=self._chat(),
                gives_way=self._gives_way,
            )
            await self.session.run()
        except LimpetError as error:
            self._tell(Problem(str(error)))
        finally:
            self.session = None
        await asyncio.sleep(RETRY_SECONDS)

    def _tell(self, event: VoiceEvent) -> None:
        if isinstance(event, Problem):
            log.warning("Voice: %s", event.message)
        self._show(event)
