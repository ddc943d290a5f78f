"""Running the real `limpet` command."""

import re
import subprocess
import sys
import time
from contextlib import suppress

import pexpect
import psutil

LIMPET = [sys.executable, "-m", "limpet"]


def run(*arguments, stdin="", status=0, **options):
    done = subprocess.run(
        [*LIMPET, *arguments], input=stdin, capture_output=True, text=True, check=False, **options
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def spawn(*arguments):
    return subprocess.Popen(
        [*LIMPET, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Terminal:
    def __init__(self, *arguments, cwd=None):
        self.child = pexpect.spawn(
            LIMPET[0], [*LIMPET[1:], *arguments], encoding="utf-8", timeout=60, cwd=cwd, dimensions=(50, 200)
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    def sees(self, text):
        """Waits for the text, and returns what was shown before it."""
        self.child.expect_exact(text)
        return re.sub(r"\x1b\[[\d;?]*\w", "", self.child.before)

    def types(self, text):
        self.child.send(f"{text}\r")

    def ends(self):
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus


def children_running(program, pid=None):
    """Those whose command line names it. One that has ended and is not yet reaped has none."""
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if program in child.cmdline() else []
    return found
