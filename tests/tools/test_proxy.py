import asyncio

import aiohttp
import pytest

from limpet.net.addresses import dial
from limpet.tools.proxy import Proxy
from tests.fakes.site import serve_site


@pytest.fixture
async def site():
    async with serve_site() as site:
        site.pages["/"] = "home"
        yield site


@pytest.fixture
async def proxy(site):
    proxy = Proxy(lambda host, port: dial(host, port, [site.address]))
    async with await asyncio.start_server(proxy.serve, "127.0.0.1", 0) as server:
        proxy.port = server.sockets[0].getsockname()[1]
        yield proxy
        await proxy.aclose()


async def send(proxy, text):
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
    writer.write(text.encode())
    return await reader.readuntil(b"\r\n\r\n"), reader, writer


async def test_plain_requests_are_passed_on_without_the_proxys_headers(site, proxy):
    async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{proxy.port}") as session:
        for _ in range(2):
            response = await session.get(f"{site.url}/?a=1", headers={"Proxy-Connection": "keep-alive"})
            assert await response.text() == "home"
    assert site.requests[0].raw_path == "/?a=1"
    assert "Proxy-Connection" not in site.requests[0].headers


async def test_a_tunnel_carries_both_ways_and_ends_with_the_proxy(site, proxy):
    head, reader, writer = await send(proxy, f"CONNECT {site.address} HTTP/1.1\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200")
    writer.write(b"GET / HTTP/1.1\r\nHost: site\r\n\r\n")
    await reader.readuntil(b"home")
    await proxy.aclose()
    assert await reader.read() == b""
    writer.close()


@pytest.mark.parametrize("line", ["CONNECT {} HTTP/1.1", "GET http://{}/ HTTP/1.1"])
async def test_a_refused_host_is_not_dialled_and_the_reason_is_kept(proxy, line):
    async with serve_site() as other:
        head, _, writer = await send(proxy, line.format(other.address) + "\r\n\r\n")
    writer.close()
    assert head.startswith(b"HTTP/1.1 403")
    assert "private address" in proxy.refusals["127.0.0.1"]
    assert not other.requests


@pytest.mark.parametrize("line", ["GET / HTTP/1.1", "hello", "CONNECT a:b HTTP/1.1"])
async def test_anything_else_is_a_bad_request(proxy, line):
    head, _, writer = await send(proxy, line + "\r\n\r\n")
    writer.close()
    assert head.startswith(b"HTTP/1.1 400")
