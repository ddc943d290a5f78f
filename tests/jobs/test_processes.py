"""The real command, service and process for jobs."""

import json
import shutil
import threading
from pathlib import Path

import psutil
import pytest

import limpet
from limpet.schedule.timing import Once
from limpet.schedule.work import Rights, Task
from limpet.settings.schema import PermissionSettings
from limpet.system.presence import find_service
from tests.fakes.command import run, spawn, wait_for
from tests.fakes.model_server import Call, ModelServer, Say


@pytest.fixture
def server(configure, monkeypatch):
    configure(memory={"embed_provider": "none"}, notifications={"desktop": False})
    with ModelServer() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def serve(paths):
    started = []

    def serve():
        started.append(spawn("serve", "--port", "0", "--no-browser"))
        wait_for(lambda: find_service(paths))
        return started[-1]

    yield serve
    for each in started:
        each.terminate()
        each.communicate()


@pytest.fixture
def due_task(schedule):
    return lambda text: schedule.add(Task(text, Rights(PermissionSettings(), "owner")), Once("UTC", 0))


def test_jobs_are_added_listed_foretold_and_removed():
    added = run("jobs", "add", "--cron", "30 2 * * *", "--tz", "america/new_york", "--say", "Tide")
    job = added.stdout.strip()
    assert "service is not running" in added.stderr
    assert run("jobs", "next", job, "--after", "2027-03-13T12:00", "--count", "2").stdout.split() == [
        "2027-03-14T03:00:00-04:00",
        "2027-03-15T02:30:00-04:00",
    ]
    assert [each["id"] for each in json.loads(run("jobs", "list", "--json").stdout)] == [job]
    assert "at 02:30 every day (America/New_York)" in run("jobs", "list").stdout
    run("jobs", "remove", job)
    assert "No job's id" in run("jobs", "run", job, status=1).stderr
    assert "no time zone" in run("jobs", "add", "--in", "2m", "--tz", "Mars", "--say", "x", status=2).stderr


def test_without_a_service_a_task_runs_parks_and_is_answered_in_the_terminal(
    server, due_task, tmp_path, paths, outbox
):
    (tmp_path / "tides.txt").write_text("High at noon")
    server.script(
        Say(calls=[Call("read_file", {"path": str(tmp_path / "tides.txt")})]), "It is high at noon."
    )
    job = due_task("Read the tides")
    assert f"limpet jobs answer {job.id}" in run("jobs", "run", job.id).stderr
    assert run("jobs", "answer", job.id, "yes").stdout == "It is high at noon.\n"
    assert "High at noon" in server.chats[-1].text
    assert outbox.waiting() == []
    assert (paths.data / "workflows.db").stat().st_mode & 0o777 == 0o600


def upgrade(folder, monkeypatch):
    """New processes get a copy of Limpet with a changed workflow. By default, DBOS would not recover it."""
    copy = shutil.copytree(Path(limpet.__file__).parent, folder / "limpet")
    workflows, heading = copy / "jobs" / "workflows.py", "async def task(run_id: str) -> None:"
    ran = folder / "upgraded"
    workflows.write_text(
        workflows.read_text().replace(heading, f"{heading}\n            open({str(ran)!r}, 'w').close()")
    )
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return ran


def test_a_task_survives_kill_9_and_an_upgrade_without_repeating_a_step_and_can_be_cancelled(
    server, serve, due_task, schedule, sent, paths, tmp_path, monkeypatch
):
    slow = threading.Event()
    write = Call("write_file", {"path": "report.txt", "content": "Calm."})
    server.script(Say(calls=[write]), Say("Lost.", gate=slow), "Written.", Say("Never.", gate=slow))
    job, service = due_task("Write the report"), serve()
    wait_for(lambda: len(server.chats) == 2)
    assert schedule.runs.open_of(job.id).text == "Using write_file"
    [child] = psutil.Process(service.pid).children()
    service.kill()
    service.wait()
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)

    new_code_ran = upgrade(tmp_path / "new", monkeypatch)
    service = serve()
    wait_for(sent)
    assert new_code_ran.exists()
    assert (len(server.chats), (paths.workspace / "report.txt").read_text()) == (3, "Calm.")

    job = due_task("Take for ever")
    wait_for(lambda: len(server.chats) == 4)
    schedule.cancel(job)
    wait_for(lambda: not psutil.Process(service.pid).children())
    slow.set()
    assert [each.split("\n")[-1] for each in sent()] == ["Written."]
    assert schedule.listed() == []
