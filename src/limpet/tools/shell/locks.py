"""Only one command at a time can write to a folder, also across processes.

Otherwise one's snapshot would take the other's work for the owner's.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from limpet.files.disk import name_for
from limpet.paths import Paths, private_folder

_RETRY_SECONDS = 0.02


@asynccontextmanager
async def locked(folders: Sequence[Path], paths: Paths) -> AsyncIterator[None]:
    while True:
        with locked_if_free(folders, paths) as is_ours:
            if is_ours:
                yield
                return
        await asyncio.sleep(_RETRY_SECONDS)


@contextmanager
def locked_if_free(folders: Sequence[Path], paths: Paths) -> Iterator[bool]:
    with ExitStack() as held:
        is_ours = True
        if sys.platform != "win32":  # There the owner approves each command.
            import fcntl

            # A shared lock on each folder above makes a folder wait for those inside it, and for no others.
            kinds = {parent: fcntl.LOCK_SH for folder in folders for parent in folder.parents}
            try:
                for folder, kind in sorted((kinds | dict.fromkeys(folders, fcntl.LOCK_EX)).items()):
                    file = private_folder(paths.run / "folders") / name_for(folder)
                    lock = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
                    held.callback(os.close, lock)
                    fcntl.flock(lock, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                is_ours = False
        yield is_ours
