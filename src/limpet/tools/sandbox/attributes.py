"""Modes and times of files, which Landlock does not guard.

The filter hands these calls to Limpet, which opens the file, checks where it really lies, and acts on what it
opened. The command's own call never goes through, so it gains nothing by changing the path meanwhile.
"""

import asyncio
import ctypes
import errno
import os
import select
from contextlib import suppress
from pathlib import Path

from seccompy.notify import Listener, Notification
from seccompy.syscalls import syscall_name, syscall_nr

from limpet.tools.sandbox.reach import Layer

CALLS = ["fchmod", "fchmodat", "utimensat"]
with suppress(ValueError):  # ARM has no plain chmod.
    CALLS.append(syscall_name(syscall_nr("chmod")))

_CURRENT_FOLDER = -100
_NO_FOLLOW = 0x100
_MAX_PATH = 4096
_TWO_TIMES = 32
_LIBC = ctypes.CDLL(None, use_errno=True)


async def serve(descriptor: int, layers: list[Layer]) -> None:
    """Answer until cancelled."""
    loop = asyncio.get_running_loop()
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)

    def answer() -> None:
        events = sum(event for _, event in waiting.poll(0))
        if events & select.POLLIN:
            with suppress(OSError):  # The caller was ended.
                request = listener.recv()
                listener.respond(request.id, error=_attempt(request, layers))
        elif events & select.POLLHUP:
            loop.remove_reader(descriptor)

    with Listener(descriptor) as listener:
        loop.add_reader(descriptor, answer)
        try:
            await loop.create_future()
        finally:
            loop.remove_reader(descriptor)


def _attempt(request: Notification, layers: list[Layer]) -> int:
    """The error number, or 0."""
    call, (first, second, third, fourth, *_) = syscall_name(request.nr), request.args
    folder, address, value = {
        "chmod": (_CURRENT_FOLDER, first, second),
        "fchmod": (first, 0, second),
    }.get(call, (first, second, third))
    follows = not (call == "utimensat" and fourth & _NO_FOLLOW)
    try:
        file = _open(request.pid, ctypes.c_int(folder).value, address, follows=follows)
        try:
            opened = Path(f"/proc/self/fd/{file}")
            if not _is_writable(opened.readlink(), layers):
                return errno.EPERM
            if call != "utimensat":
                opened.chmod(value & 0o1777)
                return 0
            times = _memory(request.pid, value, _TWO_TIMES).ljust(_TWO_TIMES, b"\0") if value else None
            return ctypes.get_errno() if _LIBC.utimensat(_CURRENT_FOLDER, bytes(opened), times, 0) else 0
        finally:
            os.close(file)
    except OverflowError:
        return errno.EFAULT
    except OSError as error:
        return error.errno or errno.EPERM


def _open(pid: int, folder: int, address: int, *, follows: bool) -> int:
    """The file as the caller named it: by a descriptor, or by a path from one."""
    own = b"/proc/%d/" % pid
    start = own + (b"cwd" if folder == _CURRENT_FOLDER else b"fd/%d" % folder)
    name = _memory(pid, address, _MAX_PATH).partition(b"\0")[0] if address else b""
    if not name:
        return os.open(start, os.O_PATH)
    path = name.replace(b"/proc/self/", own, 1) if name.startswith(b"/") else start + b"/" + name
    return os.open(path, os.O_PATH | (0 if follows else os.O_NOFOLLOW))


def _memory(pid: int, address: int, size: int) -> bytes:
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _is_writable(path: Path, layers: list[Layer]) -> bool:
    around = [layer for layer in layers if path.is_relative_to(layer.path)]
    return bool(around) and max(around, key=lambda layer: len(layer.path.parts)).access == "write"
