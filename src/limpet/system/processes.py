"""Telling a process that is still at work from one that was killed."""

import os

_CLOCK_SLACK_SECONDS = 2


def is_alive(pid: int, seen_at: float) -> bool:
    """Whether the process that had this id at that time still runs. Ids are reused, hence the time."""
    if pid == os.getpid():
        return True
    import psutil

    try:
        process = psutil.Process(pid)
        return process.create_time() <= seen_at + _CLOCK_SLACK_SECONDS and process.status() != "zombie"
    except psutil.Error:
        return False
