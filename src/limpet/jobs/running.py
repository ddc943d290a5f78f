"""Runs the tasks and errands that are waiting, in one process at a time."""

import asyncio

from filelock import FileLock, Timeout

from limpet.assistant import Assistant
from limpet.paths import private_folder
from limpet.schedule.runs import Runs

LOCK_POLL_SECONDS = 0.2


async def run_waiting(assistant: Assistant) -> None:
    """Returns when none is running. While another process is at them, this one stands by."""
    runs = Runs(assistant.home.database)
    lock = FileLock(private_folder(assistant.home.paths.run) / "tasks.lock", mode=0o600, blocking=False)
    while runs.running():
        try:
            lock.acquire()
        except Timeout:
            await asyncio.sleep(LOCK_POLL_SECONDS)
            continue
        try:
            from limpet.jobs.workflows import Workflows

            await Workflows(assistant).drain()
        finally:
            lock.release()
