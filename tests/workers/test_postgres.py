"""The owner's machine with Postgres set, and no worker that it can use."""

import asyncio
import base64
import pickle
import threading

import pytest

from limpet import Assistant
from limpet.jobs.running import run_waiting
from limpet.notifications import Outbox
from limpet.research.reading import PAGES, read_page
from limpet.schedule.firing import Firing
from limpet.schedule.timing import Once
from limpet.schedule.work import Rights, Task
from limpet.settings.schema import PermissionSettings
from limpet.vault.keys import Keys
from limpet.workers.outage import PostgresError
from limpet.workers.postgres import PASSWORD, Postgres
from limpet.workers.queues import SCHEMA, Queues
from limpet.workers.roster import Lease
from limpet.workers.sealing import KeyPair
from limpet.workers.status import worker_lines
from limpet.workers.steps import Offer
from tests.fakes.command import run, spawn, wait_for
from tests.fakes.model_server import ModelServer, Say
from tests.jobs.helpers import until


@pytest.fixture
def server(configure, monkeypatch):
    configure(memory={"embed_provider": "none"})
    with ModelServer() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def task(schedule):
    return lambda text: schedule.add(Task(text, Rights(PermissionSettings(), "owner")), Once("UTC", 0))


@pytest.fixture
def postgres(cluster, queues, paths):
    return Postgres(cluster.address(queues), Keys(paths))


async def test_a_worker_of_another_version_gets_nothing_and_the_work_is_done_here(postgres, limpet, world):
    parts = limpet.parts
    assert "No worker is running" in worker_lines(parts.settings, limpet.home.keys)[0].text
    with postgres.connect() as connection:
        Lease(connection, "old").publish(Offer("old", "0.0.1+0", KeyPair().public, (PAGES,)))
        [line] = worker_lines(parts.settings, limpet.home.keys)
        assert (line.is_well, "Worker old is not used" in line.text) == (False, True)
        assert await parts.crew.room(PAGES) == 0
        page = await read_page(parts.crew, f"{world.site.url}/about", (world.site.address,))
    assert page.title == "About"


async def test_turns_go_on_and_new_ones_begin_when_postgres_stops(
    queues, cluster, server, task, database, paths, caplog
):
    slow = threading.Event()
    server.script(Say("First.", gate=slow), "Second.")
    Firing(database).fire(task("One"), 0)
    async with Assistant() as assistant:
        working = asyncio.create_task(run_waiting(assistant))
        await until(lambda: server.chats)
        assert cluster.rows("SELECT status FROM limpet_jobs.workflow_status", queues) == [("PENDING",)]
        cluster.stop()
        try:
            Firing(database).fire(task("Two"), 0)
            await until(lambda: Outbox(database).recent())
            slow.set()
            await working
        finally:
            cluster.start()
    assert [each.text.split()[-1] for each in Outbox(database).recent()] == ["First.", "Second."]
    assert (len(server.chats), "Cannot use Postgres" in caplog.text) == (2, True)


async def test_jobs_begin_and_end_while_postgres_is_frozen(
    queues, cluster, server, task, database, monkeypatch
):
    slow = threading.Event()
    server.script(Say("First.", gate=slow), "Second.")
    Firing(database).fire(task("One"), 0)
    async with Assistant() as assistant:
        working = asyncio.create_task(run_waiting(assistant))
        await until(lambda: server.chats)
        monkeypatch.setattr("limpet.workers.postgres.SILENT_SECONDS", 1)
        monkeypatch.setattr("limpet.workers.postgres.CONNECT_SECONDS", 2)
        with cluster.frozen():
            Firing(database).fire(task("Two"), 0)
            await until(lambda: Outbox(database).recent())
            slow.set()
            await working
    assert [each.text.split()[-1] for each in Outbox(database).recent()] == ["First.", "Second."]


@pytest.mark.parametrize(
    ("database", "cure"),
    [
        ("missing", "Create it"),
        ("postgres?sslmode=require", "sslmode"),
        ("postgres?sslmode=verify_full", "Correct `workers.postgres`"),
    ],
)
def test_a_wrong_address_is_told_with_its_own_cure(queues, cluster, paths, database, cure):
    with pytest.raises(PostgresError, match=cure):
        Postgres(cluster.address(database), Keys(paths)).connect()


def test_a_pending_run_follows_the_setting_there_and_back(queues, cluster, server, task, configure):
    never, job = threading.Event(), task("Write")
    server.script(Say("Lost.", gate=never), Say("Lost.", gate=never), "Written.")
    for asked, address in enumerate((None, cluster.address(queues)), 1):
        configure(workers={"postgres": address})
        with spawn("jobs", "run", job.id) as running:
            wait_for(lambda asked=asked: len(server.chats) == asked)
            running.kill()
    configure(workers={"postgres": None})
    assert run("jobs", "run", job.id).stdout == "Written.\n"
    never.set()


def test_a_row_marked_as_a_pickle_is_not_unpickled(postgres, cluster, queues):
    from dbos import DBOS

    DBOS.migrate(cluster.address(queues).replace("@", f":{cluster.password}@"), schema=SCHEMA)
    client = Queues(postgres)
    client.put("step", Offer("one", "1", b"", ()), "sealed")
    pickled = base64.b64encode(pickle.dumps("unpickled")).decode()
    marking = f"status = 'SUCCESS', serialization = 'py_pickle', output = '{pickled}'"
    cluster.rows(f"UPDATE {SCHEMA}.workflow_status SET {marking}", queues)
    assert client.ended(["step"]) == {"step": pickled}

    client.sweep()
    assert client.ended(["step"])
    cluster.rows(f"UPDATE {SCHEMA}.workflow_status SET created_at = created_at - 3600000", queues)
    client.sweep()
    assert not client.ended(["step"])
    client.close()


def test_the_password_is_shown_nowhere(queues, cluster, paths, tmp_path):
    wrong = "not-the-password"
    refused = run("config", "set", "workers.postgres", f"postgresql://limpet:{wrong}@host/db", status=1)
    run("keys", "set", PASSWORD, stdin=wrong)
    failed = run("worker", "--name", "one", status=1)
    assert all(f"limpet keys set {PASSWORD}" in each.stderr for each in (refused, failed))
    shown = run("config", "show").stdout
    assert cluster.address(queues) in shown
    assert wrong not in refused.stderr + failed.stderr + shown + paths.settings.read_text()


def test_a_worker_with_no_postgres_set_says_how_to_set_it():
    assert "limpet config set workers.postgres" in run("worker", "--name", "one", status=2).stderr
