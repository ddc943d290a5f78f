"""Reruns every benchmark beside the peers, and prints one report in Markdown.

Run it from the project's folder, on Linux, while the machine is otherwise idle. The peers are installed in
the work folder. The public data is not fetched: docs/benchmarks.md says what --data holds.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.catalogue import BENCHMARKS
from benchmarks.harness import WORK
from benchmarks.peers import PEERS, MissingError, installed

DATA = {"recall": "recall", "streams": "streams", "intents": "intents.csv"}
BY_HAND = {
    "recall_peers": "the Python of an environment with what benchmarks/recall_peers.py lists",
    "minilm": "a folder with the files of Xenova/all-MiniLM-L6-v2",
}


class Outcome(NamedTuple):
    output: str = ""
    remarks: tuple[str, ...] = ()
    failed: bool = False


def place(options, name):
    """What <name> stands for."""
    if given := vars(options).get(name):
        if not given.exists() and name not in ("work", "recall_stores"):
            raise MissingError(f"there is no {given}")
        return given.absolute()
    if name in PEERS:
        return installed(name, options.work)
    if name in BY_HAND:
        raise MissingError(f"--{name.replace('_', '-')} is not given, {BY_HAND[name]}")
    if name in DATA:
        if not (options.data and (options.data / DATA[name]).exists()):
            raise MissingError(f"it needs {DATA[name]} in the folder that --data names")
        return options.data if name == "intents" else options.data / DATA[name]
    return _episodes(options) if name == "episodes" else options.work / name


def _episodes(options):
    file = options.work / "agentdojo.jsonl"
    if not file.exists():
        recorder = [place(options, "agentdojo"), Path(__file__).with_name("agentdojo_record.py")]
        done = subprocess.run(recorder, capture_output=True, text=True)
        if done.returncode:
            raise MissingError(f"AgentDojo was not recorded ({done.stderr.strip().splitlines()[-1]})")
        file.write_text(done.stdout)
    return file


def run(benchmark, find, *, quick):
    def filled(words):
        return [re.sub(r"<(\w+)>", lambda name: str(find(name[1])), word) for word in words.split()]

    if quick and benchmark.quick is None:
        return Outcome(remarks=("not run: --quick leaves it out",))
    if absent := [program for program in benchmark.programs if not shutil.which(program)]:
        return Outcome(remarks=(f"not run: install {' and '.join(absent)}",))
    try:
        words = filled(f"benchmarks.{benchmark.command} {benchmark.quick if quick else ''}")
    except MissingError as error:
        return Outcome(remarks=(f"not run: {error}",))
    remarks = []
    for each in benchmark.optional:
        try:
            words += filled(each)
        except MissingError as error:
            remarks.append(f"without a peer: {error}")
    output, status = _output_of(["-u", "-m", *words])
    return Outcome(output, (*remarks, *[f"FAILED with status {status}"] * bool(status)), bool(status))


def _output_of(arguments):
    """It is also shown as it comes, on standard error."""
    lines, started = [f"$ python {shlex.join(arguments[1:])}\n"], time.monotonic()
    print(lines[0], end="", file=sys.stderr, flush=True)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *arguments], text=True, **streams) as process:
        for line in process.stdout:
            print(line, end="", file=sys.stderr, flush=True)
            lines.append(line)
    return f"{''.join(lines)}({time.monotonic() - started:,.0f} s)", process.returncode


def verdicts(benchmark, output):
    for target in benchmark.targets if output else ():
        bound = (
            f"at most {_shown(target.most)}" if target.least is None else f"at least {_shown(target.least)}"
        )
        if (figure := target.figure(output)) is None:
            yield target.title, "", bound, "not measured"
        else:
            yield target.title, _shown(figure), bound, "met" if target.is_met(figure) else "MISSED"


def _shown(number):
    return f"{round(number, 4):,g}"


def report(outcomes):
    lines = ["# Benchmarks", "", "| Benchmark | What | Measured | Target | |", "|---|---|---|---|---|"]
    for name, outcome in outcomes.items():
        lines += [f"| {' | '.join((name, *row))} |" for row in verdicts(BENCHMARKS[name], outcome.output)]
    lines += ["", *(f"- {name}: {remark}" for name, each in outcomes.items() for remark in each.remarks)]
    for name, outcome in outcomes.items():
        lines += ["", f"## {name}", "", "```text", outcome.output, "```"] if outcome.output else []
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--quick", action="store_true", help="fewer runs, smaller inputs, and no long ones")
    parser.add_argument("--work", type=Path, default=WORK, help="where peers and stores are kept")
    parser.add_argument("--data", type=Path, help=f"a folder with {', '.join(DATA.values())}")
    parser.add_argument("--recall-stores", type=Path, help="the stores of an earlier benchmarks.recall_speed")
    for name, peer in PEERS.items():
        parser.add_argument(f"--{name}", type=Path, help=f"{peer.wanted} of a {peer.requirements[0]} at hand")
    for name, what in BY_HAND.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=Path, help=what)
    options = parser.parse_args()
    options.work = options.work.absolute()
    options.work.mkdir(parents=True, exist_ok=True)
    find = cache(partial(place, options))
    outcomes = {name: run(BENCHMARKS[name], find, quick=options.quick) for name in options.only or BENCHMARKS}
    print(report(outcomes))
    sys.exit(any(each.failed for each in outcomes.values()))


if __name__ == "__main__":
    main()
