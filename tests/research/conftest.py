import asyncio
import re

import pytest
from aiohttp import web

from limpet.home import Home
from limpet.jobs.errands import ErrandRun
from limpet.notifications import Outbox
from limpet.research import crawling
from limpet.schedule import errands, process
from limpet.schedule.store import Schedule
from tests.fakes.scripted import call
from tests.fakes.site import serve_site

REPORT = """# Kelpworks

## Summary
It says that it "farms kelp on forty lines" [1]. Sales rose [2]."""


def html(text, title="A page", head=""):
    return f"<html><head><title>{title}</title>{head}</head><body><main><p>{text}</p></main></body></html>"


class World:
    """A site with a SearXNG on it, and a model's answers to each kind of side call."""

    def __init__(self, site):
        self.site = site
        self.results = {"kelpworks": ["/about", "/sales"]}
        self.answers = {"plan": "SEARCH: kelpworks", "study": self.notes, "gaps": "DONE", "write": REPORT}
        self.asked = []
        site.pages["/search"] = self.search
        site.pages["/about"] = html(
            'Kelpworks farms kelp on forty lines. <a href="/team">Its team</a>', "About"
        )
        site.pages["/sales"] = html("Kelpworks sold 310 tonnes last year.", "Sales")
        site.pages["/team"] = html("Kelpworks employs twelve divers.", "Team")

    async def search(self, request):
        assert request.query["format"] == "json"
        found = self.results.get(request.query["q"], [])
        urls = [each if "://" in each else self.site.url + each for each in found]
        return web.json_response({"results": [{"url": url, "title": "Hit", "content": ""} for url in urls]})

    @staticmethod
    def notes(text):
        sentence = re.findall(r"Kelpworks [a-z][^.\n]+\.", text)
        return f'FACT: A fact.\nQUOTE: "{sentence[-1]}"' if sentence else "NOTHING"

    def answer(self, system, text):
        starts = {"You plan": "plan", "You take": "study", "You check": "gaps", "Write a report": "write"}
        kind = next((kind for start, kind in starts.items() if system.startswith(start)), None)
        if kind is None:
            return "{}"
        self.asked.append((kind, system, text))
        answer = self.answers[kind]
        answer = answer.pop(0) if isinstance(answer, list) else answer
        return answer(text) if callable(answer) else answer

    @property
    def kinds(self):
        return [kind for kind, _, _ in self.asked]

    @property
    def fetched(self):
        return [each.path_qs for each in self.site.requests if each.path not in ("/search", "/robots.txt")]

    @property
    def searched(self):
        return [each.query["q"] for each in self.site.requests if each.path == "/search"]


@pytest.fixture
async def world(configure, monkeypatch):
    monkeypatch.setattr(crawling, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(errands, "FOLLOW_SECONDS", 0.005)
    async with serve_site() as site:
        configure(web={"search": "searxng", "search_url": site.url, "allow_hosts": [site.address]})
        yield World(site)


@pytest.fixture
def schedule(database):
    return Schedule(database)


@pytest.fixture
def outbox(database):
    return Outbox(database)


@pytest.fixture
def work(world, model, schedule, monkeypatch):
    """Stands in for the process for jobs, which a scripted model cannot reach."""

    async def run_jobs_process(paths):
        home = Home(paths)
        try:
            await asyncio.gather(
                *(ErrandRun.of(home, each.id).advance(may_retry=False) for each in schedule.runs.running())
            )
        finally:
            await home.aclose()
        return True

    model.side = lambda request: world.answer(request.system, request.messages[0].model_text)
    monkeypatch.setattr(process, "run_jobs_process", run_jobs_process)
    return run_jobs_process


@pytest.fixture
def use(limpet, model):
    """One turn in which the model calls a tool. Returns its result."""

    async def use(tool, /, said="Please.", approver=None, chat="owner", **arguments):
        model.says(call("call_tool", name=tool, arguments=arguments), "Done.")
        await limpet.session(chat).send(said, approver=approver)
        return model.results[-1]

    return use


@pytest.fixture
def documents(paths):
    return paths.workspace / "Documents"
