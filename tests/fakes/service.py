"""The real server in the test's own event loop, on a free loopback port."""

import asyncio
import socket
from contextlib import asynccontextmanager

import aiohttp

from limpet.server.app import Server
from limpet.settings.schema import ServerSettings

KEY = "a-server-key-for-tests"


class Socket:
    """A client of the protocol."""

    def __init__(self, connection):
        self.connection = connection
        self.heard = []

    async def send(self, kind, /, **fields):
        await self.connection.send_json({"type": kind, **fields})

    async def until(self, *kinds):
        """The next frame of one of these types. All that came is added to `heard`."""
        async with asyncio.timeout(30):
            while True:
                self.heard.append(await self.connection.receive_json())
                if self.heard[-1]["type"] in kinds:
                    return self.heard[-1]

    async def ask(self, kind, /, **fields):
        request_id = f"{kind}-{len(self.heard)}"
        await self.send(kind, request_id=request_id, **fields)
        async with asyncio.timeout(30):
            while True:
                self.heard.append(await self.connection.receive_json())
                if self.heard[-1].get("request_id") == request_id:
                    return self.heard[-1]


class Running:
    def __init__(self, server, url, http):
        self.server, self.url, self.http = server, url, http
        self.assistant = server.service.assistant

    async def socket(self, *, watch=False):
        connection = await self.http.ws_connect(f"{self.url}/ws", headers={"X-API-Key": KEY}, max_msg_size=0)
        client = Socket(connection)
        await client.until("config_status")
        if watch:
            await client.ask("watch")
        return client


@asynccontextmanager
async def serving(**settings):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = Server(ServerSettings(**settings), KEY)
    http = aiohttp.ClientSession(
        cookie_jar=aiohttp.CookieJar(unsafe=True), connector=aiohttp.TCPConnector(limit=0)
    )
    async with server.listening(listener), http:
        yield Running(server, url, http)
