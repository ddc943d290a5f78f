"""Waiting out a full disk, for a write that must not be given up."""

import asyncio
from collections.abc import Callable

from limpet.database import StorageError

RETRY_SECONDS = 2.0


async def until_saved(
    write: Callable[[], None], on_failure: Callable[[StorageError], None] = lambda _: None
) -> None:
    """`write` must be all or nothing."""
    while True:
        try:
            return write()
        except StorageError as error:
            on_failure(error)
        await asyncio.sleep(RETRY_SECONDS)
