"""Tools from MCP servers. Neither a server nor the SDK is started until something is asked of it."""

import asyncio
import logging
from collections.abc import Collection
from functools import partial

from limpet.core.tool import Tool
from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.settings.schema import Settings
from limpet.tools.mcp.listing import Listed, tool_names, validate
from limpet.tools.mcp.server import Server, missing_sdk
from limpet.vault.keys import Keys

_log = logging.getLogger("limpet.mcp")


class McpServers:
    def __init__(self, settings: Settings, keys: Keys, paths: Paths, taken: Collection[str] = ()) -> None:
        """No tool gets a name that is `taken`."""
        self._taken = taken
        self._servers = [
            Server(name, setup, keys, paths)
            for name, setup in settings.mcp_servers.items()
            if setup.enabled and not setup.disabled
        ]

    def known(self) -> list[Tool]:
        """The tools that the servers had when they last ran. Calling one starts its server."""
        return self._as_tools(self._servers)

    async def tools(self) -> list[Tool]:
        """The tools that the servers have now. One that fails is logged and left out."""
        answered = await asyncio.gather(*map(_refresh, self._servers))
        return self._as_tools([server for server, ok in zip(self._servers, answered, strict=True) if ok])

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self._servers))

    def _as_tools(self, servers: list[Server]) -> list[Tool]:
        # Named over all servers, so that a grant never passes to another tool while one is down.
        pairs = [(server.name, listed.name) for server in self._servers for listed in server.listing]
        names = tool_names(pairs, self._taken)
        return [
            _as_tool(names[server.name, listed.name], server, listed)
            for server in servers
            for listed in server.listing
        ]


async def _refresh(server: Server) -> bool:
    if server.failed_just_now:
        return False
    try:
        await server.refresh()
    except LimpetError as error:
        _log.warning("%s", error)
        return False
    return True


def _as_tool(name: str, server: Server, listed: Listed) -> Tool:
    """Its effect stays undeclared, whatever hints the server gives."""
    return Tool(
        name=name,
        description=listed.description,
        schema=lambda: listed.schema,
        validate=partial(validate, listed.schema),
        run=lambda arguments, _: server.call(listed.name, arguments),
        outside=True,
        missing=missing_sdk,
    )
