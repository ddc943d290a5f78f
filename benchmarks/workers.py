"""Steps with no worker, one and two, and what would limit a hundred: `python -m benchmarks.workers`.

It starts its own Postgres. Everything runs on this machine, so the workers share its cores.
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
import uuid
from contextlib import ExitStack, aclosing
from pathlib import Path
from statistics import median

import psutil

from benchmarks.harness import sentence, show
from limpet.home import Home
from limpet.importers.transfer import Transfer
from limpet.memory.recall.passages import passages
from limpet.memory.records import Memory
from limpet.paths import Paths
from limpet.research.reading import PAGES, read_page
from limpet.settings.saving import save_settings
from limpet.workers.crew import ROSTER_SECONDS, STEPS_EACH
from limpet.workers.parsing import DOCUMENTS, Parse, read_documents
from limpet.workers.postgres import PASSWORD, Postgres
from limpet.workers.roster import Lease, offers
from limpet.workers.sealing import KeyPair
from limpet.workers.steps import Offer
from limpet.writing.pdf import as_pdf
from tests.fakes.postgres import Cluster, WorkerProcess
from tests.fakes.site import serve_site

REST_SECONDS = 20
dice = random.Random(1)


def paragraphs(count):
    return [" ".join(sentence(dice) for _ in range(6)) for _ in range(count)]


def cpu(*processes):
    """With their children, living and ended."""
    everyone = [each for process in processes for each in (process, *process.children(recursive=True))]
    return sum(sum(each.cpu_times()[:4]) for each in everyone)


async def side_by_side(width, count, step):
    numbers = iter(range(count))

    async def lane():
        for number in numbers:
            await step(number)

    await asyncio.gather(*(lane() for _ in range(width)))


class Owner:
    def __init__(self, home, site, document):
        self.parts, self.site, self.document = home.parts(), site, document

    async def pages(self, count):
        """As if each were on a site of its own, so that none waits its turn."""
        crew, site = self.parts.crew, self.site
        width = await crew.room(PAGES) or STEPS_EACH
        await side_by_side(width, count, lambda _: read_page(crew, f"{site.url}/page", (site.address,)))

    async def documents(self, count):
        async for _, text in read_documents(self.parts.crew, [self.document] * count):
            assert isinstance(text, str)

    async def passages(self, count):
        self.parts.memory.add(as_memories(paragraphs(count)))
        await self.parts.memory.index()
        assert not self.parts.memory.pending()

    async def empty_steps(self, count, width):
        async def step(_):
            assert await self.parts.crew.hand_over(Parse(b"Rope.", ".txt"))

        await side_by_side(width, count, step)


def as_memories(texts):
    return [Memory(id=uuid.uuid4().hex, kind="document", text=text) for text in texts]


async def timed(work, count):
    """How many a second, and the milliseconds of CPU that each took in the owner's own processes."""
    own = psutil.Process()

    def owners_cpu():
        recall = [each for each in own.children() if "limpet.memory.recall.calculations" in each.cmdline()]
        return time.process_time() + cpu(*recall)

    started, used = time.perf_counter(), owners_cpu()
    await work(count)
    return count / (time.perf_counter() - started), (owners_cpu() - used) / count * 1000


async def throughput(owner, label, scale):
    for name, count in (("pages", 100), ("documents", 40), ("passages", 1000)):
        work = getattr(owner, name)
        await work(count // 5)
        rate, spent = await timed(work, int(count * scale))
        print(f"{label}: {rate:,.1f} {name} a second; {spent:.1f} ms of the owner's CPU each", flush=True)


async def overhead(owner, cluster):
    rate, _ = await timed(lambda count: owner.empty_steps(count, 1), 50)
    print(f"An empty step, there and back: {1000 / rate:.0f} ms")
    waits, width = [], await owner.parts.crew.room(DOCUMENTS)

    async def look():
        while True:
            query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            waits.append((await asyncio.to_thread(cluster.rows, query))[0][0])
            await asyncio.sleep(0.1)

    rate, spent = await timed(lambda count: owner.empty_steps(count, width), 500)
    print(f"Empty steps, {width} at a time: {rate:.0f} a second; {spent:.1f} ms of the owner's CPU each")
    looking = asyncio.create_task(look())
    await owner.empty_steps(500, width)
    looking.cancel()
    print(f"Connections waiting for a lock meanwhile: {sum(waits)} in {len(waits)} looks")


async def storing(owner):
    """The one writer's share of a crawl."""
    transfer, pages = (
        Transfer(owner.parts),
        [as_memories(passages("\n\n".join(paragraphs(100)))) for _ in range(50)],
    )
    rate, _ = await timed(
        lambda count: side_by_side(1, count, lambda at: transfer.add("page", pages[at])), len(pages)
    )
    print(f"Storing a page's {len(pages[0])} passages in SQLite: {rate:.0f} pages a second")


def at_rest(cluster, workers):
    def commits():
        return cluster.rows("SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database")[0][0]

    time.sleep(11)  # Postgres reports its counts up to ten seconds late.
    processes, server = [psutil.Process(each.process.pid) for each in workers], psutil.Process(cluster.pid)
    before = (commits(), cpu(*processes), cpu(server))
    time.sleep(REST_SECONDS)
    after = (commits(), cpu(*processes), cpu(server))
    asked, own, servers = (
        float(b - a) / REST_SECONDS / len(workers) for a, b in zip(before, after, strict=True)
    )
    [(connections,)] = cluster.rows("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'limpet'")
    memory = median(sum(each.memory_info().rss for each in (one, *one.children())) for one in processes)
    print(
        f"Each idle worker: {connections / len(workers):.0f} connections, {asked:.1f} transactions a second, "
        f"{own:.1%} of a core and {servers:.2%} of one in Postgres, {memory / 1e6:.0f} MB"
    )


def long_roster(postgres):
    """A hundred leases, with no process behind them."""
    figures = {}
    with ExitStack() as leases:
        for number in range(1, 101):
            connection = leases.enter_context(postgres.connect())
            Lease(connection, f"w{number}").publish(Offer(f"w{number}", "", KeyPair().public, (PAGES,)))
            if number in (2, 100):
                started = time.perf_counter()
                assert all(len(offers(postgres)) == number for _ in range(10))
                figures[f"{number} workers"] = (time.perf_counter() - started) * 100
    show("Reading the roster, once a second while steps are out", figures, "ms")


async def measure(folder, cluster, scale):
    async with serve_site() as site, aclosing(Home(Paths.discover(folder / "owner"))) as home:
        web = {"allow_hosts": [site.address]}
        save_settings(home.paths, {"workers": {"postgres": cluster.address()}, "web": web})
        site.pages["/page"] = "".join(
            f'<p>{text} <a href="/{at}">More</a></p>' for at, text in enumerate(paragraphs(100))
        )
        (folder / "paper.pdf").write_bytes(as_pdf("\n\n".join(paragraphs(100))))
        owner, workers = Owner(home, site, folder / "paper.pdf"), []
        try:
            await throughput(owner, "No worker", scale)
            for name, label in (("one", "One worker"), ("two", "Two workers")):
                workers.append(WorkerProcess(cluster, folder / name, name, web=web))
                workers[-1].wait_until_ready()
                await asyncio.sleep(ROSTER_SECONDS)
                await throughput(owner, label, scale)
            await overhead(owner, cluster)
            await storing(owner)
            await owner.parts.crew.aclose()
            at_rest(cluster, workers)
        finally:
            for each in workers:
                each.kill()
        long_roster(Postgres(cluster.address(), home.keys))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="How many times the usual amount of work.")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder, Cluster(max_connections=120) as cluster:
        os.environ[PASSWORD] = cluster.password
        asyncio.run(measure(Path(folder), cluster, scale))


if __name__ == "__main__":
    main()
