"""The connection test."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing

from limpet.channels.platform import PlatformError
from limpet.channels.registry import ChatApp
from limpet.channels.setup import entered
from limpet.channels.states import statuses
from limpet.home import Home
from limpet.system.threads import in_thread

CHECK_SECONDS = 30


async def check(home: Home, app: ChatApp, values: Mapping[str, str], *, running: bool) -> str:
    """Try the settings, changed by `values`, and return the bot's name. `running` is of the service."""
    settings = entered(home, app, values)
    for status in statuses(home, running=running):
        # On WeCom, a second connection would throw the first out.
        if (status.name, status.state) == (app.name, "connected") and settings == entered(home, app, {}):
            return status.detail
    platform = await in_thread(app.load)
    try:
        async with aclosing(platform(settings)) as connection, asyncio.timeout(CHECK_SECONDS):
            return await connection.check()
    except TimeoutError:
        raise PlatformError(f"{app.title} did not answer. Check the network and the address.") from None
    except PlatformError as error:
        raise PlatformError(home.scrub(str(error))) from None
