"""The calculator: the child process that does recall's arithmetic.

It loads while the rest of Limpet starts, and ending it gives back every byte: numpy, the tokenizer and
onnxruntime cannot be unloaded from a process that has imported them.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any, cast

from limpet.errors import LimpetError
from limpet.memory.recall.turnstile import Turnstile
from limpet.system.threads import in_thread


class CalculatorError(LimpetError):
    pass


class Calculator:
    """Starts on first use, serves one call at a time, and ends by itself when this process does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turnstile = Turnstile()
        self.holds: set[str] = set()
        """What callers have had the running process load."""

    async def call(self, function: str, *arguments: object, urgent: bool = False) -> Any:
        """Run a function of `limpet.memory.recall.calculations`. What the owner waits for is `urgent`."""
        return await in_thread(lambda: self.wait_for(function, *arguments, urgent=urgent))

    def wait_for(self, function: str, *arguments: object, urgent: bool = False) -> Any:
        request = pickle.dumps((function, arguments))
        with self._turnstile.passed(urgent=urgent):
            try:
                answer = self._exchange(request)
            except CalculatorError:  # It may have been killed while it was idle.
                answer = self._exchange(request)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """Once the calls that were made are answered."""
        with self._turnstile.passed(urgent=False):
            self._end()

    def _exchange(self, request: bytes) -> object:
        self._process = self._process or _start()
        requests, answers = cast("tuple[IO[bytes], IO[bytes]]", (self._process.stdin, self._process.stdout))
        try:
            requests.write(request)
            requests.flush()
            return pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
            raise CalculatorError(
                "The memory search stopped. Free some RAM, or else reinstall Limpet."
            ) from None

    def _end(self) -> None:
        process, self._process = self._process, None
        self.holds.clear()
        if process:
            with suppress(OSError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P: a module in the current folder, which may be a stranger's, is not imported.
        [sys.executable, "-P", "-m", "limpet.memory.recall.calculations"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # The matrices are small, so more threads would only take longer to start.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        start_new_session=True,  # Ctrl-C is for the parent to deal with.
    )


CALCULATOR = Calculator()
"""Shared by every store and encoder in this process."""
