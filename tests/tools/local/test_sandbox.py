"""The real sandboxes, against the test's own files, listeners and processes. Run it as root too."""

import asyncio
import os
import shlex
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest

from limpet.core.effects import Effect
from limpet.core.origin import Origin
from limpet.core.tool import ToolError
from limpet.net import addresses
from limpet.settings.schema import SandboxSettings, ToolSettings
from limpet.tools import sandbox
from limpet.tools.sandbox import landlock, process, seatbelt
from limpet.tools.sandbox.reach import Reach


def python(code):
    return shlex.join([str(Path(sys.executable).resolve()), "-ISc", code])


def sleeper():
    """A command that can be told from every other on the machine."""
    return f"sleep 60.{uuid.uuid4().int % 10**9}"


def running(command):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == command.split()]


async def test_ordinary_work_runs_in_the_workspace(hands, walls):
    result = await hands.sh(
        "printf '#!/bin/sh\\necho ran' > s && chmod +x s && ./s && cp -p s t && touch -d 2020-01-01 t"
        " && mkdir d && mv t d && tar cf a.tar d && cat <(pwd) && echo x > $(mktemp) && yes | head -1"
    )
    assert result.text.endswith(f"ran\n{hands.workspace}\ny\n")
    assert not result.is_error
    assert (hands.workspace / "d/t").stat().st_mtime < 1.6e9
    assert not list(hands.paths.run.glob("shell-*"))


async def test_a_failure_shows_its_status_first(hands, walls):
    result = await hands.sh("echo oops >&2; exit 3")
    assert (result.text, result.is_error) == ("[Exit status 3.]\noops\n", True)


async def test_other_files_cannot_be_read_or_changed(hands, walls, owner):
    secret = owner / "diary"
    secret.write_text("dear diary")
    before = secret.stat()
    (hands.workspace / "link").symlink_to(secret)
    result = await hands.sh(
        f"cat {secret} link; ln {secret} hard; cat hard; echo x >> link; chmod 777 link; touch link;"
        f"truncate -s0 {secret}; rm {secret}; cat {hands.paths.database}"
    )
    assert "dear" not in result.text
    assert "SQLite" not in result.text
    assert secret.stat().st_ctime_ns == before.st_ctime_ns


async def test_a_readable_folder_is_only_readable(hands, walls, owner):
    book = owner / "book"
    book.write_text("once upon")
    before = book.stat()
    fchmod = python(f"import os; os.fchmod(os.open('{book}', 0), 0o777)")
    result = await hands.sh(f"cat {book}; echo x > {book}; {fchmod}", readable=(hands.workspace, owner))
    assert "once upon" in result.text
    assert book.stat().st_ctime_ns == before.st_ctime_ns


async def test_the_environment_holds_no_keys(hands, walls, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hunter2")
    assert "hunter2" not in (await hands.sh("env; cat /proc/$PPID/environ")).text


async def test_root_has_no_special_powers(hands, walls):
    hands.put("locked", "inside").chmod(0)
    assert "inside" not in (await hands.sh("cat locked")).text


async def test_granting_the_home_folder_does_not_grant_keys(hands, walls, owner):
    own = owner / ".local/limpet"
    for path in (own / "keys.json", owner / ".ssh/id", owner / ".netrc"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("hunter2")
    (own / "workspace").mkdir()
    places = {"writable": (hands.workspace, owner, own / "workspace"), "protected": (own, hands.paths.data)}
    await hands.sh(
        f"cd {owner}; mv .local moved; mv .ssh s; echo x > .local/limpet/tool.py; mkdir .aws", **places
    )
    result = await hands.sh(f"cd {owner}; grep -r hunter .; echo fine > .local/limpet/workspace/a", **places)
    assert "hunter2" not in result.text
    assert sorted(each.name for each in own.iterdir()) == ["keys.json", "workspace"]
    assert (own / "workspace/a").exists()
    assert not (owner / ".aws").exists()


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
@pytest.mark.parametrize("place", ["loopback", "file", "abstract"])
async def test_the_hosts_sockets_are_out_of_reach(hands, walls, monkeypatch, place, kind):
    monkeypatch.chdir(hands.workspace)
    family = socket.AF_INET if place == "loopback" else socket.AF_UNIX
    with socket.socket(family, kind) as listener:
        listener.bind({"loopback": ("127.0.0.1", 0), "file": "s", "abstract": f"\0{uuid.uuid4()}"}[place])
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        makers = [f"socket({int(family)}, {int(kind)})", f"socketpair({int(family)}, {int(kind)})[0]"]
        send = f"s.connect({listener.getsockname()!r}); s.send(b'x')"
        await hands.sh(";".join(python(f"from _socket import *; s = {each}; {send}") for each in makers))
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(1)


@pytest.mark.parametrize("abi", [4, 6])
async def test_landlock_cannot_signal_or_limit_other_processes(hands, use_sandbox, monkeypatch, abi):
    use_sandbox("landlock")
    if abi == 4:
        monkeypatch.setattr("landlockpy._syscall.abi_version", lambda: abi)
        monkeypatch.setattr(landlock, "_SIGNAL_ABI", 99)
    with subprocess.Popen(["sleep", "30"]) as other:
        try:
            await hands.sh(f"kill {other.pid}; prlimit -p {other.pid} --nofile=3; renice 19 -p {other.pid}")
            assert other.poll() is None
            assert psutil.Process(other.pid).rlimit(psutil.RLIMIT_NOFILE)[0] > 3
            assert os.getpriority(os.PRIO_PROCESS, other.pid) == os.getpriority(os.PRIO_PROCESS, 0)
        finally:
            other.kill()


@pytest.mark.parametrize("name", ["bubblewrap", "landlock", "none"])
@pytest.mark.parametrize("end", ["exit", "timeout", "cancel"])
async def test_no_process_outlives_the_command(hands, use_sandbox, name, end):
    use_sandbox(name)
    daemon = sleeper()
    hands.restart(tools=ToolSettings(timeout=0.7 if end == "timeout" else 30))
    rest = "" if end == "exit" else "sleep 30"
    task = asyncio.create_task(
        hands.sh(f"(setsid {daemon} >/dev/null 2>&1 &); sleep .1; echo up | tee a; {rest}")
    )
    if end == "cancel":
        while not (hands.workspace / "a").exists():
            await asyncio.sleep(0.02)
        assert running(daemon)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    else:
        result = await task
        assert "up\n" in result.text
        assert ("timed out after 0.7 s" in result.text) == (end == "timeout")
    assert not running(daemon)
    await hands("undo")
    assert not (hands.workspace / "a").exists()


async def test_no_process_outlives_limpet_itself(hands, walls):
    daemon = sleeper()
    code = (
        "import asyncio; from limpet.paths import *; from limpet.tools.sandbox import *;"
        f"walls = next(each for each in candidates() if each.name == '{walls}');"
        f"asyncio.run(run(walls, 'setsid -w {daemon}', Reach(Path('/')),"
        "Limits(30, 999, 9), None, Paths.discover()))"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as limpet:
        while not running(daemon):
            assert limpet.poll() is None
            await asyncio.sleep(0.05)
        limpet.kill()
    async with asyncio.timeout(5):
        while running(daemon):
            await asyncio.sleep(0.02)


async def test_output_keeps_its_start_and_end(hands, bubblewrap):
    text = (await hands.sh("seq 1000000; printf '\\xff'")).text
    assert text.startswith("1\n2\n")
    assert text.endswith("1000000\n\ufffd")
    assert len(text) < 2 * process.KEPT_BYTES + 100


async def test_endless_output_ends_the_command(hands, bubblewrap, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 10**6)
    assert (await hands.sh("yes")).text.startswith("[Stopped: it printed more than 1 MB.]")


async def test_memory_processes_and_file_size_are_limited(hands, walls, monkeypatch):
    hands.restart(sandbox=SandboxSettings(memory_mb=100, processes=20))
    monkeypatch.setattr(process, "MAX_FILE_BYTES", 1024)
    assert "MemoryError" in (await hands.sh(python("b'x' * 200_000_000"))).text
    hog = python("import time; a = b'x' * 60_000_000; time.sleep(20)")
    assert "more than 100 MB" in (await hands.sh(f"{hog} & {hog}")).text
    assert "more than 20 processes" in (await hands.sh("for i in $(seq 30); do sleep 20 & done; wait")).text
    await hands.sh("head -c 5000 /dev/zero > big")
    assert (hands.workspace / "big").stat().st_size == 1024


@pytest.fixture
async def registry():
    async def answer(reader, writer):
        server.visits += 1
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\npackage")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        server.visits, server.port = 0, server.sockets[0].getsockname()[1]
        yield server


def tunnel(host, port):
    return python(
        "import http.client as h, os; c = h.HTTPConnection(os.environ['https_proxy'][7:]);"
        f"c.set_tunnel('{host}', {port}); c.request('GET', '/'); print(c.getresponse().read())"
    )


async def test_the_network_reaches_named_hosts_only(hands, bubblewrap, registry, monkeypatch):
    monkeypatch.setattr(
        addresses, "dial", lambda host, port: asyncio.open_connection("127.0.0.1", registry.port)
    )
    hands.restart(sandbox=SandboxSettings(hosts=("registry.example",)))
    result = await hands.sh(tunnel("registry.example", 443), network=True)
    assert (result.text, result.label.outside) == ("b'package'\n", True)
    assert (
        "other.example is not in sandbox.hosts"
        in (await hands.sh(tunnel("other.example", 443), network=True)).text
    )
    assert (await hands.sh(f"echo > /dev/tcp/127.0.0.1/{registry.port}", network=True)).is_error
    assert registry.visits == 1


async def test_a_named_host_with_a_private_address_is_refused(hands, bubblewrap, registry):
    hands.restart(sandbox=SandboxSettings(hosts=("127.0.0.1",)))
    assert "private address" in (await hands.sh(tunnel("127.0.0.1", registry.port), network=True)).text
    assert registry.visits == 0


def effect(hands, **given):
    return hands.judge("run_shell", command="ls", **given)[1].action.effect


def test_the_effect_follows_the_walls(hands, use_sandbox):
    use_sandbox("bubblewrap")
    assert effect(hands) is Effect.SHELL
    assert effect(hands, network=True) is Effect.SHELL_NETWORK
    assert effect(hands, unsandboxed=True) is Effect.CONTROL
    use_sandbox("landlock")
    with pytest.raises(ToolError, match="cannot open the network"):
        effect(hands, network=True)
    use_sandbox("none")
    assert effect(hands) is Effect.CONTROL


@pytest.mark.parametrize("kind", ["guest", "background"])
def test_unattended_work_has_no_shell_without_a_sandbox(hands, use_sandbox, kind):
    use_sandbox("none")
    with pytest.raises(ToolError, match="no shell"):
        effect(hands, origin=Origin(channel="job", workspace=hands.workspace, **{kind: True}))


def test_a_blocked_bubblewrap_falls_back_and_names_the_cure(paths, use_sandbox, monkeypatch):
    use_sandbox("landlock")
    monkeypatch.setattr("limpet.tools.sandbox.bubblewrap._program", lambda: "/bin/false")
    level, explanation = sandbox.sandbox_level(paths)
    assert level == "landlock"
    assert "Install bubblewrap" in explanation


async def test_commands_in_one_folder_take_turns(hands, bubblewrap):
    command = "echo in >> log; sleep .1; echo out >> log"
    await asyncio.gather(hands.sh(command), hands.sh(command, writable=(hands.workspace.parent,)))
    assert (hands.workspace / "log").read_text().split() == ["in", "out", "in", "out"]


async def test_the_seatbelt_profile_and_command(tmp_path, monkeypatch):
    monkeypatch.setattr(seatbelt, "system_folders", lambda: [Path("/usr")])
    work, scratch = tmp_path / 'odd ") name', tmp_path / "scratch"
    for name in (".git/hooks", "limpet"):
        (work / name).mkdir(parents=True)
    reach = Reach(
        work, (work,), hidden=(work / "limpet",), frozen=(work / ".git/hooks",), pinned=(work / ".git",)
    )
    job = process.Command("ls", reach, process.Limits(1, 100, 10), scratch)
    async with seatbelt.launch(job) as launch:
        program, flag, profile, *rest = launch.arguments
    assert (program, flag) == ("/usr/bin/sandbox-exec", "-p")
    assert profile.startswith("(version 1)\n(deny default)\n")
    assert "network" not in profile
    layers = {value: name[2:] for name, _, value in (each.partition("=") for each in rest[:6])}
    own, hooks, hidden, git = (layers[str(work / name)] for name in ("", ".git/hooks", "limpet", ".git"))
    expected = [
        f'(allow file-read* file-write* (subpath (param "{own}")))',
        f'(deny file-write* (subpath (param "{hooks}")))',
        f'(deny file-read* file-write* (subpath (param "{hidden}")))',
        f'(deny file-write-unlink (literal (param "{git}")))',
    ]
    assert [line for line in profile.splitlines() if line in expected] == expected
    assert rest[6:8] + rest[-1:] == ["/bin/sh", "-c", "ls"]
    assert launch.environment["HOME"] == str(scratch)
