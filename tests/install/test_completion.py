"""Completion, in the real shells."""

import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from click.shell_completion import BashComplete

from limpet.cli.main import cli
from tests.fakes.command import run
from tests.install.test_stores import RELEASES, unpack

SHELLS = {
    "bash": (["--norc"], 'eval "$(limpet completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -D -u; eval "$(limpet completion zsh)"'),
    "fish": (["--no-config", "--private"], "limpet completion fish | source"),
}


def offered(line):
    *words, last = line.split(" ")
    return [each.value for each in BashComplete(cli, {}, "limpet", "").get_completions(words, last)]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_command_and_a_chat(shell, needs, paths, tmp_path):
    unpack(RELEASES[-1], paths)
    options, setup = SHELLS[shell]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100"}
    with pexpect.spawn(needs(shell), options, env=variables, cwd=tmp_path, timeout=60) as terminal:
        terminal.sendline(f"{setup}; echo RE''ADY")
        terminal.expect("READY")
        # Control-A goes to the start of the line, so that the shell says what the line has become.
        terminal.send("limpet sessio\tresume tr\t\x01echo GO''T \r")
        terminal.expect("GOT limpet sessions resume trip")


def test_chats_crabs_and_jobs_are_offered(paths):
    unpack(RELEASES[-1], paths)
    assert offered("chat --session ") == ["trip", "home"]
    assert offered("crab run c") == ["coral"]
    assert offered("crab new ") == []
    assert set(offered("jobs remove ")) == {
        line.split()[0] for line in run("jobs", "list").stdout.splitlines()[1:]
    }
    assert offered("extras add vo") == ["voice"]
    assert offered("--ver") == ["--version"]


def test_an_id_that_a_shell_would_run_is_not_offered(database):
    for chat in ("plain", "$(date)", "two words"):
        database.execute(
            "INSERT INTO sessions (id, channel, scope, created, updated) VALUES (?, '', '', 0, 0)", [chat]
        )
    assert offered("sessions resume ") == ["plain"]


def test_completing_makes_no_store(paths):
    assert offered("sessions resume ") == []
    assert not paths.data.exists()


def test_completing_a_command_imports_none():
    script = "from limpet.cli.main import *; cli.shell_complete(click.Context(cli), ''); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if name.startswith("limpet.")} == {
        "limpet.cli",
        "limpet.cli.main",
    }
