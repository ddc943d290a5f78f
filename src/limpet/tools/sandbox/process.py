"""Running a command within its limits, and leaving nothing of it behind."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import TYPE_CHECKING, NamedTuple

from limpet.settings import Settings
from limpet.tools.sandbox.reach import Reach
from limpet.vault.keys import environment_without_keys

if TYPE_CHECKING:
    import psutil

    from limpet.tools.sandbox.network import Gateway

KEPT_BYTES = 100_000
"""Of the output's start, and again of its end."""
MAX_OUTPUT_BYTES = 200_000_000
MAX_FILE_BYTES = 4 << 30
_CHECK_SECONDS = 0.2
_THREADS_PER_PROCESS = 4
_MARKER = "LIMPET_COMMAND"
_SHELL = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")


class Limits(NamedTuple):
    seconds: float
    memory_mb: int
    processes: int

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.tools.timeout, settings.sandbox.memory_mb, settings.sandbox.processes)


class Command(NamedTuple):
    line: str
    reach: Reach
    limits: Limits
    scratch: Path
    gateway: "Gateway | None" = None


class Launch(NamedTuple):
    arguments: Sequence[str]
    environment: Mapping[str, str]
    descriptors: Sequence[int] = ()
    marker: str | None = None
    """Where the system does not keep a command's processes together, they are known by this variable."""


class Outcome(NamedTuple):
    output: str
    failed: bool
    notes: tuple[str, ...]


def shell_arguments(command: Command) -> list[str]:
    """An outer shell sets the kernel's limits, and stays, so that the command always has a parent."""
    limits = ["-c 0", f"-d {command.limits.memory_mb * 1024}", f"-f {MAX_FILE_BYTES // 512}"]
    if sys.platform == "linux":
        # A backstop for fork bombs, between two counts. The kernel may count all of the user's threads.
        running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        tasks = running + command.limits.processes * _THREADS_PER_PROCESS
        limits.append(f"-u {tasks} || ulimit -p {tasks}")
    setup = "; ".join(f"ulimit {limit}" for limit in limits)
    return ["/bin/sh", "-c", f'{{ {setup}; }} 2>/dev/null; {_SHELL} -c "$1"; exit $?', "sh", command.line]


def clean_environment(
    home: str | Path, visible: Iterable[Path], proxy_port: int | None = None
) -> dict[str, str]:
    """Nothing of Limpet's environment but the language, and the part of PATH that can be seen."""
    starts = tuple(f"{folder}/" for folder in visible)
    path = [each for each in os.get_exec_path() if f"{each}/".startswith(starts)]
    environment = {
        "PATH": ":".join(dict.fromkeys([*path, *_USUAL_PATH])),
        "HOME": str(home),
        "TMPDIR": str(home),
        "LANG": os.environ.get("LANG", "C.UTF-8"),
        "TERM": "dumb",
        "GIT_CONFIG_NOSYSTEM": "1",  # Git gives up on a settings file that it can see but not read.
    }
    if proxy_port:
        names = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        environment |= dict.fromkeys(names, f"http://127.0.0.1:{proxy_port}")
        environment["no_proxy"] = "localhost,127.0.0.1"
    return environment


@asynccontextmanager
async def unconfined(command: Command) -> AsyncIterator[Launch]:
    environment = environment_without_keys()
    on_windows = ["powershell", "-NoProfile", "-NonInteractive", "-Command", command.line]
    yield Launch(
        on_windows if os.name == "nt" else shell_arguments(command), environment, marker=command.scratch.name
    )


async def execute(launch: Launch, folder: Path, limits: Limits) -> Outcome:
    transport, output = await asyncio.get_running_loop().subprocess_exec(
        _Output,
        *launch.arguments,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        cwd=folder,
        env={**launch.environment, **({_MARKER: launch.marker} if launch.marker else {})},
        pass_fds=launch.descriptors,
        start_new_session=True,
    )
    tree = _Tree(transport.get_pid(), output, launch.marker)
    with closing(transport):
        try:
            breach = await tree.watch(limits)
        finally:
            await tree.end()
        await asyncio.wait([output.drained], timeout=1)
        status = transport.get_returncode()
    notes = (f"Stopped: {breach}.",) if breach else (f"Exit status {status}.",) if status else ()
    return Outcome(output.text(), bool(notes), notes)


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        self.size = 0
        self._kept = bytearray()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.size += len(data)
        self._kept += data
        del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def text(self) -> str:
        left_out = self.size - len(self._kept)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        return (self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]).decode(errors="replace")


class _Tree:
    """A command's processes. The first is Limpet's own, and leaves when the others are gone."""

    def __init__(self, pid: int, output: _Output, marker: str | None) -> None:
        self._pid, self._output, self._marker = pid, output, marker

    async def watch(self, limits: Limits) -> str | None:
        """Wait until it ends or breaks a limit. The kernel's limits are for each process, and spare root."""
        deadline = time.monotonic() + limits.seconds
        while not await self._has_exited(min(_CHECK_SECONDS, deadline - time.monotonic())):
            if time.monotonic() >= deadline:
                return f"it timed out after {limits.seconds:g} s (tools.timeout)"
            if self._output.size > MAX_OUTPUT_BYTES:
                return f"it printed more than {MAX_OUTPUT_BYTES // 10**6} MB"
            if breach := await asyncio.to_thread(self._breach, limits):
                return breach
        return None

    async def end(self) -> None:
        while not self._output.exited.done():
            if not self._kill() and self._marker:  # On Windows the first process is the command itself.
                with suppress(OSError):
                    os.kill(self._pid, 9)
            await self._has_exited(0.01)
        while self._marker and self._kill():  # noqa: ASYNC110 - nothing announces a stranger's end
            await asyncio.sleep(0.01)

    async def _has_exited(self, seconds: float) -> bool:
        done, _ = await asyncio.wait([self._output.exited], timeout=max(seconds, 0))
        return bool(done)

    def _breach(self, limits: Limits) -> str | None:
        import psutil

        members = self._members()
        if len(members) > limits.processes:
            return f"it started more than {limits.processes} processes (sandbox.processes)"
        used = 0
        for member in members:
            with suppress(psutil.Error):
                used += member.memory_info().rss
        if used > limits.memory_mb << 20:
            return f"it used more than {limits.memory_mb} MB of memory (sandbox.memory_mb)"
        return None

    def _kill(self) -> bool:
        import psutil

        killed = False
        for member in self._members():
            with suppress(psutil.Error):
                member.kill()
                killed = True
        return killed

    def _members(self) -> set["psutil.Process"]:
        import psutil

        members = set()
        if not self._output.exited.done():
            with suppress(psutil.Error):
                members.update(psutil.Process(self._pid).children(recursive=True))
        for process in psutil.process_iter() if self._marker else ():
            with suppress(psutil.Error, OSError):
                if process.pid != self._pid and process.environ().get(_MARKER) == self._marker:
                    members.add(process)
        return members
