"""One configured server: started on demand, started again after a crash, its tools remembered."""

import asyncio
import time
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote
from zlib import crc32

import msgspec

from limpet.core.tool import Arguments, ToolError, ToolResult
from limpet.errors import LimpetError, MissingExtraError
from limpet.paths import Paths, private_folder, write_private
from limpet.settings.schema import McpServer
from limpet.system.threads import in_thread
from limpet.tools.mcp.launch import filled_in
from limpet.tools.mcp.listing import Listed
from limpet.vault.keys import Keys

if TYPE_CHECKING:
    from limpet.tools.mcp.connection import Connection

_SECONDS_BETWEEN_TRIES = 60


class _Saved(msgspec.Struct):
    setup: int
    """A checksum of the settings that it was made with."""
    listing: list[Listed]


def missing_sdk() -> str | None:
    return None if find_spec("mcp") else str(MissingExtraError("MCP", "mcp"))


class Server:
    def __init__(self, name: str, setup: McpServer, keys: Keys, paths: Paths) -> None:
        self.name = name
        self._setup = setup
        self._checksum = crc32(msgspec.json.encode(setup))
        self._keys = keys
        self._paths = paths
        self._connection: Connection | None = None
        self._lock = asyncio.Lock()
        self._next_try = 0.0

    @cached_property
    def listing(self) -> list[Listed]:
        """Its tools when it last answered, in this run or an earlier one."""
        with suppress(OSError, msgspec.DecodeError):
            saved = msgspec.json.decode(self._file(".json").read_bytes(), type=_Saved)
            if saved.setup == self._checksum and not missing_sdk():
                return saved.listing
        return []

    @property
    def failed_just_now(self) -> bool:
        """If so, a search for tools should not wait for it again."""
        return time.monotonic() < self._next_try

    async def refresh(self) -> "Connection":
        """Make sure that it runs, and bring `listing` up to date."""
        async with self._lock:
            try:
                connection, listing = await self._running() or await self._started()
            except LimpetError as error:
                self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
                await self.aclose()
                raise ToolError(self._keys.redact(f"The MCP server {self.name!r} failed: {error}")) from None
        self._next_try = 0
        if listing != self.listing:
            self.listing = listing
            with suppress(OSError):  # Without the file, it only starts sooner next time.
                write_private(self._file(".json"), msgspec.json.encode(_Saved(self._checksum, listing)))
        return connection

    async def call(self, tool: str, arguments: Arguments) -> ToolResult:
        # Listing finds a dead server before the call is sent. A call itself is never repeated.
        connection = await self.refresh()
        return await connection.call(tool, arguments)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()
            self._connection = None

    async def _running(self) -> "tuple[Connection, list[Listed]] | None":
        if connection := self._connection:
            # One that is busy may be slow to answer, and must not be taken for dead.
            with suppress(LimpetError):
                return connection, self.listing if connection.busy else await connection.list_tools()
        return None

    async def _started(self) -> "tuple[Connection, list[Listed]]":
        await self.aclose()
        if problem := missing_sdk():
            raise LimpetError(problem)
        setup = filled_in(self._setup, self._keys, self._paths)
        await in_thread(lambda: import_module("mcp"))  # It takes a second, which other chats need not wait.
        from limpet.tools.mcp.connection import Connection

        private_folder(self._paths.config)
        self._connection = Connection(setup, self._file(".log"))
        return self._connection, await self._connection.list_tools()

    def _file(self, suffix: str) -> Path:
        return self._paths.data / "mcp" / f"{quote(self.name, safe='')[:100]}{suffix}"
