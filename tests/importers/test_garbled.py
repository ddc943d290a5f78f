"""One odd value in another program's data costs that item at most, and leaves a store that can be used."""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limpet.errors import LimpetError
from limpet.home import Home
from limpet.importers.chat import import_chat
from limpet.importers.clawspan import import_clawspan
from limpet.importers.hermitclaw import import_hermitclaw
from limpet.importers.hushclaw import import_hushclaw
from limpet.importers.openclaw import import_openclaw
from limpet.importers.transfer import Transfer
from limpet.paths import Paths, write_private
from tests.fakes.garble import garbled, odd_values
from tests.importers.conftest import SETTINGS
from tests.importers.test_clawspan import GRAPH
from tests.importers.test_hushclaw import NEW, OLD

few = settings(max_examples=max(1, settings().max_examples // 4))
TURN = {"id": "1", "session": "s", "speaker": "user", "time": "2024-03-15T09:30", "text": "Low tide"}
THOUGHT = {"id": "m", "timestamp": TURN["time"], "kind": "thought", "content": "Kelp", "references": ["m"]}
CRAB = {"name": "Pip", "genome": "ab12", "born": TURN["time"], "traits": {"domains": ["tides"]}}
SERVER = {"command": "tide", "args": ["-v"], "env": {"TOKEN": "a-long-secret-0001"}, "headers": {"A": "b"}}


@pytest.fixture
def imported(tmp_path):
    """Imports the files into a new home, and returns the texts of its memories."""

    async def run(importer, files, named, folder):
        for name, content in files.items():
            write_private(folder / "source" / name, content)
        write_private(folder / "limpet.toml", SETTINGS)
        home = Home(Paths.discover(folder))
        try:
            with suppress(LimpetError):
                await importer(Transfer(home.parts()), folder / "source" / named)
            memories = home.parts().memory.list()
            assert all(datetime.fromtimestamp(each.time, ZoneInfo("Asia/Tokyo")) for each in memories)
            return [each.text for each in memories]
        finally:
            await home.aclose()

    def imported(importer, files, named=""):
        with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
            return asyncio.run(run(importer, files, named, Path(folder)))

    return imported


@st.composite
def garbled_database(draw, script):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript(script)
        columns = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
        table, column = draw(st.sampled_from(database.execute(columns).fetchall()))
        if draw(st.integers(0, 5)):
            value = draw(odd_values)
            cell = value if value in (None, 0, -1, 1.5, 1e308) else str(value).encode(errors="surrogatepass")
            database.execute(f"UPDATE {table} SET {column} = ?", (cell,))
        else:
            database.execute(f"ALTER TABLE {table} RENAME {column} TO renamed")
        return database.serialize()


@few
@given(turn=garbled(TURN))
def test_a_chat_log(imported, turn):
    log = f'{json.dumps(turn)}\n{{"text": "Sound"}}'
    assert "Sound" in imported(import_chat, {"log": log}, "log")


@few
@given(database=garbled_database(OLD + NEW))
def test_hushclaws_database(imported, database):
    assert "Sound" in imported(import_hushclaw, {"memory.db": database, "notes/a.md": "Sound"})


@few
@given(database=garbled_database(GRAPH))
def test_clawspans_graph(imported, database):
    assert all(map(str.strip, imported(import_clawspan, {"knowledge_graph.sqlite3": database})))


@few
@given(thought=garbled(THOUGHT))
def test_hermitclaws_stream(imported, thought):
    stream = f'{json.dumps(thought)}\n{{"content": "Sound"}}'
    files = {"identity.json": json.dumps(CRAB), "memory_stream.jsonl": stream}
    assert "Sound" in imported(import_hermitclaw, files)


@few
@given(crab=garbled(CRAB))
def test_hermitclaws_identity(imported, crab):
    files = {"identity.json": json.dumps(crab), "memory_stream.jsonl": json.dumps(THOUGHT)}
    assert imported(import_hermitclaw, files) in (["Kelp"], [])


@few
@given(
    tree=garbled({"mcp": {"servers": {"tide": SERVER}}, "jobs": [{"name": "Morning"}]}),
    name=st.sampled_from(("openclaw.json", "config.yaml", "cron/jobs.json")),
)
def test_openclaws_settings(imported, tree, name):
    assert imported(import_openclaw, {name: json.dumps(tree), "MEMORY.md": "- Sound"}) == ["Sound"]
