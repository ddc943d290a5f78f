"""One channel's connection: kept up, and made again when it is lost."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from limpet.channels.platform import CredentialsError, Listener, Platform, PlatformError, RetryAfterError
from limpet.channels.registry import ChatApp
from limpet.channels.states import State
from limpet.errors import MissingExtraError, one_line
from limpet.settings.channels import ChannelSettings
from limpet.system.threads import in_thread

FIRST_PAUSE_SECONDS = 1.0
LAST_PAUSE_SECONDS = 200
STEADY_SECONDS = 120
"""A connection that lasted this long resets the pauses. Discord revokes a token at 1,000 logins a day."""
REFUSED_PAUSE_SECONDS = 900
"""The cure may lie in the platform's console, where no change of settings tells of it."""
PATIENCE_SECONDS = 60


class Link:
    def __init__(self, app: ChatApp, report: Callable[[State, str], None]) -> None:
        self._app = app
        self._report = report
        self._platform: Platform[Any] | None = None
        self._up = asyncio.Event()

    @property
    def is_up(self) -> bool:
        return self._up.is_set()

    async def platform(self) -> Platform[Any]:
        """Waits a while for the connection, if it is down."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not (self.is_up and self._platform):
                    await self._up.wait()
        except TimeoutError:
            raise PlatformError(f"{self._app.title} is not connected.") from None
        return self._platform

    def connected(self, bot_name: str) -> None:
        self._up.set()
        self._report("connected", bot_name)

    async def run(self, settings: ChannelSettings, listener: Listener) -> None:
        pause = FIRST_PAUSE_SECONDS
        self._report("connecting", "")
        while True:
            began, asked = time.monotonic(), 0.0
            try:
                await self._connect(settings, listener)
                self._report("connecting", "")
            except (CredentialsError, MissingExtraError) as error:
                self._report("failed", str(error))
                asked = REFUSED_PAUSE_SECONDS
            except Exception as error:  # noqa: BLE001 - whatever a library raises, the channel comes back
                self._report("retrying", one_line(error))
                asked = error.seconds if isinstance(error, RetryAfterError) else 0
            if time.monotonic() - began > STEADY_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            await asyncio.sleep(max(asked, pause * random.uniform(0.75, 1)))
            pause = min(2 * pause, LAST_PAUSE_SECONDS)

    async def _connect(self, settings: ChannelSettings, listener: Listener) -> None:
        self._app.require_credentials(settings)
        build = await in_thread(self._app.load)
        async with aclosing(build(settings)) as self._platform:
            try:
                await self._platform.run(listener)
            finally:
                self._up.clear()
