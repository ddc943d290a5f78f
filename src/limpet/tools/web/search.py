"""Web search through ddgs, which needs no key, or through a service that the owner chose."""

from contextlib import aclosing
from typing import NamedTuple

import msgspec

from limpet.core.tool import ToolError
from limpet.net.clients import Client
from limpet.settings.schema import WebSettings
from limpet.system.threads import in_thread
from limpet.vault.keys import Keys

_RESULTS = 8
_LONGEST_QUERY = 400  # Tavily's limit.
_LONGEST_SNIPPET = 400


class _Service(NamedTuple):
    title: str
    path: str
    url: str | None = None
    key: str | None = None


_SERVICES = {
    "tavily": _Service("Tavily", "/search", "https://api.tavily.com", "TAVILY_API_KEY"),
    "ollama": _Service("Ollama", "/api/web_search", "https://ollama.com", "OLLAMA_API_KEY"),
    "searxng": _Service("SearXNG", "/search"),
}


class Listing(msgspec.Struct):
    """All three services use these names."""

    url: str | None = None
    title: str | None = None
    content: str | None = None

    def __str__(self) -> str:
        title, snippet = (
            " ".join((each or "").split())[:_LONGEST_SNIPPET] for each in (self.title, self.content)
        )
        return f"{title}\n{self.url}\n{snippet}".strip()


class _Reply(msgspec.Struct):
    results: list[Listing] | None


def missing(web: WebSettings, keys: Keys) -> str | None:
    service = _SERVICES.get(web.search)
    if service is None:
        # Queries meant for the owner's own server must not go to public engines.
        return (
            'web.search_url is set, so name its service too: web.search = "searxng".'
            if web.search_url
            else None
        )
    if not _address(service, web):
        return f"Searching with {service.title} needs its address. Set web.search_url."
    if service.key and not keys.get(service.key, _address(service, web)):
        return f"Searching with {service.title} needs a key. Run: limpet keys set {service.key}"
    return None


async def search(query: str, web: WebSettings, keys: Keys) -> str:
    return "\n\n".join(map(str, await find(query, web, keys))) or "Nothing was found. Try other words."


async def find(query: str, web: WebSettings, keys: Keys) -> list[Listing]:
    query = query.strip()
    if not 0 < len(query) <= _LONGEST_QUERY:
        raise ToolError(f"Give a query of 1 to {_LONGEST_QUERY} characters.")
    if problem := missing(web, keys):
        raise ToolError(problem)
    if service := _SERVICES.get(web.search):
        hits = await _ask(service, _address(service, web), query, keys)
    else:
        hits = await in_thread(lambda: _ask_ddgs(query))
    return [hit for hit in hits if hit.url][:_RESULTS]


def _address(service: _Service, web: WebSettings) -> str:
    return (web.search_url or service.url or "").partition("?")[0].rstrip("/").removesuffix(service.path)


def _ask_ddgs(query: str) -> list[Listing]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        found = DDGS().text(query, max_results=_RESULTS)
    except DDGSException as error:
        # It says the same when every engine turned the request away.
        cause = "found nothing or refused" if "No results" in str(error) else "could not be reached"
        raise ToolError(
            f"The search engines {cause}. Try other words, or later, or another service in web.search."
        ) from None
    return [Listing(each.get("href"), each.get("title"), each.get("body")) for each in found]


async def _ask(service: _Service, address: str, query: str, keys: Keys) -> list[Listing]:
    """The owner chose this address, so it may be private. For the same reason no redirect is followed."""
    from limpet.tools.web import http

    url = http.web_url(address + service.path)
    with http.explained(url):
        async with aclosing(Client(url.host or "", str(url))) as client:
            if service.key:
                headers = {"Authorization": f"Bearer {keys.get(service.key, address)}"}
                body = {"query": query, "max_results": _RESULTS}
                answer = await client.request("POST", url, harmless=True, json=body, headers=headers)
            else:
                answer = await client.request("GET", url, params={"q": query, "format": "json"})
    if answer.status != 200:
        status = http.status_text(answer.status)
        raise ToolError(f"{service.title} answered {status}. {_cure(service, answer.status)}")
    try:
        return msgspec.json.decode(answer.body, type=_Reply).results or []
    except msgspec.DecodeError:
        raise ToolError(f"{url.host} did not answer as {service.title} does. Check web.search_url.") from None


def _cure(service: _Service, status: int) -> str:
    if status in (401, 403) and service.key:
        return f"Store a working key with: limpet keys set {service.key}"
    if status == 403:
        return "Add json to search.formats in its settings.yml."
    if status in (402, 429, 432, 433):  # The last two are Tavily's, for a plan that is used up.
        return "A limit was reached. Wait, or check the plan."
    return "Try again later." if status >= 500 else "Check web.search_url."
