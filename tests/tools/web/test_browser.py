import asyncio
import socket

import psutil
import pytest
from aiohttp import web

from limpet.core.tool import ToolError
from limpet.net import addresses
from limpet.settings.schema import WebSettings
from limpet.tools.web import browser

PROBLEM = browser.missing(WebSettings())
needs_chromium = pytest.mark.skipif(PROBLEM is not None, reason=f"needs Chromium: {PROBLEM}")


@pytest.fixture
def browse(use, site):
    return lambda url: use("browse", url, allow_hosts=(site.address,))


def test_what_is_missing_is_named(web_tool, monkeypatch):
    monkeypatch.setattr(browser, "find_spec", lambda name: True)
    assert "/no/such/chrome" in web_tool("browse", browser="/no/such/chrome").missing()
    monkeypatch.setattr(browser, "find_spec", lambda name: None)
    assert "'browser' extra" in web_tool("browse").missing()


@needs_chromium
async def test_text_that_a_script_fetched_is_read_and_nothing_else_is_contacted(site, browse, names):
    site.add("/tide", b"High tide at 14:05")
    site.pages["/"] = """<p id=out></p><form><input name=email><input type=password><input name=city></form>
        <script>fetch('/tide').then(reply => reply.text()).then(text => out.textContent = text)</script>"""
    assert (await browse(site.url)).text == "High tide at 14:05"
    assert set(names.asked) <= {"127.0.0.1"}


@needs_chromium
async def test_no_kind_of_request_reaches_a_private_address(site, forbidden, browse, monkeypatch):
    # WebRTC leaves loopback alone unless told, which would let this test pass for no reason.
    monkeypatch.setattr(browser, "_FLAGS", (*browser._FLAGS, "--allow-loopback-in-peer-connection"))

    async def greet(request):
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        await channel.send_str("The allowed socket works.")
        await channel.close()
        return channel

    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        site.pages["/socket"] = greet
        site.add("/bounce", status=302, Location=forbidden.url)
        site.add("/worker.js", f"fetch('{forbidden.url}')".encode(), Content_Type="text/javascript")
        site.pages["/"] = f"""<p id=out></p><iframe src='{forbidden.url}'></iframe><script>
            fetch('{forbidden.url}'); fetch('http://localhost:{forbidden.port}'); fetch('/bounce');
            new Worker('/worker.js'); navigator.serviceWorker.register('/worker.js');
            new WebSocket('ws://{forbidden.address}');
            new WebSocket('ws://{site.address}/socket').onmessage = event => out.textContent = event.data;
            const iceServers = [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}];
            const peer = new RTCPeerConnection({{iceServers}});
            peer.createDataChannel('a'); peer.setLocalDescription();
            </script>"""
        assert (await browse(site.url)).text == "The allowed socket works."
        assert not forbidden.requests
        with pytest.raises(BlockingIOError):
            stun.recv(1)


@needs_chromium
async def test_a_redirect_to_a_private_address_is_explained(site, forbidden, browse):
    with pytest.raises(ToolError, match="private address"):
        await browse(site.add("/", status=302, Location=forbidden.url))
    assert not forbidden.requests


@needs_chromium
async def test_a_public_page_cannot_use_the_owners_allowed_hosts(site, forbidden, use, monkeypatch):
    resolve = addresses.resolve

    async def site_is_public(host, port, allow_hosts):
        return ["127.0.0.1"] if host == "site.example" else await resolve(host, port, allow_hosts)

    monkeypatch.setattr(addresses, "resolve", site_is_public)
    site.pages["/"] = (
        f"<p>Hello<script>fetch('{forbidden.url}', {{method: 'POST', mode: 'no-cors'}})</script>"
    )
    result = await use("browse", f"http://site.example:{site.port}", allow_hosts=(forbidden.address,))
    assert result.text == "Hello"
    assert not forbidden.requests


@needs_chromium
async def test_cancelling_on_a_frozen_page_leaves_no_process(site, browse):
    before = set(psutil.Process().children(recursive=True))
    site.pages["/"] = "<script>while (true);</script>"
    task = asyncio.create_task(browse(site.url))
    while not (site.requests or task.done()):
        await asyncio.sleep(0.05)
    started = set(psutil.Process().children(recursive=True)) - before
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    _, left = psutil.wait_procs(started, timeout=2)
    assert started
    assert not [each for each in left if each.status() != psutil.STATUS_ZOMBIE]
