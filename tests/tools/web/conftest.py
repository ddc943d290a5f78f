import socket

import pytest

from limpet.settings.schema import Settings, WebSettings
from limpet.tools.web import web_tools
from limpet.vault.keys import Keys
from tests.fakes.context import call, make_context
from tests.fakes.site import serve_site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS, so that no test can leave the machine. Every name in `known` means loopback."""

    class Names:
        known = ("site.example",)
        asked = []  # noqa: RUF012 - a new class for each test

    def look_up(host, port, *_, **__):
        Names.asked.append(host)
        if host not in (*Names.known, "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return Names


@pytest.fixture
async def site():
    async with serve_site() as site:
        yield site


@pytest.fixture
async def forbidden():
    """A private site that the owner has not allowed."""
    async with serve_site() as site:
        site.pages["/"] = "secret"
        yield site


@pytest.fixture
def web_tool(paths):
    return lambda name, **web: next(
        each for each in web_tools(Settings(web=WebSettings(**web)), Keys(paths)) if each.name == name
    )


@pytest.fixture
def use(web_tool, tmp_path):
    async def use(name, value, **web):
        argument = "query" if name == "web_search" else "url"
        return await call(web_tool(name, **web), make_context(tmp_path), **{argument: value})

    return use
