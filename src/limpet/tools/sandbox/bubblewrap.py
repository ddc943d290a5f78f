"""The full sandbox on Linux: a disk, a network and a process table of the command's own."""

import os
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache

from limpet.tools.sandbox import linux
from limpet.tools.sandbox.process import Command, Launch, clean_environment, shell_arguments
from limpet.tools.sandbox.reach import Layer

EXPLANATION = "Commands see only granted folders and system programs, with no network but the named hosts."

_PROXY_PORT = 3128
# As process 1 the outer shell takes every other process with it, before bubblewrap returns.
_ISOLATION = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --new-session --as-pid-1"


@asynccontextmanager
async def launch(command: Command) -> AsyncIterator[Launch]:
    layers = command.reach.layers(linux.system_folders())
    shell = shell_arguments(command)
    async with AsyncExitStack() as stack:
        rules, writer = os.pipe()
        stack.callback(os.close, rules)
        os.write(writer, _filter())
        os.close(writer)
        descriptors = [rules]
        if gateway := command.gateway:
            channel = await stack.enter_async_context(
                linux.handover(lambda listener: gateway.serve(socket.socket(fileno=listener)))
            )
            descriptors.append(channel)
            shell = linux.launcher_arguments("bridge", channel, _PROXY_PORT, *shell)
        arguments = [_program(), *_ISOLATION.split(), "--seccomp", str(rules), *_mounts(command, layers)]
        visible = [layer.path for layer in layers if layer.access != "hide"]
        environment = clean_environment("/tmp", visible, _PROXY_PORT if gateway else None)
        yield Launch(
            [*arguments, "--chdir", str(command.reach.start), "--", *shell], environment, descriptors
        )


def _mounts(command: Command, layers: list[Layer]) -> list[str]:
    scratch = str(command.scratch)
    mounts, sealed = ["--bind", scratch, "/tmp"], ["/dev"]
    # A mount point cannot be renamed or removed.
    pins = [Layer(folder, "write") for folder in command.reach.immovable()]
    for path, access in sorted([*pins, *layers], key=lambda layer: layer.path.parts):
        if access != "hide":
            mounts += ["--bind" if access == "write" else "--ro-bind", str(path), str(path)]
        elif path.is_dir():
            mounts += ["--tmpfs", str(path)]
            sealed.append(str(path))
        else:
            mounts += ["--ro-bind", os.devnull, str(path)]
    mounts += ["--proc", "/proc", "--dev", "/dev", "--bind", scratch, "/dev/shm"]
    if not any(str(layer.path) == "/" for layer in layers):
        sealed.append("/")
    # What is left writable of these lives in memory, which no limit would count.
    return mounts + [word for folder in sealed for word in ("--remount-ro", folder)]


def _program() -> str:
    # Not from PATH, which may lead into a folder that a command can write.
    return (
        shutil.which("bwrap", path="/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin")
        or "/usr/bin/bwrap"
    )


@cache
def _filter() -> bytes:
    return linux.compiled(linux.base_filter((socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)))
