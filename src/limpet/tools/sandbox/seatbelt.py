"""The sandbox on macOS. In a profile the last rule that matches decides."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from limpet.tools.sandbox.process import Command, Launch, clean_environment, shell_arguments
from limpet.tools.sandbox.reach import Layer

EXPLANATION = "Commands read and write only granted folders, with no network but the named hosts."

_SYSTEM = """
    /usr /bin /sbin /opt /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple
    /Library/Developer /Library/Frameworks /Applications/Xcode.app /private/var/select /private/var/db/dyld
    /private/var/db/timezone /private/etc/ssl /private/etc/hosts /private/etc/passwd /private/etc/group
"""
# Not every sysctl: kern.procargs2 gives away other processes' environments.
_BASE = """\
(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw." "machdep.cpu." "kern.os") \
(sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))"""
_RULES = {
    "write": "(allow file-read* file-write* (subpath {0}))",
    "read": "(allow file-read* (subpath {0}))\n(deny file-write* (subpath {0}))",
    "hide": "(deny file-read* file-write* (subpath {0}))\n(allow file-read-metadata (subpath {0}))",
    "pin": "(deny file-write-unlink (literal {0}))",
}


@asynccontextmanager
async def launch(command: Command) -> AsyncIterator[Launch]:
    port = None
    if command.gateway:
        listener = socket.create_server(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        await command.gateway.serve(listener)
    layers = [*command.reach.layers(system_folders()), Layer(command.scratch, "write")]
    steps = [*layers, *((folder, "pin") for folder in sorted(command.reach.immovable()))]
    # Paths go in as parameters, so no name can be read as part of the profile.
    rules = [_RULES[kind].format(f'(param "P{number}")') for number, (_, kind) in enumerate(steps)]
    rules += [f'(allow network-outbound (remote tcp "localhost:{port}"))'] if port else []
    parameters = [f"-DP{number}={path}" for number, (path, _) in enumerate(steps)]
    arguments = [
        "/usr/bin/sandbox-exec",
        "-p",
        "\n".join([_BASE, *rules]),
        *parameters,
        *shell_arguments(command),
    ]
    visible = [layer.path for layer in layers if layer.access != "hide"]
    yield Launch(arguments, clean_environment(command.scratch, visible, port), marker=command.scratch.name)


def system_folders() -> list[Path]:
    return [*map(Path, _SYSTEM.split()), *(Path(sys.base_prefix).resolve() / name for name in ("bin", "lib"))]
