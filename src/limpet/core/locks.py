"""One turn at a time in each chat: in order within a process, and by a file lock across processes."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout

from limpet.core.events import Emit, Notice
from limpet.paths import private_folder

POLL_SECONDS = 0.05
BUSY = (
    "This chat is busy in another window or a chat app, where it may be waiting for your answer. "
    "What you say here is saved and goes next."
)


class ChatLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def holding(self, session_id: str, emit: Emit) -> AsyncIterator[None]:
        """The system frees the file lock if this process is killed."""
        name = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        file = private_folder(self._folder) / f"chat-{name}.lock"
        lock = FileLock(file, mode=0o600)
        async with self._queues.setdefault(session_id, asyncio.Lock()):
            if not _try(lock):
                emit(Notice(BUSY))
                while not _try(lock):  # noqa: ASYNC110 - another process sends no event
                    await asyncio.sleep(POLL_SECONDS)
            try:
                yield
            finally:
                # Whoever locks a file that has been removed is made to try again. Windows refuses this.
                with suppress(OSError):
                    file.unlink()
                lock.release()


def _try(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
