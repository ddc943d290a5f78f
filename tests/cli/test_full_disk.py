"""The commands on a disk that is really full, and with a service that dies under them."""

import asyncio
import subprocess
import sys

from limpet.cli.remote import RemoteAssistant
from limpet.errors import DISK_FULL
from limpet.progress import silent
from limpet.system.presence import Presence
from tests.fakes.model_server import ModelServer
from tests.fakes.programs import require_program

SCRIPT = """
limpet() { "$PYTHON" -m limpet "$@"; }
limpet config set memory.embed_provider none 2> /dev/null
limpet remember "The boat is green" > /dev/null
cat /dev/zero > "$LIMPET_HOME/filler" 2> /dev/null
limpet remember "The boat is red" || limpet chat "Hello" || echo "Both failed"
rm "$LIMPET_HOME/filler"
limpet chat "Hello" 2> /dev/null
limpet search boat
"""


def test_a_full_disk_is_named_nothing_is_acknowledged_and_room_mends_it(paths, monkeypatch):
    paths.data.mkdir(exist_ok=True)
    disk = ["--dev-bind", "/", "/", "--size", str(8 << 20), "--tmpfs", paths.data]
    with ModelServer(default="Hello there.") as server:
        for name, value in (server.env() | {"PYTHON": sys.executable}).items():
            monkeypatch.setenv(name, value)
        command = [require_program("bwrap"), *disk, "sh", "-c", SCRIPT]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == [f"limpet: {DISK_FULL}"] * 2
    assert done.stdout.startswith("Both failed\nHello there.\n")
    assert "is green" in done.stdout
    assert "is red" not in done.stdout


async def test_a_service_that_dies_before_it_confirms_is_not_said_to_have_saved():
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        service = Presence(0, "", "127.0.0.1", port, False, "key", 0, frozenset())
        [failure] = [event async for event in RemoteAssistant(service, silent).session().stream("Hello")]
    assert failure.kind == "unsaved"
    assert "Send it again" in failure.message
