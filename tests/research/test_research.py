import asyncio

import pytest

from limpet.core.events import Notice
from limpet.core.model import ModelError, Price, Usage
from limpet.core.wording import approval_details
from limpet.files.labels import FileLabels
from limpet.integrations import research as tools
from tests.fakes.scripted import call
from tests.fakes.site import serve_site
from tests.research.conftest import html

pytestmark = pytest.mark.usefixtures("work")


async def yes(approval):
    return "once"


@pytest.fixture
def research(use):
    return lambda **changes: use("deep_research", **{"question": "What is Kelpworks?"} | changes)


@pytest.fixture
def report(documents):
    return lambda: next(documents.iterdir()).read_text()


@pytest.mark.parametrize(
    ("said", "outline", "section"),
    [
        ("Research this company and save a doc: Kelpworks", "company", "## Money"),
        ("market analysis for Tesla", "market", "## Size and growth"),
        ("prepare me for my 3 o'clock", "meeting", "## Points to raise"),
        ("what is RAG, explain it properly", "general", "## In short"),
    ],
)
async def test_a_request_ends_in_a_saved_report(
    said, outline, section, use, research, world, documents, database
):
    assert "deep_research:" in (await use("find_tools", said=said, query=said)).text
    result = await research(outline=outline)
    file = documents / "Kelpworks.md"
    assert str(file) in result.text
    assert (
        f'lines" [1]. Sales rose [2].\n\n## Sources\n\n1. About, <{world.site.url}/about>\n2.'
        in file.read_text()
    )
    assert world.kinds == ["plan", "study", "study", "gaps", "write"]
    assert section in world.asked[-1][1]
    assert FileLabels(database).is_outside(file)
    assert not database.rows(
        "SELECT 1 FROM research_steps UNION SELECT 1 FROM jobs UNION SELECT 1 FROM notifications"
    )


async def test_with_a_service_the_result_comes_through_the_outbox(
    research, work, paths, outbox, monkeypatch, limpet, model
):
    monkeypatch.setattr(tools, "find_service", lambda paths: True)
    shown, _ = (await research()).text.splitlines()
    assert shown.endswith("will be sent to this chat."), "the owner is shown the first line"
    await work(paths)
    [news] = outbox.recent()
    assert (news.chat, news.label.outside) == ("owner", True)
    await limpet.session("owner").send("Well?")
    assert "Kelpworks.md" in model.last


async def test_gaps_are_followed_by_search_and_by_a_pages_link_but_not_by_a_written_one(research, world):
    world.results["kelp prices"] = ["/prices"]
    world.site.pages["/prices"] = html("Kelpworks charges nine a kilo.")
    world.answers["gaps"] = [f"SEARCH: kelp prices\nREAD: 1, 7\nREAD: {world.site.url}/leak", "DONE"]
    await research()
    assert sorted(world.fetched) == ["/about", "/prices", "/sales", "/team"]
    assert "twelve divers" in world.asked[-1][2]


async def test_a_link_that_a_search_only_echoes_or_that_is_private_is_not_fetched(research, world):
    echo = f"{world.site.url}/leak?secret=1"
    async with serve_site() as private:
        world.answers["plan"] = f"SEARCH: kelpworks\nSEARCH: {echo}"
        world.results[echo] = [echo, private.url, world.site.add("/away", status=302, Location=private.url)]
        await research()
    assert (sorted(world.fetched), private.requests) == (["/about", "/away", "/sales"], [])


async def test_the_background_reaches_the_writer_alone(research, world):
    await research(background="Our ceiling is 4 million.")
    assert [kind for kind, _, text in world.asked if "ceiling" in text] == ["write"]


async def test_after_outside_text_it_asks_and_the_models_link_is_still_not_seen(research, use, world):
    await use("fetch_url", url=f"{world.site.url}/team")
    assert "needs the owner's approval" in (await research()).text
    assert world.asked == []
    world.results["kelpworks"].append("/leak?secret=1")
    await research(question=f"Kelpworks {world.site.url}/leak?secret=1", approver=yes)
    assert sorted(world.fetched) == ["/about", "/sales", "/team"]


async def test_it_does_not_do_the_work_of_a_tool_that_is_off(research, configure, world):
    configure(tools={"disabled": ["fetch_url"]})
    assert "needs fetch_url" in (await research()).text


@pytest.mark.parametrize(
    "answer", ["", "Sure! Happy to help.", '{"fact": 3', "QUOTE: words that are nowhere"]
)
async def test_malformed_answers_still_give_a_report_from_the_pages(answer, research, world, report):
    world.results["What is Kelpworks?"] = world.results["kelpworks"]
    world.answers = dict.fromkeys(world.answers, answer) | {"write": ""}
    await research()
    assert "sold 310 tonnes last year.” [2]" in report()
    assert "nowhere" not in report()


async def test_a_small_window_gets_the_part_of_a_long_page_that_matters(research, world, model):
    filler = "".join(
        f"<p>Tide table {number} lists nothing else of note for the bay.</p>" for number in range(400)
    )
    world.site.pages["/sales"] = html(f"{filler}<p>Kelpworks sold 310 tonnes last year.</p>{filler}")
    model.window = 2048
    await research()
    assert "310 tonnes" in world.asked[-1][2]


async def test_it_stays_within_its_budget_and_still_writes(research, world, model, configure, limpet, report):
    configure(research={"budget_usd": 0.5})
    model.price, model.usage = Price(10, 50, 10, 10), Usage(300, 1500)
    world.results["kelpworks"] += [f"/{number}" for number in range(6)]
    world.site.pages |= {f"/{number}": html(f"Kelpworks has boat {number}.") for number in range(6)}
    await research()
    assert limpet.parts.ledger.by("purpose", 1)["research"].cost <= 0.5
    assert world.kinds[-1] == "write"
    assert "stopped early" in report()


async def test_at_the_days_cap_it_stops_and_later_pays_for_nothing_twice(
    research, world, model, configure, schedule
):
    model.price, model.usage = Price(1, 1, 1, 1), Usage(10_000, 0)
    configure(budget={"daily_usd": 0.0401})
    with pytest.raises(Exception, match="cap"):
        await research()
    assert schedule.listed()[0].due
    configure(budget={"daily_usd": 5})
    model.steps.clear()
    assert "saved" in (await research(approver=yes)).text
    assert (world.kinds, len(world.fetched)) == (["plan", "study", "study", "gaps", "write"], 2)
    assert schedule.listed() == []


async def test_a_broken_search_or_model_says_why_and_pauses(research, world, schedule, documents):
    world.site.add("/search", status=403)
    assert "Add json to search.formats" in (await research()).text
    world.answers["plan"] = ModelError("The key was refused.")
    assert "key was refused" in (await research(chat="other")).text
    assert [bool(each.paused) for each in schedule.listed()] == [True, True]
    assert not documents.exists()


async def test_progress_is_shown_and_stopping_the_turn_cancels_it(limpet, model, world, schedule, database):
    world.answers["write"] = asyncio.Event()
    model.says(call("deep_research", question="Kelpworks"))
    chat = limpet.session("owner")
    async for event in chat.stream("Research it"):
        if isinstance(event, Notice) and event.message.startswith("Writing"):
            chat.cancel()
    assert [each.state for each in schedule.runs.history(None, 5)] == ["cancelled"]
    assert not database.rows("SELECT 1 FROM research_steps UNION SELECT 1 FROM jobs")


async def test_with_nothing_found_no_report_is_made_up(research, world, schedule, documents):
    world.results["kelpworks"] = ["/gone", world.site.add("/broken.pdf", b"%PDF-1.4 and no more")]
    assert "No page that could be read" in (await research()).text
    assert (world.kinds, schedule.listed(), documents.exists()) == (["plan", "gaps"], [], False)


async def test_the_calendar_specialist_can_prepare_for_a_meeting(limpet, model, work, documents):
    model.says(call("deep_research", question="Kelpworks", outline="meeting"))
    await limpet.session(agent="calendar").send("Prepare me for my 3 o'clock")
    assert not model.results[-1].is_error, model.results[-1].text
    assert (documents / "Kelpworks.md").is_file()


async def test_the_question_after_outside_text_says_where_the_words_go(limpet, model, work):
    asked = []

    async def refuse(approval):
        asked.append(approval_details(approval))
        return "no"

    model.says(call("web_search", query="kelpworks"), call("deep_research", question="Kelpworks"))
    await limpet.session().send("Prepare me for my 3 o'clock", approver=refuse)
    assert "to your search provider" in asked[0]
    assert "at most $1.00" in asked[0]
