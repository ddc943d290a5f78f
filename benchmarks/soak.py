"""Runs the service under traffic from every way in, while things go wrong, and counts the damage.

Linux only, with libfaketime. Telegram and Discord are the tests' fakes, reached through their real libraries.
"""

import argparse
import asyncio
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks import soak_checks as checks
from benchmarks.harness import Limpet, isolate
from benchmarks.soak_faults import DAY, Clock, Disk, Provider, mount_disk
from benchmarks.soak_traffic import MARK, PEOPLE, ROUTINE, SESSIONS, ChatApp, Socket, Terminal, opened
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Once
from limpet.schedule.work import Reminder
from limpet.settings.saving import save_settings
from tests.fakes.chat_apps.base import until
from tests.fakes.chat_apps.discord import FakeDiscord
from tests.fakes.chat_apps.telegram import FakeTelegram
from tests.fakes.model_server import ModelServer

FAULTS = ("provider", "disk", "clock")
FAILURE_RATE = 0.15
MEAN_LIFE_SECONDS = 2
FLAT_MEGABYTES, FLAT_DESCRIPTORS = 10, 8
IDLE_SECONDS = 10
CALM_SECONDS = 20
SETTLE_SECONDS = 700
"""A task's last wait after a provider's failure is ten minutes."""
_OWED = """SELECT 1 FROM conversations WHERE relayed IS NOT NULL
    UNION ALL SELECT 1 FROM runs WHERE state = 'running'
    UNION ALL SELECT 1 FROM notifications WHERE delivered IS NULL AND chat IS NOT NULL"""
TABLES = {
    # The caps are checked, but so much traffic would reach the usual ones.
    "provider": {"cost_per_1k_input_tokens": 1e-6, "cost_per_1k_output_tokens": 1e-6},
    "crab": {"thinking_pace_seconds": 2},
}


def set_up(folder, server, fakes, /, **tables):
    limpet = Limpet(folder, server)
    limpet.environment["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    channels = {fake.name: fake.settings | {"allow": list(PEOPLE)} for fake in fakes}
    save_settings(limpet.paths, {"channels": channels, "notifications": {"desktop": False}} | tables)
    return limpet


class Service:
    def __init__(self, limpet, errors):
        self._limpet, self._errors = limpet, errors

    def __enter__(self):
        command = [self._limpet.executable, "serve", "--no-browser", "--port", "0"]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": self._errors}
        self.process = psutil.Popen(command, env=self._limpet.environment, cwd=self._limpet.home, **quiet)
        return self

    def __exit__(self, *_):
        """The service alone, as a crash would: its children must notice by themselves."""
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    async def ready(self, apps):
        """Until it has called every chat app, however busy the machine. On a full disk it may end first."""
        before = [app.requests for app in apps]
        await until(
            lambda: (
                self.process.poll() is not None
                or all(app.requests > count for app, count in zip(apps, before, strict=True))
            ),
            120,
        )

    @property
    def family(self):
        return [self.process, *self.process.children(recursive=True)]


class Soak:
    def __init__(self, folder, disk, server, apps, options):
        self.options, self.dice, self.provider = options, random.Random(options.seed), server.default
        self.limpet = limpet = set_up(disk / "soak", server, [app.fake for app in apps], **TABLES)
        self.disk, self.clock = Disk(disk, limpet.paths.database), Clock(folder)
        limpet.environment |= self.clock.environment
        self.apps = apps
        self.socket, self.terminal = Socket(limpet), Terminal(limpet)
        self.ways = [*self.apps, self.socket, self.terminal]

    async def run(self, errors):
        self.limpet.run("crab", "new", "Pebble")
        self.limpet.run("jobs", "add", "--cron", "* * * * *", "--say", checks.EVERY_MINUTE)
        with Service(self.limpet, errors):
            await asyncio.gather(*(each.greet(self.limpet) for each in self.apps))
        self.provider.failure_rate = FAILURE_RATE * ("provider" in self.options.faults)
        traffic = [asyncio.create_task(each.flow(self.dice, self.clock)) for each in self.ways]
        faults = self._start_faults()
        await self._kill_again_and_again(errors)
        await stop(faults)
        with Service(self.limpet, errors) as service:
            is_flat = await self._stay_up(service)
            await stop(traffic)
            await self._settle()
        return is_flat

    def _start_faults(self):
        faults = {"disk": self.disk, "clock": self.clock}
        return [
            asyncio.create_task(faults[name].flow(self.dice)) for name in faults.keys() & self.options.faults
        ]

    async def _kill_again_and_again(self, errors):
        for number in range(1, self.options.kills + 1):
            with Service(self.limpet, errors) as service:
                if self.dice.random() < 0.1:  # While it starts.
                    await asyncio.sleep(self.dice.random())
                else:
                    await service.ready(self.apps)
                    await asyncio.sleep(self.dice.expovariate(1 / MEAN_LIFE_SECONDS))
            if number % 25 == 0:
                print(f"{number} kills at {time.strftime('%X')}", flush=True)

    async def _stay_up(self, service):
        """The other faults go on. The first third is for warming up, and the other two are compared."""
        await service.ready(self.apps)
        faults, samples = self._start_faults(), []
        for _ in range(self.options.seconds):
            await asyncio.sleep(1)
            samples.append((service.process.memory_info().rss / 1e6, service.process.num_fds()))
        await stop(faults)
        third = len(samples) // 3
        (megabytes, files), (later_megabytes, later_files) = (
            map(median, zip(*part, strict=True)) for part in (samples[third:-third], samples[-third:])
        )
        print(
            f"{len(samples)} s without a kill, second third and last: "
            f"{megabytes:.1f} and {later_megabytes:.1f} MB, {files:.0f} and {later_files:.0f} descriptors"
        )
        return later_megabytes - megabytes < FLAT_MEGABYTES and later_files - files < FLAT_DESCRIPTORS

    async def _settle(self):
        """All goes well from here on, and the service has to catch up without a restart."""
        deadline = time.monotonic() + SETTLE_SECONDS
        self.provider.failure_rate = 0
        self.clock.set(self.clock.furthest + DAY)
        for number in range(SESSIONS):  # A chat that was cut off is repaired by its next turn.
            await self.socket.say(f"socket-{number}")
            await self.terminal.say(f"terminal-{number}")
        with opened(self.limpet) as database:
            cycles = database.value("SELECT cycles FROM crabs")
            with suppress(TimeoutError):
                await until(lambda: database.value("SELECT cycles FROM crabs") > cycles, 60)
            self.crab_cycles = database.value("SELECT cycles FROM crabs")
            self.crab_goes_on = self.crab_cycles > cycles
            await asyncio.to_thread(self.limpet.run, "crab", "pause", "Pebble")
            calm = 0
            while calm < CALM_SECONDS and time.monotonic() < deadline:
                calm = 0 if database.value(_OWED) else calm + 1
                await asyncio.sleep(1)

    def report(self, warnings):
        print(f"{self.options.kills} kills, {self.disk.spells} full disks, {self.clock.jumps} clock jumps")
        print(f"Provider: {self.provider.calls} calls; {checks.listed(self.provider.faults)}")
        print(f"The crab did {self.crab_cycles} cycles, and {'goes on' if self.crab_goes_on else 'is stuck'}")
        texts = (text for app in self.apps for text in app.fake.texts if not text.startswith(ROUTINE))
        told = Counter(text for text in texts if not MARK.search(text))
        with opened(self.limpet) as database:
            passed = [
                self.crab_goes_on,
                *(checks.nothing_is_lost(database, way) for way in self.ways),
                *(checks.each_is_answered_once(app, self.provider) for app in self.apps),
                checks.calls_and_results_pair(database),
                checks.the_store_is_sound(database),
                checks.no_job_ran_twice(database),
                checks.failures_are_explained(
                    told + self.socket.complaints + self.terminal.complaints + Counter(warnings)
                ),
            ]
        return all(passed)


async def stop(tasks):
    for task in tasks:
        assert task.cancel(), task.result()
    await asyncio.gather(*tasks, return_exceptions=True)


async def soak(folder, disk, server, options):
    telegram, discord = fakes = FakeTelegram(), FakeDiscord()
    apps = [ChatApp(fake) for fake in fakes]
    async with telegram, discord:
        run = Soak(folder, disk, server, apps, options)
        with (folder / "stderr").open("w") as errors:
            is_flat = await run.run(errors)
    if options.keep:
        shutil.copytree(run.limpet.home, options.keep)
        sent = (f"{fake.name} {each.to} {each.text!r}\n" for fake in fakes for each in fake.sent)
        (options.keep / "sent.txt").write_text("".join(sent))
    lines = (folder / "stderr").read_text().splitlines()
    return run.report([line for line in lines if not line.startswith("Limpet is at")]) and is_flat


async def idle(folder, server):
    app = ChatApp(FakeTelegram())
    async with app.fake as telegram:
        limpet = set_up(folder, server, [telegram], server={"idle_seconds": IDLE_SECONDS})
        with opened(limpet) as database:
            for number in range(100):
                Schedule(database).add(Reminder(f"Tea {number}"), Once("UTC", time.time() + 86400))
            with Service(limpet, subprocess.DEVNULL) as service:
                await app.greet(limpet)
                await telegram.say("Please answer message0")
                await until(lambda: "message0" in telegram.texts[-1], 120)
                await asyncio.sleep(4 * IDLE_SECONDS)
                before = sum(service.process.cpu_times()[:2])
                await asyncio.sleep(3 * IDLE_SECONDS)
                share = (sum(service.process.cpu_times()[:2]) - before) / (3 * IDLE_SECONDS)
                resident = sum(each.memory_info().rss for each in service.family)
    print(f"Idle after a reply, with 100 jobs and Telegram: {resident / 1e6:.0f} MB, {share:.2%} of a core")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("kills", "idle"), help="only this part")
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=300, help="of the stretch without kills")
    parser.add_argument("--faults", nargs="*", choices=FAULTS, default=FAULTS, help="besides the kills")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="copy Limpet's folder here afterwards")
    options, sound = parser.parse_args(), True
    isolate()
    disk, provider = mount_disk(), Provider(random.Random(options.seed))
    with tempfile.TemporaryDirectory() as folder, ModelServer(default=provider) as server:
        server.requests = deque(maxlen=1)
        if options.part != "idle":
            sound = asyncio.run(soak(Path(folder), disk, server, options))
        if options.part != "kills":
            provider.failure_rate = 0
            asyncio.run(idle(Path(folder, "idle"), server))
    raise SystemExit(not sound)


if __name__ == "__main__":
    main()
