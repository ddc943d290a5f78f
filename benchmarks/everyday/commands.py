"""The command line, each command as a whole process with no service running."""

import asyncio
import json
import resource
import shlex
import shutil
import subprocess
import time

import click

from benchmarks.everyday.meter import Cost
from limpet.cli.main import cli
from limpet.paths import write_private

STEPS = """
--help
chat 'When did the landlord ask about the boiler?'
chat --session long 'And the lease?'
sessions resume long
text
sessions
usage
sessions delete <chat> --yes
remember 'The spare key is under flowerpot <round>.'
search 'the lease in Porto'
memories
memories --all
memories <note>
forget <note> --yes
import chat turns.jsonl
import notes old
import openclaw old
import hushclaw old
import clawspan old
import hermitclaw old
export backup.zip
tools list
agents list
agents show writer
agents run writer 'A line on tides'
agents pipeline writer,writer 'A line on tides'
route 'turn the volume down'
jobs add --every 30d --say 'Descale the kettle'
jobs list
jobs history
jobs next <job>
jobs pause <job>
jobs resume <job>
jobs run <job>
jobs cancel <job>
jobs remove <job>
jobs watch site <site>
jobs remove <job>
crab list
crab feed pinch
crab interest pinch tides
crab focus pinch off
crab say pinch 'Look into harbours.'
crab resume pinch
crab run pinch --cycles 1
crab pause pinch
crab new Nipper
crab release nipper --yes
audit
audit --session long
grants add send_mail sister@example.com
grants list
grants revoke <grant>
grants trust old
grants vouch turns.jsonl
undo --list
undo <change>
undo <change>
start --port 0
status
stop
logs
channels list
channels requests
setup --name Sam
keys set tavily
keys list
keys remove tavily
passphrase set
passphrase remove
config set user.name Sam
config show
config unset user.name
config path
doctor
completion bash
extras
restore backup.zip
""".strip().splitlines()
TYPED = {"keys set": "a-made-up-key-for-nobody", "passphrase set": "limpets hold fast to rocks"}
MAY_FAIL = ("doctor", "jobs cancel")
"""Their exit status tells of the machine, or that no run is going on."""
ELSEWHERE = {"serve"}
LEFT_OUT = {
    "voice": "benchmarks.voice times it",
    "hud": "it opens a window on the screen of that name, which is timed",
    "jobs work": "the service runs it, and benchmarks.jobs times that",
    "jobs answer": "it needs a task that is parked on a question",
    "service *": "it changes the system's own services",
    "update": "it needs a package registry",
    "extras add": "it needs a package registry",
    "worker": "benchmarks.workers times it",
    "connect *": "it needs an outside account",
    "channels *": "it needs a chat app",
}


def existing(command=cli, path=()):
    if not isinstance(command, click.Group):
        return {" ".join(path)}
    context = click.Context(command)
    inner = (
        existing(command.get_command(context, name), (*path, name)) for name in command.list_commands(context)
    )
    return set().union(*inner)


def timed():
    return ELSEWHERE | {name for name in existing() for step in STEPS if f"{step} ".startswith(f"{name} ")}


async def measure(bench):
    _write_sources(bench.limpet.home, bench.round)
    for step in STEPS:
        with bench.trying(step):
            cost = await asyncio.to_thread(_run, bench.limpet, bench.filled(step))
            bench.costs["limpet " + step.partition(" '")[0]].append(cost)


def _run(limpet, step):
    environment = limpet.environment
    if step.startswith("restore"):
        shutil.rmtree(limpet.home / "restored", ignore_errors=True)
        environment = environment | {"LIMPET_HOME": str(limpet.home / "restored")}
    before, started = _used_by_children(), time.perf_counter()
    done = subprocess.run(
        [limpet.executable, *shlex.split(step)],
        env=environment,
        cwd=limpet.home,
        input=TYPED.get(" ".join(step.split()[:2]), ""),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or step.startswith(MAY_FAIL), f"limpet {step}: {done.stderr}"
    return Cost(_used_by_children() - before, time.perf_counter() - started)


def _used_by_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _write_sources(folder, number):
    """A little that is new from each kind of source. benchmarks.moving times large ones."""
    said = f"The ferry leaves from pier {number}."
    turn = {
        "id": str(number),
        "session": "ferry",
        "speaker": "user",
        "time": "2026-03-01T10:00",
        "text": said,
    }
    files = {
        "turns.jsonl": json.dumps(turn),
        "old/MEMORY.md": said,
        "old/notes/ferry.md": said,
        "old/identity.txt": "Sam lives by the harbour.",
        "old/identity.json": json.dumps({"name": "Hermit"}),
        "old/memory_stream.jsonl": json.dumps({"id": str(number), "kind": "thought", "content": said}),
    }
    for name, text in files.items():
        write_private(folder / name, text)
    (folder / "backup.zip").unlink(missing_ok=True)
