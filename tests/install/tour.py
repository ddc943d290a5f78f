"""What must work in any installation: the first chat, memory, the app and a crab.

To try one by hand: python -m tests.install.tour PATH/TO/limpet
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import aiohttp

from tests.fakes.model_server import Call, ModelServer, Say

WEB = Path(__file__).parents[2] / "src/limpet/server/web"
WORDS = "Żółw 🐢 东京"


def tour(command, home, **variables):
    with ModelServer() as model:
        environment = os.environ | model.env() | {"LIMPET_HOME": str(home)} | variables

        def limpet(*arguments):
            done = subprocess.run(
                [*command, *arguments], env=environment, cwd=home.parent, input=b"", capture_output=True
            )
            assert done.returncode == 0, done.stderr.decode(errors="replace")
            return done.stdout.decode()

        _chat_and_remember(limpet, model, home)
        _raise_a_crab(limpet, model, home)
        limpet("start", "--port", "0")
        try:
            model.script("Hello, browser.")
            asyncio.run(_use_the_app(limpet("serve", "--no-browser").strip()))
        finally:
            limpet("stop")
        assert not model.rejections


def _chat_and_remember(limpet, model, home):
    model.script(Say(calls=[Call("write_file", {"path": "list.txt", "content": WORDS})]), WORDS)
    assert limpet("chat", "Hello, please keep a list for me").strip() == WORDS
    assert (home / "workspace/list.txt").read_text(encoding="utf-8") == WORDS
    limpet("remember", "--title", 'CON: "keys"?', f"The spare key is under the {WORDS} pot")
    assert WORDS in json.loads(limpet("search", "--json", "spare key"))["hits"][0]["text"]


def _raise_a_crab(limpet, model, home):
    limpet("crab", "new", "Coral")
    model.script(Say("Noting it.", [Call("write_file", {"path": "tides.md", "content": "Two a day."})]))
    limpet("crab", "run", "Coral", "--cycles", "1")
    assert (home / "crabs/coral_box/tides.md").read_text(encoding="utf-8") == "Two a day."
    limpet("crab", "pause", "Coral")  # Or the service would run it, and it would take the app's reply.


async def _use_the_app(link):
    address = "/".join(link.split("/")[:3])
    async with aiohttp.ClientSession(
        cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True
    ) as http:
        assert (await http.get(link)).url.path == "/"
        for asset in WEB.rglob("*.*"):
            if asset.suffix in (".html", ".js", ".css", ".svg"):
                assert await (await http.get(f"{address}/{asset.relative_to(WEB).as_posix()}")).read()
        async with http.ws_connect(f"{address}/ws", origin=address) as socket, asyncio.timeout(120):
            await socket.send_json({"type": "chat", "text": "Hello from the app"})
            while (event := await socket.receive_json())["type"] not in ("done", "error"):
                pass
            assert event.get("text") == "Hello, browser.", event


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        tour(sys.argv[1:], Path(folder, "home"))
    print("All well.")
