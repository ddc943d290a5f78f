"""Keeps the running channels in step with the settings."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from limpet.assistant import Assistant
from limpet.channels.registry import CHAT_APPS, ChatApp
from limpet.channels.setup import settings_bell, table_of
from limpet.errors import LimpetError
from limpet.settings import load_settings
from limpet.settings.channels import ChannelSettings
from limpet.system.doorbell import LONGEST_NAP_SECONDS

if TYPE_CHECKING:
    from limpet.channels.answering import Answerer
    from limpet.channels.channel import Channel

log = logging.getLogger(__name__)


class Channels:
    def __init__(self, assistant: Assistant, on_change: Callable[[], None]) -> None:
        """`on_change` hears when a channel's state has changed, or a stranger has asked to be paired."""
        self._assistant = assistant
        self._home = assistant.home
        self._on_change = on_change
        self._running: dict[str, Channel] = {}

    @property
    def couriers(self) -> "list[Channel]":
        return list(self._running.values())

    @property
    def is_busy(self) -> bool:
        return any(each.is_busy for each in self._running.values())

    def asking(self, session_id: str) -> "Answerer | None":
        """Whoever is putting this chat's question in a chat app."""
        answerers = (each for channel in self._running.values() for each in channel.answerers)
        return next((each for each in answerers if each.chat.id == session_id and each.question), None)

    async def run(self) -> None:
        bell, applied = settings_bell(self._home), None
        try:
            # Before anything is awaited, or a waiting reminder would be taken for one that has no chat app.
            await self._follow_settings()
            async with bell.listening():
                while True:
                    if applied != (applied := self._edited()):
                        await self._follow_settings()
                    await bell.wait(LONGEST_NAP_SECONDS)  # An editor rings no bell.
        finally:
            ending, self._running = self._running, {}
            await asyncio.gather(*(each.aclose() for each in ending.values()))

    def _edited(self) -> list[tuple[int, int]]:
        paths = self._home.paths
        found = [file.stat() for file in (paths.settings, paths.keys) if file.exists()]
        return [(each.st_ino, each.st_mtime_ns) for each in found]

    async def _follow_settings(self) -> None:
        try:
            settings = load_settings(self._home.paths)
            for app in CHAT_APPS:
                await self._follow(app, table_of(settings, app.name))
        except LimpetError as error:
            log.warning("The channels stay as they were: %s", error)

    async def _follow(self, app: ChatApp, table: ChannelSettings | None) -> None:
        if table and table.enabled:
            from limpet.channels.channel import Channel

            if app.name not in self._running:
                self._running[app.name] = Channel(self._assistant, app, self._on_change)
            await self._running[app.name].apply(app.completed(table, self._home.keys))
        elif channel := self._running.pop(app.name, None):
            await channel.aclose()
            self._on_change()
