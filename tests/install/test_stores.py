"""Every store that a release left in stores/ opens whole. One from a later release is left alone."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from click.testing import CliRunner

from limpet import Assistant
from limpet.cli.main import cli
from limpet.database import StorageError
from limpet.notifications import Outbox
from tests.fakes.command import run
from tests.install.make_store import STORES

RELEASES = sorted(STORES.iterdir())


def limpet(*arguments):
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def unpack(release, paths):
    with tarfile.open(release / "home.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(paths.data)


def restore(release, paths):
    limpet("restore", str(release / "export.tar.gz"))


@pytest.fixture(autouse=True)
def logging_left_alone(monkeypatch, tmp_path):
    monkeypatch.setattr("limpet.cli.logs.start_logging", lambda: None)
    monkeypatch.chdir(tmp_path)


@pytest.mark.reported("upgrade")
@pytest.mark.parametrize("bring", [unpack, restore])
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_an_earlier_store_opens_whole(release, bring, paths, server, request):
    bring(release, paths)
    shown = {
        "config show": ["Noor", "Europe/Lisbon"],
        "sessions": ["trip", "home", "Keep a packing list"],
        "memories --all": ["鍵は青い鉢の下", "I live in Porto.", "allergic to walnuts"],
        "search --limit 1 which food must I avoid": ["walnuts"],
        "jobs list": ["Water the ferns", "08:30", "Sum up my week", "2099-03-14 09:00"],
        "jobs history": ["A quiet week.", "Take the bread out"],
        "crab list": ["Coral", "paused", "tides"],
        "grants": ["fetch_url", "https://example.org/tides"],
        "audit": ["packing.md", "crab Coral"],
    }
    for command, expected in shown.items():
        output = limpet(*command.split())
        assert [each for each in expected if each not in output] == [], command
    (spent,) = json.loads(limpet("usage", "--json", "--days", "3660"))["by_model"]
    assert (spent["calls"], spent["output_tokens"], round(spent["cost"], 2)) == (6, 57, 0.05)
    assert (paths.workspace / "packing.md").read_text() == "- tent\n- stove\n"
    database = request.getfixturevalue("database")
    assert Outbox(database).first(None, ["urgent"]).text == "Reminder: Take the bread out"

    limpet("chat", "--session", "trip", "Add a lamp")
    assert all(each in server.chats[0].text for each in ("fond of the sea", "The list is in packing.md."))
    assert b"stove" in server.chats[0].raw
    limpet("crab", "resume", "Coral")
    limpet("crab", "run", "Coral", "--cycles", "1")
    assert "tides.md" in server.chats[-1].text
    server.script("A busy week.")
    (task,) = (line.split()[0] for line in limpet("jobs", "list").splitlines() if "my week" in line)
    assert "A busy week." in limpet("jobs", "run", task)

    assert not server.rejections
    assert database.value("PRAGMA integrity_check") == "ok"
    assert not database.rows("PRAGMA foreign_key_check")


def contents(paths):
    """Locks and the log are no part of the store."""
    files = (file for file in paths.data.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file != paths.log and paths.run not in file.parents}


@pytest.fixture
def newer(paths, server):
    unpack(RELEASES[-1], paths)
    with closing(sqlite3.connect(paths.database)) as database:
        database.execute("PRAGMA user_version=9999")
    before = contents(paths)
    yield
    assert contents(paths) == before
    assert not server.chats


@pytest.mark.parametrize(
    "command",
    [
        "chat hello",
        "sessions",
        "remember this",
        "search key",
        "forget 1 --yes",
        "import notes .",
        "export out.tar.gz",
        "jobs add --in 1h --say hello",
        "crab run Coral --cycles 1",
        "undo",
        "setup --name Mara",
    ],
)
def test_a_newer_store_is_refused_untouched_by_a_command(newer, command):
    assert "newer Limpet" in str(CliRunner().invoke(cli, command.split()).exception)


@pytest.mark.parametrize("command", ["start --port 0", "doctor"])
def test_a_newer_store_is_refused_untouched_by_the_service_and_the_doctor(newer, command):
    done = run(*command.split(), status=1)
    assert "newer Limpet" in done.stdout + done.stderr


async def test_a_newer_store_is_refused_untouched_in_python(newer):
    with pytest.raises(StorageError, match="newer Limpet"):
        async with Assistant() as assistant:
            await assistant.chat("hello")


def test_a_newer_export_changes_neither_the_home_nor_itself(paths, tmp_path):
    unpack(RELEASES[-1], paths)
    file = tmp_path / "newer.tar.gz"
    (tmp_path / "manifest").write_text('{"format": 1, "schema": 9999}')
    with tarfile.open(file, "w:gz", format=tarfile.USTAR_FORMAT) as archive:
        archive.add(tmp_path / "manifest", "limpet-export.json")
        archive.add(paths.database, "data/limpet.db")
    before = contents(paths), file.read_bytes()
    assert "newer Limpet" in str(CliRunner().invoke(cli, ["restore", str(file)]).exception)
    assert (contents(paths), file.read_bytes()) == before
