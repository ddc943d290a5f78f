"""A sandboxed command's only way out: a proxy to the hosts that the owner named."""

import asyncio
import socket
from collections.abc import Sequence
from typing import Self

from limpet.errors import LimpetError
from limpet.net import addresses
from limpet.tools.proxy import Proxy

_REFUSALS_SHOWN = 5


class Gateway:
    def __init__(self, hosts: Sequence[str]) -> None:
        self._hosts = hosts
        self._proxy = Proxy(self._dial)
        self._servers: list[asyncio.Server] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.close()
        await self._proxy.aclose()

    @property
    def refusals(self) -> list[str]:
        return list(self._proxy.refusals.values())[:_REFUSALS_SHOWN]

    async def serve(self, listener: socket.socket) -> None:
        self._servers.append(await asyncio.start_server(self._proxy.serve, sock=listener))

    async def _dial(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if not addresses.is_allowed(host, port, self._hosts):
            raise LimpetError(f"{host} is not in sandbox.hosts. Only the owner can add it.")
        try:
            return await addresses.dial(host, port)
        except addresses.PrivateAddressError:
            raise LimpetError(f"{host} is a private address, which the sandbox never reaches.") from None
