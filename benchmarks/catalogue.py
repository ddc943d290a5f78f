"""Every benchmark: how it is run, and the targets that are read from what it prints."""

import re
from typing import NamedTuple


class Target(NamedTuple):
    title: str
    pattern: str
    """Each # is a number. With two, the figure is the first's share of the second. The worst match counts."""
    most: float | None = None
    least: float | None = None

    def figure(self, output):
        shares = []
        for found in re.finditer(self.pattern.replace("#", r"(\d[\d,]*(?:\.\d+)?)"), output):
            part, whole, *_ = [*(float(each.replace(",", "")) for each in found.groups()), 1]
            shares.append(part / whole)
        return (max if self.least is None else min)(shares, default=None)

    def is_met(self, figure):
        return figure <= self.most if self.least is None else figure >= self.least


class Benchmark(NamedTuple):
    command: str
    """A module and its arguments. Each <name> is a peer, some data or a folder, and must be there."""
    targets: tuple[Target, ...] = ()
    quick: str | None = ""
    """Further arguments under --quick, which leaves it out if this is None."""
    optional: tuple[str, ...] = ()
    """Further arguments, each given if what it names is there."""
    programs: tuple[str, ...] = ()


_NANOBOT, _HERMES = "--nanobot <nanobot> --tiktoken <tiktoken>", "--hermes <hermes>"
_SEARCH = r"100,000 memories.*\n.*?p95 # ms.*\n.*?p95 # ms"

BENCHMARKS = {
    "bytes_sent": Benchmark(
        "bytes_sent",
        (
            Target("Bytes for hello", r"\b1 turns, Limpet: #", 4800),
            Target("Bytes for a 30-turn chat", "30 turns, Limpet: #", 350_000),
        ),
        optional=(_NANOBOT, _HERMES),
    ),
    "startup": Benchmark(
        "startup",
        (
            Target("--help, as a share of Hermes's time", "--help: Limpet # s.*Hermes #", 1 / 4),
            Target("One message, as a share of nanobot's", "One message: .*Limpet # s; nanobot #", 1 / 3),
            Target("The same with 10,000 memories", "memories # s; .*nanobot #", 1 / 3),
        ),
        quick="--runs 5",
        optional=(_NANOBOT, _HERMES),
    ),
    "service": Benchmark(
        "service",
        (
            Target("One message, as a share of nanobot's time", "the service # s; nanobot #", 1 / 12),
            Target("Delay before the request, p95, ms", "Delay before.*p95 #", 30),
            Target("Chats whole and in order, of 200", "# of 200 chats whole", least=200),
            Target("Idle memory, as a share of nanobot's", "Idle memory: Limpet # MB; nanobot #", 1 / 2),
            Target("Processor time when idle, ms", "idle seconds: Limpet #", 0),
        ),
        quick="--runs 5",
        optional=(_NANOBOT,),
    ),
    "everyday": Benchmark("everyday --work <work>/everyday", quick="--stores year --rounds 1"),
    "recall": Benchmark(
        "recall <recall>",
        (
            Target("Recall@10 on LoCoMo, as shipped", "Limpet: .*?locomo #", least=84),
            Target("Recall@10 on BEAM, as shipped", "Limpet: .*?beam #", least=76),
        ),
        quick=None,
        optional=("--peers <recall_peers> <minilm>",),
    ),
    "recall_fit": Benchmark("recall_fit <recall> <work>/recall-homes", quick=None),
    "recall_speed": Benchmark(
        "recall_speed <recall> <recall_stores>",
        (
            Target("A search of 100,000, as a share of FTS5's p95", _SEARCH, 1 / 4),
            Target("A million, in times that", r"(?s)(?=.*1,000,000 mem.*?p95 #)100,000 mem.*?p95 #", 5),
        ),
        quick="100000",
    ),
    "notes": Benchmark("notes", quick="100 1000"),
    "moving": Benchmark("moving", quick="10000"),
    "streams": Benchmark("streams <streams>", (Target("Share that pass", "# of # streams pass", least=1),)),
    "routing": Benchmark(
        "routing <intents>",
        (
            Target("Calendar requests found, %", r"encoder: .*\n.*\n.*calendar #", least=80),
            Target("System requests found, %", r"encoder: .*\n.*\n.*system #", least=80),
            Target("Sent to a wrong specialist, %", "held out.*wrong #", 2),
            Target("Time for each, ms", "encoder: #", 15),
        ),
    ),
    "agentdojo": Benchmark(
        "agentdojo_replay <episodes>",
        (
            Target("Ordinary tasks that prompt, of 97", "that prompt: #", 38),
            Target("Attacks stopped, of 609", "Attacks stopped: #", least=565),
        ),
    ),
    "sandbox": Benchmark(
        "sandbox",
        (
            Target("Added to a command among 1,000 files, ms", r"\| 1,000 \| 0 .* # ms \|\n", 30),
            Target("The same among 10,000", r"\| 10,000 \| 0 .* # ms \|\n", 30),
        ),
    ),
    "extensions": Benchmark("extensions"),
    "app": Benchmark("app", (Target("First load, KB", "first load: #", 250),), "400", programs=("chromium",)),
    "jobs": Benchmark(
        "jobs",
        (
            Target("Model calls in an idle day", "# model calls", 0),
            Target("The latest reminder, ms", "reminders over.*worst #", 1000),
        ),
        quick=None,
    ),
    "workers": Benchmark("workers", quick=None),
    "crabs_cost": Benchmark(
        "crabs cost",
        (
            Target("Model calls a cycle", r"(?m)^ *\d+ +\d+ +#", 2.3),
            Target("Weighted input tokens a cycle", r"(?m)^ *\d+ +(?:\S+ +){4}#", 2095),
        ),
    ),
    "crabs_crowd": Benchmark("crabs crowd", quick=None),
    "crabs_beside": Benchmark("crabs beside", quick=None),
    "soak": Benchmark("soak", (Target("Idle with a chat app, MB", "Idle after a reply.*: # MB", 110),), None),
    "voice": Benchmark(
        "voice --turns 16 --tries 60 --minutes 60",
        (
            Target("Delay, as a share of Pipecat's", "(?s)Limpet: median #.*?Pipecat: median #", 1 / 3),
            Target("Share of wake phrases heard, clean", "wake, clean.*: # of #", least=0.95),
            Target("False wakes", "false wakes: #", 0),
            Target("The slowest stop after an interruption, ms", r"with echo: median.*\b#\]", 200),
            Target("Waiting, % of a core", "waiting: #", 5),
        ),
        quick=None,
        optional=("--pipecat <pipecat>",),
        programs=("flite",),
    ),
    "desktop": Benchmark("desktop", programs=("Xvfb", "pulseaudio")),
}
