import uuid

import pytest

from limpet.vault.keys import Keys
from limpet.workers import crew
from limpet.workers.postgres import PASSWORD
from tests.fakes.postgres import Cluster, WorkerProcess, programs
from tests.research.conftest import schedule, world  # noqa: F401


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        pytest.skip("needs PostgreSQL's initdb")
    with Cluster(fsync="off") as cluster:
        yield cluster


@pytest.fixture
def queues(cluster, configure, paths, monkeypatch):
    """The name of an empty database, which the owner's settings name."""
    name = f"test_{uuid.uuid4().hex[:8]}"
    cluster.rows(f"CREATE DATABASE {name}")
    configure(workers={"postgres": cluster.address(name)})
    Keys(paths).set(PASSWORD, cluster.password)
    monkeypatch.setattr(crew, "ROSTER_SECONDS", 0.1)
    monkeypatch.setattr(crew, "OUTAGE_SECONDS", 0.1)
    return name


@pytest.fixture
def hire(cluster, queues, tmp_path):
    """Starts a worker for each name, and returns them once they are ready."""
    started = []

    def hire(*names, options=(), **settings):
        settings = {"memory": {"embed_provider": "none"}} | settings
        new = [
            WorkerProcess(cluster, tmp_path / name, name, *options, database=queues, **settings)
            for name in names
        ]
        started.extend(new)
        for each in new:
            each.wait_until_ready()
        return new

    yield hire
    for each in started:
        each.kill()
        assert "Traceback" not in each.said
        assert not each.paths.database.exists()


@pytest.fixture
def steps(cluster, queues):
    """Who has each step that is in Postgres, and in what state."""
    return lambda: cluster.rows("SELECT executor_id, status FROM limpet_steps.workflow_status", queues)
