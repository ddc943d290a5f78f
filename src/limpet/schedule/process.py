"""The process that runs tasks and errands. The service starts it, or with no service, a chat that waits."""

import asyncio
import logging
import os
import sys

from limpet.paths import Paths

log = logging.getLogger(__name__)


async def run_jobs_process(paths: Paths) -> bool:
    """Says whether it ended well. It ends when its input closes, so it cannot outlive a killed parent."""
    home = {} if paths == Paths.discover() else {"LIMPET_HOME": str(paths.data)}
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "limpet", "jobs", "work"),
            stdin=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,  # It has the log, and the terminal may be a chat's.
            env=os.environ | home,
            start_new_session=True,
        )
    except OSError as error:
        log.info("Cannot start the process for jobs: %s", error)
        return False
    try:
        return await process.wait() == 0
    finally:
        if process.stdin:
            process.stdin.close()
        await process.wait()
