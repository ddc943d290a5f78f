"""How other processes find the running service. `limpet chat` imports this, so it stays light."""

import os
import zlib

import msgspec

from limpet.paths import Paths, write_private
from limpet.vault.keys import KNOWN_KEYS

HANDOVER = "LIMPET_HANDOVER"
"""Carries the listening socket and the start time from the old process image to the new."""
_CHOOSING_A_MODEL = ("LIMPET_PROVIDER", "LIMPET_MODEL", "LIMPET_BASE_URL", "OLLAMA_HOST", *KNOWN_KEYS)


class Presence(msgspec.Struct, frozen=True):
    pid: int
    url: str
    """Where a browser finds it."""
    host: str
    port: int
    tls: bool
    key: str
    started: float
    environment: frozenset[int]

    @property
    def works_as_this_process_would(self) -> bool:
        """False when this process was given a model or a key that the service was not."""
        return environment_marks() <= self.environment


def environment_marks() -> frozenset[int]:
    """Checksums, since the variables hold keys."""
    names = [name for name in _CHOOSING_A_MODEL if os.environ.get(name) and name != "LIMPET_SERVER_KEY"]
    return frozenset(zlib.crc32(os.fsencode(f"{name}={os.environ[name]}")) for name in names)


def announce(paths: Paths, presence: Presence) -> None:
    write_private(paths.presence, msgspec.json.encode(presence))


def find_service(paths: Paths) -> Presence | None:
    """A killed service leaves its file behind, and another program may have its port; the lock tells."""
    try:
        presence = msgspec.json.decode(paths.presence.read_bytes(), type=Presence)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    from filelock import FileLock, Timeout

    try:
        with FileLock(paths.service_lock, blocking=False, mode=0o600):
            pass
    except Timeout:
        return presence
    return presence if _is_starting_afresh(presence) else None


def _is_starting_afresh(presence: Presence) -> bool:
    """An idle service replaces its process image, and for that moment holds its port but not its lock."""
    import psutil

    try:
        handover = psutil.Process(presence.pid).environ().get(HANDOVER, "")
    except psutil.Error:
        return False
    return presence.pid != os.getpid() and handover.endswith(f" {presence.started}")
