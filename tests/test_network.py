import asyncio
import gzip
import socket
import subprocess
import sys
import time
from contextlib import aclosing, closing
from email.utils import formatdate

import pytest
from aiohttp import web

from limpet.errors import LimpetError
from limpet.net import clients
from limpet.net.clients import BlockingClient, Client, NetworkError, TooLargeError
from tests.fakes.site import serve_site


@pytest.fixture
async def site():
    async with serve_site() as site:
        yield site


@pytest.fixture
async def client(site):
    async with aclosing(Client("The shop", site.url, {"Authorization": "Bearer k"}, seconds=0.5)) as client:
        yield client


async def test_a_redirect_is_reported_and_not_followed_and_no_cookie_is_kept(site, client):
    url = site.add("/old", status=302, Location="/new", Set_Cookie="seen=1", Link='</2>; rel="next"')
    await client.request("GET", url)
    answer = await client.request("GET", url)
    assert (answer.ok, answer.redirect, answer.next) == (False, "/new", f"{site.url}/2")
    assert [(each.path, each.cookies) for each in site.requests] == [("/old", {})] * 2


async def test_a_packed_reply_is_measured_unpacked(site, client):
    url = site.add("/", gzip.compress(bytes(3_000_000)), Content_Encoding="gzip")
    with pytest.raises(TooLargeError, match="2 MB"):
        await client.request("GET", url, limit=2_000_000)


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_a_change_that_is_cut_off_is_sent_once_and_called_unknown(site, client, method):
    async def drop(request):
        request.transport.close()
        return web.Response()

    site.pages["/"] = drop
    await client.request("GET", site.add("/first"))
    with pytest.raises(NetworkError, match="took effect is unknown"):
        await client.request(method, site.url)
    assert [each.method for each in site.requests] == ["GET", method]


async def test_silence_and_a_closed_port_are_told_apart_without_the_address(site, client):
    site.pages["/token"] = lambda request: asyncio.sleep(2)
    with pytest.raises(NetworkError, match=r"^The shop took too long to answer\. Try again later\.$"):
        await client.request("GET", f"{site.url}/token")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkError, match=r"^The shop could not be reached\. Check"):
            await client.request("POST", f"http://127.0.0.1:{closed.getsockname()[1]}/token")


async def test_threads_can_share_a_blocking_client(site):
    with closing(BlockingClient(Client("The shop", site.url))) as client:
        urls = [site.add(f"/{number}", bytes([number])) for number in range(4)]
        answers = await asyncio.gather(*(asyncio.to_thread(client.request, "GET", url) for url in urls))
    assert [each.body[0] for each in answers] == [0, 1, 2, 3]


def test_the_proxy_holds_for_sockets_too_but_not_for_this_machine(monkeypatch):
    proxies = {"https": "proxy.example:3128"}
    monkeypatch.setattr("urllib.request.getproxies", lambda: proxies)
    monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: host == "near.example")
    found = map(clients.proxy_for, ("wss://far.example", "https://near.example", "https://[::1]:8"))
    assert list(found) == ["http://proxy.example:3128", None, None]
    proxies["https"] = "socks5://me:secret@proxy.example"
    with pytest.raises(LimpetError, match=r"^A socks5 proxy is not"):
        clients.proxy_for("https://far.example")


def test_retry_after_is_seconds_or_a_date():
    def asked(value):
        return clients.retry_after({"retry-after": value})

    assert [asked(each) for each in ("7", "0.5", "soon", "-1", "1 Jan 99999 00:00")] == [7, 0.5, *[None] * 3]
    assert 50 < asked(formatdate(time.time() + 60, usegmt=True)) <= 60


def test_importing_it_loads_no_http_library():
    code = (
        "import sys, limpet.net.clients; assert not {'aiohttp', 'yarl', 'urllib.request'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
