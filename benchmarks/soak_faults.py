"""What goes wrong in the soak run: the provider, the disk and the clock."""

import asyncio
import itertools
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import limpet
from limpet.core.recovery import CUT_OFF, NO_REPLY
from limpet.prompts import prompt
from tests.fakes.model_server import Call, Say
from tests.fakes.model_server.faults import FAULTS

DISK_MB = 120
HOUR, DAY = 3600, 86400
_MOUNTED = "SOAK_DISK"
# Python sleeps until a monotonic time, which libfaketime 0.9.10 turns into an invalid one.
_RELATIVE_SLEEP = "import select, time; time.sleep = lambda seconds: select.select((), (), (), seconds)"


class Provider:
    """Names what it was asked, under a number of its own, often after a tool. Some of its answers fail."""

    def __init__(self, dice):
        self.dice, self.failure_rate = dice, 0
        self.faults, self.spoiled = Counter(), set()
        self.calls, self._numbers = 0, itertools.count(1)

    def __call__(self, request):
        marks, number = _asked(request.messages), next(self._numbers)
        self.calls = number
        say = Say(f"reply{number} to {' '.join(marks)}", delay=0.03)
        if request.tool_names and request.messages[-1]["role"] == "user" and self.dice.random() < 0.3:
            note = {"path": "notes.txt", "content": f"Note {number}"}
            say = Say(calls=[Call("get_time"), Call("write_file", note)], delay=0.03)
        if self.dice.random() >= self.failure_rate:
            return say
        fault = self.dice.choice(list(FAULTS))
        self.faults[fault] += 1
        self.spoiled.update(marks)
        return FAULTS[fault](say)


def _asked(messages):
    """It goes back to earlier words only if told to."""
    marks, goes_back = [], False
    for message in reversed(messages):
        text = message.get("content") or ""
        if message["role"] == "user":
            marks += re.findall(r"^Please answer (\w+)$", text, re.MULTILINE)  # Not those in memories.
            goes_back |= prompt("answer_earlier") in text or prompt("carry_on") in text
        elif message["role"] == "assistant" and text:
            is_whole = CUT_OFF.text not in text and text != NO_REPLY.text
            if is_whole or not goes_back:
                break
    return list(dict.fromkeys(marks))


def mount_disk():
    """Starts this program again with a small file system that only it can see, and returns where that is."""
    if _MOUNTED in os.environ:
        return Path(os.environ[_MOUNTED])
    with tempfile.TemporaryDirectory() as folder:
        script = f'mount -t tmpfs -o size={DISK_MB}m tmpfs "${_MOUNTED}" && exec "$@"'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *sys.orig_argv]
        raise SystemExit(subprocess.call(command, env=os.environ | {_MOUNTED: folder}))


class Disk:
    def __init__(self, folder, database):
        self._filler, self._database = folder / "filler", database
        self.spells = 0

    def _fill(self):
        with suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))

    def free(self):
        self._filler.unlink(missing_ok=True)

    async def flow(self, dice):
        try:
            while True:
                await asyncio.sleep(dice.uniform(20, 60))
                self.spells += 1
                if dice.random() < 0.7:  # Otherwise SQLite goes on for a while, in its log's old pages.
                    with closing(sqlite3.connect(self._database, timeout=1)) as connection:
                        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                for _ in range(dice.randrange(10, 80)):  # Room that Limpet frees is taken too.
                    await asyncio.to_thread(self._fill)
                    await asyncio.sleep(0.1)
                self.free()
        finally:
            self.free()


class Clock:
    """The time of day in Limpet's processes. As with a real clock that is set, timers do not move."""

    def __init__(self, folder):
        self._file = folder / "clock"
        (folder / "sitecustomize.py").write_text(_RELATIVE_SLEEP)
        self.jumps, self.furthest = 0, 0
        self.set(3 * DAY)  # Never behind the kernel's, which says when a process began.

    @property
    def environment(self):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        assert library, "Install libfaketime."
        return {
            "LD_PRELOAD": str(library),
            "PYTHONPATH": os.pathsep.join([str(self._file.parent), str(Path(limpet.__file__).parents[1])]),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }

    def now(self):
        return time.time() + self.offset

    def set(self, offset):
        self.offset, self.furthest = offset, max(offset, self.furthest)
        draft = self._file.with_suffix(".new")
        draft.write_text(f"+{offset}\n")
        draft.replace(self._file)

    async def flow(self, dice):
        while True:
            await asyncio.sleep(dice.uniform(10, 30))
            step = dice.choice((90, HOUR, DAY)) * dice.choice((1, -1))
            self.set(self.offset + (step if 0 <= self.offset + step <= 6 * DAY else -step))
            self.jumps += 1
