"""Runs Limpet beside its peers, against one instant model server, with no way out to the network."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil

from limpet.paths import Paths

REPLY = (
    "That bed will do well with beans along the back and lettuce in front. Dig in some compost first, "
    "and water in the morning so the leaves stay dry."
)
WORK = Paths.discover().cache / "benchmarks"
"""Where peers and stores are kept for the next run, unless another folder is named."""
_INSIDE = "BENCHMARK_IN_NAMESPACE"


def arguments(description):
    """Parses the options, then isolates."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--nanobot", type=Path, help="the nanobot program, installed in an environment of its own"
    )
    parser.add_argument("--hermes", type=Path, help="the hermes program, likewise")
    parser.add_argument(
        "--tiktoken", type=Path, help="a folder with tiktoken's vocabulary, which nanobot wants"
    )
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    isolate()
    return options


def isolate():
    """Starts this program again in a network namespace that has only loopback."""
    if not os.environ.get(_INSIDE):
        subprocess.run([sys.executable, "-m", "compileall", "-q", "src"], check=True)
        script = 'ip link set lo up && exec "$@"'
        command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *sys.orig_argv]
        os.execvpe(command[0], command, os.environ | {_INSIDE: "1"})


class Program:
    name = ""

    def __init__(self, executable, home, **variables):
        self.executable, self.home = str(executable), home
        home.mkdir(parents=True)
        self.environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **variables}

    def run(self, *words):
        """Returns the seconds that the whole process took."""
        started = time.perf_counter()
        done = subprocess.run(
            [self.executable, *words],
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{self.name} {words}: {done.stderr or done.stdout}"
        return time.perf_counter() - started

    def start(self, *words):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return psutil.Popen([self.executable, *words], env=self.environment, cwd=self.home, **quiet)

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(json.dumps(content))  # JSON is YAML too.


class Limpet(Program):
    name = "Limpet"

    def __init__(self, home, server):
        cache = str(Paths.discover().cache.parent)
        variables = server.env() | {"LIMPET_HOME": str(home / "limpet"), "XDG_CACHE_HOME": cache}
        super().__init__(Path(sys.executable).with_name("limpet"), home, **variables)
        self.paths = Paths.discover(home / "limpet")

    def say(self, text, session=None):
        return self.run("chat", *(["--session", session] if session else []), text)

    def fill(self, count):
        """Imports so many made-up turns, and fails unless the encoder has indexed them."""
        dice = random.Random(1)
        turns = (
            {
                "id": str(n),
                "session": str(n // 20),
                "speaker": ("user", "assistant")[n % 2],
                "time": "2026-03-01T10:00:00",
                "text": sentence(dice),
            }
            for n in range(count)
        )
        (self.home / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
        self.run("import", "chat", "turns.jsonl")
        report = subprocess.run(
            [self.executable, "doctor"], env=self.environment, capture_output=True, text=True
        )
        assert "keyword only" not in report.stdout, (
            "Download the encoder first, with `limpet remember hello`."
        )


class Nanobot(Program):
    name = "nanobot"

    def __init__(self, options, home, server):
        switches = {"NANOBOT_TUI_NO_DOWNLOAD": "1", "NANOBOT_SKIP_WEBUI_BUILD": "1"}
        super().__init__(options.nanobot, home, TIKTOKEN_CACHE_DIR=str(options.tiktoken), **switches)
        agent = {"model": server.models[0], "provider": "custom", "langfuseEnabled": False}
        provider = {"apiKey": "none", "apiBase": server.base_url}
        self.write(".nanobot/config.json", {"agents": {"defaults": agent}, "providers": {"custom": provider}})

    def say(self, text, session=None):
        return self.run("agent", "--session", f"cli:{session or time.time_ns()}", "-m", text)


class Hermes(Program):
    name = "Hermes"

    def __init__(self, options, home, server):
        super().__init__(options.hermes, home)
        model = {
            "provider": "custom",
            "default": server.models[0],
            "base_url": server.base_url,
            "api_key": "none",
        }
        off = {"enabled": False}
        security = {"tirith_enabled": False, "allow_lazy_installs": False}
        settings = {
            "model": model | {"context_length": 200_000},
            "model_catalog": off,
            "lsp": off,
            "security": security,
        }
        self.write(".hermes/config.yaml", settings)
        self._begun = set()

    def say(self, text, session=None):
        if not session:
            return self.run("-z", text)
        going_on = ["--continue"] if session in self._begun else []
        self._begun.add(session)
        return self.run("chat", *going_on, "--quiet", "--query", text)


def programs(options, folder, server):
    """Limpet and the peers that were named, each with a fresh home."""
    peers = [kind for kind in (Nanobot, Hermes) if vars(options)[kind.name.lower()]]
    return [Limpet(folder / "Limpet", server), *(kind(options, folder / kind.name, server) for kind in peers)]


def sentence(dice):
    people = ["my sister", "the landlord", "our accountant", "the plumber", "my manager", "the neighbour"]
    deeds = ["asked about", "paid for", "repaired", "cancelled", "recommended", "lost", "ordered", "painted"]
    things = [
        "the boiler",
        "a red bicycle",
        "the tax return",
        "train tickets",
        "the garden shed",
        "a cello",
        "the lease",
    ]
    where = ["in Porto", "at the office", "by the harbour", "online", "at the market", "over lunch"]
    return f"{' '.join(map(dice.choice, (people, deeds, things, where)))}, item {dice.randrange(5000)}."


def medians(runs, actions):
    """Each action's median seconds. They take turns, so that a busy spell hits all alike."""
    rounds = [{name: action() for name, action in actions.items()} for _ in range(runs + 1)][1:]
    return {name: median(each[name] for each in rounds) for name in actions}


def show(title, figures, unit, digits=0):
    print(
        f"{title}: " + "; ".join(f"{name} {value:,.{digits}f} {unit}" for name, value in figures.items()),
        flush=True,
    )
