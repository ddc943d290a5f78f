"""A command's books are closed even if Limpet is killed while it runs."""

import asyncio
import os
import sys
import time

import pytest
from msgspec.structs import replace

from limpet.files.undo.log import UndoLog
from limpet.notifications import Outbox
from limpet.tools.shell.interrupted import settle_all
from limpet.tools.shell.unfinished import unfinished
from tests.fakes import command as limpet

DOOMED = """
import asyncio, sys
from pathlib import Path
from limpet.database import Database
from limpet.paths import Paths
from tests.tools.local.conftest import Hands

paths = Paths.discover()
asyncio.run(Hands(Database(paths.database), paths, Path(sys.argv[1])).sh(sys.argv[2]))
"""


@pytest.fixture
def killed_during(hands, bubblewrap):
    async def run(command):
        arguments = ("-c", DOOMED, hands.workspace, f"{command}; touch ready; sleep 60")
        environment = os.environ | {"LIMPET_HOME": str(hands.paths.data)}
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, env=environment)
        while not (hands.workspace / "ready").exists() and process.returncode is None:
            await asyncio.sleep(0.02)
        settle_all(hands.database, hands.paths)
        assert UndoLog(hands.database, hands.paths).recent(1) == []  # It is still running.
        process.kill()
        await process.wait()

    return run


async def test_the_next_command_records_it_and_sets_aside_what_it_planted(hands, killed_during):
    notes, gone = hands.put("notes", "mine"), hands.put("old/gone", "mine")
    await killed_during("echo spoilt > notes; rm -r old; echo planted > .envrc")
    await hands.sh("true")
    assert not (hands.workspace / ".envrc").exists()
    assert ".envrc" in Outbox(hands.database).recent(1)[0].text
    await hands("undo")
    assert notes.read_text() == gone.read_text() == "mine"
    assert not list(unfinished(hands.paths))


async def test_what_the_owner_edits_long_after_is_not_the_commands(hands, killed_during):
    spoilt, edited = hands.put("spoilt", "mine"), hands.put("edited", "mine")
    await killed_during("echo x > spoilt")
    (command,) = unfinished(hands.paths)
    replace(command, until=time.time_ns()).save(hands.paths)
    await asyncio.sleep(0.05)
    edited.write_text("mine, and better")
    settle_all(hands.database, hands.paths)
    await hands("undo")
    assert (spoilt.read_text(), edited.read_text()) == ("mine", "mine, and better")


async def test_the_undo_tool_takes_back_the_killed_command(hands, killed_during):
    notes = hands.put("notes", "mine")
    await killed_during("echo spoilt > notes")
    await hands("undo")
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(("arguments", "typed"), [(["undo"], ""), ([], "/undo 1")])
async def test_the_owner_can_take_back_the_killed_command(hands, killed_during, model, arguments, typed):
    notes = hands.put("notes", "mine")
    await killed_during("echo spoilt > notes")
    limpet.run(*arguments, stdin=typed)
    assert notes.read_text() == "mine"


async def test_a_service_that_starts_sets_aside_what_it_planted(hands, killed_during, model):
    await killed_during("echo planted > .envrc")
    limpet.run("start", "--port", "0")
    limpet.run("stop")
    assert not (hands.workspace / ".envrc").exists()
