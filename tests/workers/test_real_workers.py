"""Real `limpet worker` processes, on a real Postgres."""

import asyncio
import base64
import threading

import pytest
from aiohttp import web

from limpet.core.messages import PLAIN
from limpet.importers.notes import import_notes
from limpet.importers.transfer import Transfer
from limpet.jobs.running import run_waiting
from limpet.memory.recall import indexing
from limpet.memory.recall.sharing import Embed
from limpet.research.reading import PAGES, Fetch
from limpet.schedule.errands import Errands
from limpet.schedule.work import Crawl, Research
from limpet.workers import parsing
from tests.fakes.command import run
from tests.fakes.model_server import ModelServer, Say
from tests.jobs.helpers import until
from tests.research.conftest import html
from tests.tools.local.test_documents import pdf

SECRET = "The boathouse padlock opens with heliotrope"


def not_here(*_, **__):
    raise AssertionError("The owner's machine did a worker's step.")


@pytest.fixture
def errand(limpet, world, model, schedule):
    """Runs one to its end through DBOS, and returns the run."""
    model.side = lambda request: world.answer(request.system, request.messages[0].model_text)

    async def errand(work):
        started = Errands(limpet.home.database, limpet.home.paths).start(work, "UTC", "owner", PLAIN)
        await run_waiting(limpet)
        return schedule.runs.get(started.id)

    return errand


def is_in_files_of(cluster, text):
    """Plain, or in base64 at any of its three alignments."""
    cluster.rows("CHECKPOINT")
    forms = [text.encode(), *(base64.b64encode(text[shift:].encode())[:16] for shift in range(3))]
    contents = (file.read_bytes() for file in (cluster.folder / "data").rglob("*") if file.is_file())
    return any(form in content for content in contents for form in forms)


async def test_a_crawl_outlives_a_killed_worker_and_stores_each_page_once(
    hire, errand, world, limpet, steps, cluster, paths, monkeypatch
):
    site, reached = world.site, asyncio.Event()

    async def slow_at_first(request):
        if not reached.is_set():
            reached.set()
            await asyncio.sleep(60)
        return web.Response(text=html(SECRET), content_type="text/html")

    site.pages["/"] = html(
        "Welcome. " + " ".join(f'<a href="/{to}">go</a>' for to in ("old", "slow", "gone"))
    )
    site.pages["/slow"] = slow_at_first
    site.add("/old", status=301, Location="/about")
    workers = hire("one", "two", web={"allow_hosts": [site.address]})
    monkeypatch.setattr(Fetch, "perform", not_here)

    crawling = asyncio.create_task(errand(Crawl(f"{site.url}/", 20, "owner", "")))
    await asyncio.wait_for(reached.wait(), 60)
    [busy] = [name for name, status in steps() if status == "PENDING"]
    next(each for each in workers if each.name == busy).kill()

    assert (await crawling).text.endswith("memory: 4. Left out: 1 unreadable.")
    assert sorted(world.fetched) == ["/", "/about", "/gone", "/old", "/slow", "/slow", "/team"]
    stored = limpet.parts.memory.list()
    assert sorted(each.source.removeprefix(site.url) for each in stored) == ["/", "/about", "/slow", "/team"]
    assert all(each.label.outside for each in stored)
    assert not (paths.data / "workflows.db").exists()
    await until(lambda: not steps())
    assert not is_in_files_of(cluster, SECRET)
    assert is_in_files_of(cluster, "limpet_steps")


async def test_an_import_is_parsed_and_embedded_by_workers_of_which_one_is_killed(
    hire, limpet, configure, tmp_path, steps, cluster, monkeypatch
):
    configure(memory={"embed_provider": "local"})
    parts, folder = limpet.parts, tmp_path / "papers"
    await parts.memory.local_encoder.install()
    folder.mkdir()
    for number in range(30):
        (folder / f"{number}.pdf").write_bytes(pdf(f"Invoice {number} is for rope and tar."))
    (folder / "lock.pdf").write_bytes(pdf(SECRET))
    (folder / "torn.pdf").write_bytes(b"%PDF-1.7 and no more")
    one, _ = hire("one", "two", memory={"embed_provider": "local"})
    parsed_here, read_document = [], parsing.read_document
    monkeypatch.setattr(
        parsing, "read_document", lambda path: parsed_here.append(path) or read_document(path)
    )

    transfer = Transfer(parts)
    await import_notes(transfer, folder)
    assert (transfer.tally.taken["passage"], parsed_here) == (31, [folder / "torn.pdf"])
    assert "the file is damaged" in next(iter(transfer.tally.skipped))

    await parts.memory._indexer._open_space()
    monkeypatch.setattr(indexing, "_MEMORIES_A_COMMIT", 2)
    monkeypatch.setattr(indexing, "embed_passages", not_here)
    await until(lambda: not steps())
    embedding = asyncio.create_task(parts.memory.index())
    await until(lambda: ("one", "PENDING") in steps())
    one.kill()
    await embedding
    assert (parts.memory.pending(), parts.memory.count()) == (0, 31)
    assert (await parts.memory.search("password for the shed by the lake", min_score=0))[
        0
    ].memory.text == SECRET
    assert not is_in_files_of(cluster, SECRET)

    other_weights = (await parts.memory.local_encoder.passages(["Another sentence."]))[0].tobytes()
    step = Embed(parts.memory.local_encoder.name, other_weights, ["Rope."])
    assert await parts.crew.hand_over(step) is None
    assert (await parts.crew.room(step.skill), await parts.crew.room(PAGES)) == (0, 4)
    assert await parts.crew.room("vectors from another model") == 0


async def test_notes_are_taken_by_the_workers_model_under_the_owners_ledger_and_caps(
    hire, errand, world, limpet, configure
):
    def notes(request):
        return Say(world.notes(request.last_text), input_tokens=1000, output_tokens=100)

    never = threading.Event()
    with ModelServer(notes, notes) as server:
        prices = {"cost_per_1k_input_tokens": 0.01, "cost_per_1k_output_tokens": 0.1}
        provider = {"name": "openai-compatible", "base_url": server.base_url, **prices}
        [worker] = hire("one", options=("--model", server.models[0]), provider=provider)

        done = await errand(Research("What is Kelpworks?", "general", SECRET, (), ""))
        assert ("saved as" in done.text, world.kinds) == (True, ["plan", "gaps", "write"])
        booked = limpet.parts.ledger.by("model", 1)[f"worker:openai-compatible:{server.models[0]}"]
        assert (booked.calls, booked.cost) == (2, pytest.approx(0.04))
        assert not any(SECRET in each.text for each in server.chats)
        # Its own guard kept the worker from the owner's private site, so each page was asked for once.
        assert sorted(world.fetched) == ["/about", "/sales"]

        configure(budget={"daily_usd": limpet.parts.ledger.today().cost + 0.001})
        capped = await errand(Research("Kelpworks again", "general", "", (), ""))
        assert ("today's cap" in capped.text, world.kinds[-1], len(server.chats)) == (True, "plan", 2)

        configure(budget={"daily_usd": 5})
        server.script(Say("Lost.", gate=never), Say("Lost.", gate=never))
        researching = asyncio.create_task(errand(Research("And Kelpworks now?", "general", "", (), "")))
        await until(lambda: len(server.chats) == 4)
        worker.kill()
        assert ("saved as" in (await researching).text, world.kinds.count("study")) == (True, 2)
        assert limpet.parts.ledger.by("model", 1)[f"worker:openai-compatible:{server.models[0]}"].calls == 4
        never.set()


async def test_a_worker_keeps_its_own_guard_and_name_and_rejoins_a_restarted_postgres(
    hire, world, limpet, cluster, configure, caplog
):
    site, crew = world.site, limpet.parts.crew
    other_name = f"localhost:{site.port}"
    [worker] = hire("one", web={"allow_hosts": [site.address]})
    allowed = Fetch(f"{site.url}/about", (site.address,), follows_redirects=True)
    assert await crew.hand_over(Fetch(f"http://{other_name}/about", (other_name,), True)) is None
    assert await crew.hand_over(Fetch(allowed.url, (), True)) is None
    assert world.fetched == []
    assert worker.said.count("are left to the owner") == worker.said.count(f"Pages of {other_name}") == 1
    assert (await crew.hand_over(allowed)).title == "About"
    configure(memory={"embed_provider": "none"})
    assert "another --name" in run("worker", "--name", "one", status=1).stderr

    cluster.stop()
    try:
        assert await crew.hand_over(allowed) is None
        assert "Until then, this machine does the work." in caplog.text
    finally:
        cluster.start()
    worker.wait_until_ready(times=2)
    assert "The worker keeps trying." in worker.said
    await asyncio.sleep(0.1)
    assert (await crew.hand_over(allowed)).title == "About"
