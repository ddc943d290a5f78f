"""Read a page in the owner's Chromium, with an empty profile and no way out but the address guard."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from limpet.core.tool import ToolError
from limpet.errors import MissingExtraError
from limpet.net import addresses
from limpet.net.clients import MAX_BYTES, TooLargeError
from limpet.settings.schema import WebSettings
from limpet.system.threads import in_thread
from limpet.tools.proxy import Proxy

if TYPE_CHECKING:
    from playwright.async_api import Page

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "brave-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
    r"${PROGRAMFILES}\Google\Chrome\Application\chrome.exe",
    r"${LOCALAPPDATA}\Google\Chrome\Application\chrome.exe",
    r"${PROGRAMFILES(X86)}\Microsoft\Edge\Application\msedge.exe",
)
_FLAGS = (
    # Only the proxy looks names up. The browser's own errands go to a proxy that does not exist.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=http://nowhere.invalid",
    # Otherwise it tells Google about every form that it sees. Chromium never dials port 1.
    "--autofill-server-url=http://nowhere.invalid:1",
    # UDP would pass the proxy by.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
)
_SETTLING_MS = 5000


def missing(web: WebSettings) -> str | None:
    if not find_spec("playwright"):
        return str(MissingExtraError("The browser", "browser"))
    if _program(web):
        return None
    if web.browser:
        return f"web.browser names {web.browser}, which is not a program. Give the full path to Chromium."
    return "No browser was found. Install Chromium, Chrome or Edge, or give its path in web.browser."


async def render(address: str, web: WebSettings) -> str:
    from limpet.tools.web import http
    from limpet.tools.web.article import article

    if problem := missing(web):
        raise ToolError(problem)
    url = http.web_url(address)
    host, port = url.raw_host or "", url.port or 0
    # A script can also post, so a page from the internet gets none of the owner's private hosts.
    allow_hosts = web.allow_hosts if addresses.is_allowed(host, port, web.allow_hosts) else ()
    proxy = Proxy(partial(addresses.dial, allow_hosts=allow_hosts))
    with http.explained(url):
        async with asyncio.timeout(http.SECONDS):
            await addresses.resolve(host, port, allow_hosts)
            async with _blank_page(web, proxy) as page:
                status, markup = await _load(page, str(url), proxy)
        if len(markup) > MAX_BYTES:
            raise TooLargeError(MAX_BYTES)
    text = await in_thread(lambda: article(markup, page.url)) or "The page has no text."
    # Some apps answer 404 and then draw the right page.
    return text if status < 400 else f"[{http.status_text(status)}]\n{text}"


def _program(web: WebSettings) -> str | None:
    names = [str(Path(web.browser).expanduser())] if web.browser else map(os.path.expandvars, _PROGRAMS)
    return next(filter(None, map(shutil.which, names)), None)


async def _load(page: "Page", url: str, proxy: Proxy) -> tuple[int, str]:
    """The status, and the markup once the scripts have run."""
    from playwright import async_api as playwright

    try:
        response = await page.goto(url, wait_until="domcontentloaded", timeout=0)
        status = response.status if response else 200
        if status >= 400 and (refusal := proxy.refusals.get(urlsplit(page.url).hostname or "")):
            raise ToolError(refusal)
        with suppress(playwright.TimeoutError):  # Some pages never fall quiet.
            await page.wait_for_load_state("networkidle", timeout=_SETTLING_MS)
        return status, await page.content()
    except playwright.Error as error:
        cause = next(iter(proxy.refusals.values()), error.message.partition("\n")[0])
        raise ToolError(f"The browser could not show it: {cause}") from None


@asynccontextmanager
async def _blank_page(web: WebSettings, proxy: Proxy) -> AsyncIterator["Page"]:
    from playwright.async_api import Error, async_playwright

    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    async with server, aclosing(proxy), async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=_program(web),
                args=_FLAGS,
                # Playwright turns Chromium's sandbox off unless asked. Only root cannot have it.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
            )
        except Error:
            raise ToolError(
                f"{_program(web)} did not start. Check that it runs, or name another in web.browser."
            ) from None
        async with browser:
            yield await browser.new_page(
                # Without this bypass rule, Chromium reaches loopback addresses directly.
                proxy={
                    "server": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}",
                    "bypass": "<-loopback>",
                },
                accept_downloads=False,
            )
