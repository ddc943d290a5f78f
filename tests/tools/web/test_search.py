from types import SimpleNamespace

import pytest
from aiohttp import web
from ddgs.exceptions import DDGSException
from ddgs.http_client import HttpClient

from limpet.core.tool import ToolError
from limpet.vault.keys import Keys

KEY = "key-0123456789"
HIT = {"title": "Tides", "url": "https://shore.example/tides", "content": "High at\n14:05."}
SHOWN = "Tides\nhttps://shore.example/tides\nHigh at 14:05."
DUCKDUCKGO = f"<div class=result__body><h2>Tides</h2><a href={HIT['url']}>High at 14:05.</a></div>"


@pytest.fixture(autouse=True)
def engines(monkeypatch):
    """The real ddgs, with its one door to the network replaced."""
    engines = SimpleNamespace(page=DUCKDUCKGO, online=True)

    def request(self, method, url, **_):
        if not engines.online:
            raise DDGSException("ConnectError")
        return SimpleNamespace(status_code=200 if "duckduckgo" in url else 429, text=engines.page)

    monkeypatch.setattr(HttpClient, "request", request)
    return engines


def keyed_service(most_results):
    """Tavily and Ollama, as their references describe them."""

    async def handler(request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return web.json_response({"error": "unauthorized"}, status=401)
        body = await request.json()
        if request.method != "POST" or not body["query"] or body["max_results"] > most_results:
            return web.json_response({"error": "bad request"}, status=400)
        return web.json_response({"results": [HIT | {"score": 0.9}]})

    return handler


async def searxng(request):
    assert dict(request.query) == {"q": "tides & moon", "format": "json"}
    return web.json_response({"query": "tides & moon", "results": [HIT, {"title": "No link"}] * 20})


async def test_the_default_needs_no_key(use, web_tool):
    assert web_tool("web_search").missing() is None
    assert (await use("web_search", "tides")).text == SHOWN


async def test_ddgs_failures_are_explained(use, engines):
    engines.page = "<p>No results"
    with pytest.raises(ToolError, match="found nothing"):
        await use("web_search", "tides")
    engines.online = False
    with pytest.raises(ToolError, match="could not be reached"):
        await use("web_search", "tides")


@pytest.mark.parametrize(
    ("name", "path", "most"), [("tavily", "/search", 20), ("ollama", "/api/web_search", 10)]
)
async def test_a_service_with_a_key(use, site, paths, name, path, most):
    site.pages[path] = keyed_service(most)
    variable = f"{name.upper()}_API_KEY"
    with pytest.raises(ToolError, match=f"needs a key. Run: limpet keys set {variable}"):
        await use("web_search", "tides", search=name, search_url=site.url)
    Keys(paths).set(variable, "wrong")
    with pytest.raises(ToolError, match=r"401.*working key"):
        await use("web_search", "tides", search=name, search_url=site.url)
    Keys(paths).set(variable, KEY)
    assert (await use("web_search", "tides", search=name, search_url=site.url)).text == SHOWN


@pytest.mark.parametrize("ending", ["", "/", "/search", "/search?q=%s"])
async def test_searxng_on_the_owners_machine_needs_no_entry_in_allow_hosts(use, site, ending):
    site.pages["/search"] = searxng
    result = await use("web_search", "tides & moon", search="searxng", search_url=site.url + ending)
    assert result.text == "\n\n".join([SHOWN] * 8)


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (403, b"", "search.formats"),
        (429, b"", "limit"),
        (200, b"<html>", "search_url"),
        (302, b"", "search_url"),
    ],
)
async def test_a_services_failures_name_the_cure(use, site, status, body, message):
    site.add("/search", body, status, Location="/elsewhere")
    with pytest.raises(ToolError, match=message):
        await use("web_search", "tides", search="searxng", search_url=site.url)
    assert len(site.requests) == 1


async def test_half_a_setting_never_falls_back_to_public_engines(use, site):
    for settings in ({"search": "searxng"}, {"search_url": site.url}):
        with pytest.raises(ToolError, match="search_url"):
            await use("web_search", "tides", **settings)


@pytest.mark.parametrize("query", [" ", "a" * 401])
async def test_a_query_has_a_sensible_length(use, query):
    with pytest.raises(ToolError, match="1 to 400"):
        await use("web_search", query)
