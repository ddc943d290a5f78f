"""What the system can tell of a file that somebody may have dropped into a box."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from limpet.errors import LimpetError
from limpet.files import disk


def is_open_for_writing(path: Path) -> bool:
    """Only Linux tells: it refuses a read lease on such a file."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError, LimpetError), disk.open_file(path) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The usual signal for a broken lease is fatal.
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
    return False


def birth_ns(path: Path) -> int | None:
    """When the file was first made, which moving it does not change. None where that is not recorded."""
    if sys.platform == "linux":  # Python has no `statx`.
        import ctypes
        import struct

        current_folder, no_follow, birth, birth_at = -100, 0x100, 0x800, 80
        found = ctypes.create_string_buffer(256)
        if statx := getattr(ctypes.CDLL(None), "statx", None):
            statx(current_folder, bytes(path), no_follow, birth, found)
        seconds, nanoseconds = struct.unpack_from("qI", found, birth_at)
        return seconds * 10**9 + nanoseconds or None
    else:  # noqa: RET505 - mypy follows a platform check only in this form
        status = disk.status(path)
        return int(getattr(status, "st_birthtime", 0) * 1e9) or None
