import time

import pytest

from tests.fakes.site import serve_site
from tests.research.conftest import html

pytestmark = pytest.mark.usefixtures("work")


def linking(text, *links, head=""):
    return html(text, head=head).replace(
        "<main>", f"<nav>{''.join(f'<a href={each}>go</a>' for each in links)}</nav><main>"
    )


@pytest.fixture
def crawl(use, world):
    chats = iter(range(100))

    async def crawl(path="/", **more):
        url = world.site.url + path
        said = f"Crawl this site into memory: {url}"
        return (await use("crawl_site", said=said, chat=f"chat-{next(chats)}", url=url, **more)).text

    return crawl


async def test_pages_become_searchable_with_their_addresses_as_outside_text(crawl, world, use, limpet):
    world.site.pages["/"] = linking(
        "Welcome aboard.", "/about", "/sales#top", "/logo.png", "/gone", "/?from=menu"
    )
    assert (await crawl()).endswith("memory: 4. Left out: 1 repeating another, 1 unreadable.")
    assert "/logo.png" not in world.fetched
    found = (await use("recall", query="how many divers")).text
    assert f"from outside text, {world.site.url}/team Team" in found
    assert limpet.parts.sessions.history("owner").view().label.outside


async def test_robots_and_the_sites_edge_hold_for_links_and_redirects(crawl, world, configure):
    site = world.site
    async with serve_site() as other:
        configure(web={"allow_hosts": [site.address, other.address]})
        rules = "\ufeffUser-agent: limpet|Disallow: /*secret|Crawl-delay: 0.15||User-agent: *|Disallow: /"
        site.add("/robots.txt", rules.replace("|", "\r\n").encode())
        site.pages["/docs/"] = linking("Index.", "a-secret", "in", "out", "hidden", "/about", other.url)
        site.add("/docs/in", status=302, Location="/docs/b-secret")
        site.add("/docs/out", status=302, Location=f"{other.url}/docs/")
        site.pages["/docs/hidden"] = linking(
            "Shy.", "deeper", head='<meta name="Robots" content="NOINDEX, nofollow">'
        )
        started = time.monotonic()
        assert "memory: 1." in await crawl("/docs/")
    assert time.monotonic() - started >= 4 * 0.15
    assert (world.fetched, other.requests) == (["/docs/", "/docs/in", "/docs/out", "/docs/hidden"], [])


async def test_a_site_whose_rules_cannot_be_read_is_left_alone(crawl, world):
    world.site.add("/robots.txt", status=500)
    assert "robots.txt cannot be read" in await crawl()
    assert world.fetched == []


async def test_it_stops_at_its_limit_or_when_told_to_slow_down_and_goes_on(crawl, world):
    world.site.pages["/"] = linking("Welcome aboard.", "/about", "/sales")
    sales = world.site.pages["/sales"]
    assert "with 2 to go" in await crawl(pages=2)
    world.site.add("/sales", status=429)
    assert "429" in await crawl()
    world.site.pages["/sales"] = sales
    assert (await crawl()).endswith("memory: 2.")
    assert world.fetched == ["/", "/about", "/sales", "/sales", "/team"]


async def test_a_second_crawl_replaces_what_changed_and_leaves_out_what_was_forgotten(crawl, world, limpet):
    await crawl("/about")
    [hit, *_] = await limpet.search("twelve divers")
    await limpet.forget(hit.memory.id)
    world.site.pages["/about"] = linking("Kelpworks farms oysters now.", "/team")
    await crawl("/about")
    [left] = await limpet.list_memories(["document"])
    assert "oysters" in left.text


async def test_two_crawls_of_one_site_take_turns(crawl, world, work, paths, outbox, monkeypatch):
    monkeypatch.setattr("limpet.integrations.research.find_service", lambda paths: True)
    world.site.pages["/"] = linking("Welcome aboard.", "/about", "/sales")
    await crawl()
    await crawl()
    await work(paths)
    assert [each.text.endswith("memory: 4.") for each in outbox.recent()] == [True, True]
    assert world.fetched == ["/", "/about", "/sales", "/team"] * 2


async def test_a_private_address_is_denied_before_any_job_is_made(use, schedule):
    async with serve_site() as private:
        assert "Denied" in (await use("crawl_site", url=private.url)).text
    assert (private.requests, schedule.runs.history(None, 1)) == ([], [])


async def test_a_first_address_that_is_gone_or_has_moved_is_explained(crawl, world, schedule):
    assert "404" in await crawl("/gone")
    world.site.add("/old/", status=301, Location="/new/")
    assert f"It leads to {world.site.url}/new/" in await crawl("/old/")
    assert schedule.listed() == []
