import asyncio
import json
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
import pytest
from aiohttp.test_utils import unused_port
from hypothesis import given
from hypothesis import strategies as st

from limpet.core.effects import Effect
from limpet.core.tool import ToolError
from limpet.settings.schema import McpServer, Settings
from limpet.tools.mcp import McpServers, connection, server
from limpet.tools.mcp.listing import tool_names, validate
from limpet.vault.keys import HIDDEN, Keys
from tests.fakes.context import call, make_context
from tests.fakes.site import serve_site

FAKES = Path(__file__).parents[1] / "fakes"
SDK = {"command": sys.executable, "args": (str(FAKES / "mcp_sdk_server.py"),)}
OLD = {"command": sys.executable, "args": (str(FAKES / "mcp_old_server.py"),)}


@pytest.fixture
def keys(paths):
    return Keys(paths)


@pytest.fixture
async def connect(paths, keys):
    made = []

    def connect(**setups):
        settings = Settings(mcp_servers={name: McpServer(**setup) for name, setup in setups.items()})
        made.append(McpServers(settings, keys, paths))
        return made[-1]

    yield connect
    for servers in made:
        await servers.aclose()


@pytest.fixture
def use(tmp_path):
    def use(tools, tool, /, **arguments):
        return call(next(each for each in tools if each.name == tool), make_context(tmp_path), **arguments)

    return use


@asynccontextmanager
async def sdk_server(transport, port):
    with subprocess.Popen([SDK["command"], *SDK["args"], transport, str(port)]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                await asyncio.sleep(0.05)
            yield
        finally:
            process.kill()


async def test_the_official_server_over_stdio(connect, use):
    tools = await connect(harbour=SDK).tools()
    add = tools[0]
    assert (add.name, add.description) == ("harbour_add", "Add two numbers.")
    assert (add.effect, add.outside) == (Effect.UNDECLARED, True)
    assert (await use(tools, "harbour_protocol")).text >= "2026-07-28"
    assert (await use(tools, "harbour_add", a=2, b=None)).text == "3"
    assert (await use(tools, "harbour_chart")).images[0].media_type == "image/png"
    refused = await use(tools, "harbour_refuse")
    assert refused.is_error
    assert "closed" in refused.text
    with pytest.raises(ToolError, match="'a' is a required"):
        await use(tools, "harbour_add")
    assert "unknown" in (await use(tools, "harbour_crash")).text
    assert (await use(tools, "harbour_add", a=1)).text == "2"


@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_the_official_server_over_http(connect, use, keys, transport, path):
    keys.set("HARBOUR_TOKEN", "secret-0123456789")
    port = unused_port()
    setup = {
        "url": f"http://127.0.0.1:{port}/{path}",
        "headers": {"Authorization": "Bearer ${HARBOUR_TOKEN}"},
    }
    async with sdk_server(transport, port):
        tools = await connect(harbour=setup).tools()
        assert (await use(tools, "harbour_header", name="authorization")).text == "Bearer secret-0123456789"
    with pytest.raises(ToolError, match="Check its url"):
        await use(tools, "harbour_add", a=1)


async def test_an_old_server_with_pages_and_noise(connect, use, capfd, paths):
    tools = await connect(old=OLD).tools()
    assert [each.name for each in tools] == ["old_about", "old_files_read", "old_sleep"]
    assert json.loads((await use(tools, "old_files_read")).text)["tool"] == "files.read"
    assert capfd.readouterr() == ("", "")
    assert (paths.data / "mcp/old.log").read_text() == "Starting\n"


async def test_known_tools_start_their_server_once_and_only_when_called(connect, use, paths):
    first = connect(old=OLD)
    assert first.known() == []
    await first.tools()
    await first.aclose()
    (log := paths.data / "mcp/old.log").unlink()
    later = connect(old=OLD)
    tools = later.known()
    assert not log.exists()
    results = await asyncio.gather(*(use(tools, "old_about") for _ in range(3)))
    (pid,) = {json.loads(result.text)["pid"] for result in results}
    await later.aclose()
    assert not psutil.pid_exists(pid)
    assert connect(old=OLD | {"env": {"CHANGED": "1"}}).known() == []


async def test_a_server_that_died_while_idle_is_started_again(connect, use):
    tools = await connect(old=OLD).tools()
    pid = json.loads((await use(tools, "old_about")).text)["pid"]
    psutil.Process(pid).kill()
    assert json.loads((await use(tools, "old_about")).text)["pid"] != pid


async def test_a_cancelled_call_leaves_the_server_usable(connect, use):
    tools = await connect(old=OLD).tools()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(use(tools, "old_sleep", seconds=0.4), 0.2)
    assert json.loads((await use(tools, "old_about")).text)["tool"] == "about"


async def test_a_server_gets_only_its_own_secrets(connect, use, keys, paths, tmp_path, monkeypatch):
    for name, value in {"OPENAI_API_KEY": "sk-other", "MINE": "secret-0123456789", "PLACE": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    env = {"A": "${MINE}", "B": "${UNSET:-usual}", "C": "${PLACE}", "API_KEY": "literal-0123456789"}
    about = json.loads((await use(await connect(old=OLD | {"env": env}).tools(), "old_about")).text)
    assert [keys.redact(about["env"][name]) for name in env] == [HIDDEN, "usual", str(tmp_path), HIDDEN]
    assert not {"OPENAI_API_KEY", "MINE"} & set(about["env"])
    assert about["cwd"] == str(paths.config)


@pytest.mark.parametrize(
    ("setup", "cure"),
    [
        ({"command": "no-such-program"}, "no-such-program was not found"),
        ({"command": sys.executable, "args": ("-c", "1 / 0")}, "broken.log"),
        (OLD | {"env": {"A": "${UNSET}"}}, "limpet keys set UNSET"),
        ({"url": "not a url"}, "Check its url"),
        ({}, "no command and no url"),
    ],
)
async def test_a_failing_server_is_reported_once_and_the_rest_work(connect, caplog, setup, cure):
    servers = connect(broken=setup, old=OLD, off=OLD | {"disabled": True})
    assert len(await servers.tools()) == len(await servers.tools()) == 3
    (warning,) = [record.getMessage() for record in caplog.records if record.name == "limpet.mcp"]
    assert cure in warning
    assert "\n" not in warning


async def test_a_refused_login_is_reported(connect, caplog):
    async with serve_site() as site:
        assert await connect(remote={"url": site.add("/mcp", status=401)}).tools() == []
    assert "401" in caplog.messages[-1]


async def test_a_silent_server_is_given_up_on_and_ended(connect, caplog, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_ANSWER", 0.3)
    before = set(psutil.Process().children())
    silent = {"command": sys.executable, "args": ("-c", "import sys; sys.stdin.read()")}
    assert await connect(silent=silent).tools() == []
    assert "no answer" in caplog.text
    assert set(psutil.Process().children()) <= before


async def test_without_the_sdk_the_extra_is_named(connect, caplog, monkeypatch):
    monkeypatch.setattr(server, "find_spec", lambda name: None)
    assert await connect(old=OLD).tools() == []
    assert "'mcp' extra" in caplog.text


def test_the_sdk_is_not_imported_before_a_server_is_used():
    code = "import sys, limpet.tools.mcp; print({'mcp', 'jsonschema', 'anyio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(
    st.sets(
        st.tuples(
            st.sampled_from(["web", "web_a", "wéb"]), st.text("a_.é", max_size=3) | st.text(min_size=70)
        )
    )
)
def test_names_are_safe_and_distinct(pairs):
    names = list(tool_names([*pairs, ("web", "search")], taken=["web_search"]).values())
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert len({*names, "web_search"}) == len(names) + 1


async def test_a_schema_cannot_make_limpet_download_anything():
    async with serve_site() as site:
        schema = {"type": "object", "properties": {"a": {"$ref": site.add("/schema", b"{}")}}}
        assert await asyncio.to_thread(validate, schema, {"a": 1}) == {"a": 1}
    assert not site.requests
