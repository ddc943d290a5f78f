"""Fetching a file that somebody sent, from the address that the platform gave for it."""

from collections.abc import Mapping

import aiohttp

from limpet.channels.platform import PlatformError, RefusedError, reaching
from limpet.net.clients import TooLargeError, read_body, session

MAX_DOWNLOAD_BYTES = 20_000_000
TOO_LARGE = f"It is over {MAX_DOWNLOAD_BYTES // 10**6} MB. Send a smaller file, or put it in the workspace."
_PATIENCE = aiohttp.ClientTimeout(total=120)


async def fetch_file(url: str, headers: Mapping[str, str] | None = None) -> bytes:
    """Its errors leave out the address, which can hold a token."""
    try:
        with reaching("The chat app"):
            async with (
                session(url, timeout=_PATIENCE) as http,
                http.get(url, headers=headers) as response,
            ):
                if not response.ok:
                    failure = PlatformError if response.status >= 500 else RefusedError
                    raise failure(f"The download failed with status {response.status}. Send it again.")
                return await read_body(response, MAX_DOWNLOAD_BYTES)
    except TooLargeError:
        raise RefusedError(TOO_LARGE) from None
