"""What every part of this benchmark works with: one store, the service on it, and the figures so far."""

import asyncio
import re
import time
from collections import defaultdict
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

import aiohttp
import psutil

from benchmarks.everyday.stores import SUBJECTS, newest
from limpet.system.presence import find_service

QUIET_SECONDS = 0.03
_QUIET_SHARE = 0.02


class Cost(NamedTuple):
    processor: float
    elapsed: float


class Bench:
    def __init__(self, limpet, model, site):
        self.limpet, self.model, self.site = limpet, model, site
        self.round = 0
        self.costs = defaultdict(list)
        self.failures = []
        self.process = self.service = self.http = None

    def filled(self, text):
        """With <round>, <site>, and the ids that <chat> and the other subjects stand for."""

        def value(found):
            known = {"round": self.round, "site": self.site.url}
            return str(newest(self.limpet.paths, found[1]) if found[1] in SUBJECTS else known[found[1]])

        return re.sub(r"<(\w+)>", value, text)

    @asynccontextmanager
    async def serving(self):
        started, paths = time.perf_counter(), self.limpet.paths
        self.process = self.limpet.start("serve", "--no-browser", "--port", "0")
        try:
            while not paths.presence.exists():
                assert self.process.poll() is None, f"The service did not start. See {paths.log}."
                await asyncio.sleep(0.01)
            elapsed, self.service = time.perf_counter() - started, find_service(paths)
            self.costs["limpet serve"].append(Cost(await self.settled(), elapsed))
            async with aiohttp.ClientSession(
                self.service.url, headers={"X-API-Key": self.service.key}
            ) as self.http:
                yield
        finally:
            self.process.terminate()
            self.process.wait()

    @contextmanager
    def trying(self, name):
        """One step that fails does not cost the figures of the rest."""
        try:
            yield
        except AssertionError as error:
            self.failures.append(name)
            print(f"{name} FAILED: {error}", flush=True)

    @asynccontextmanager
    async def timing(self, name):
        """What the service goes on to do after its answer counts as processor time, but not as elapsed.

        It yields a function that adds seconds spent outside the service.
        """
        before, started = self.used(), time.perf_counter()
        elsewhere = []
        with self.trying(name):
            yield elsewhere.append
            elapsed = time.perf_counter() - started
            self.costs[name].append(Cost(await self.settled() - before + sum(elsewhere), elapsed))

    def used(self):
        """The processor time of the service and its children. Linux has a fine clock for each process."""
        seconds = 0
        for process in self._family():
            with suppress(psutil.Error, OSError):
                seconds += sum(process.cpu_times()[2:4]) + time.clock_gettime(~process.pid << 3 | 2)
        return seconds

    async def settled(self):
        before = self.used()
        while True:
            await asyncio.sleep(QUIET_SECONDS)
            if (now := self.used()) - before < QUIET_SECONDS * _QUIET_SHARE:
                return now
            before = now

    def _family(self):
        return [self.process, *self.process.children(recursive=True)]
