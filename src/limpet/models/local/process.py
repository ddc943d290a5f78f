"""Starting and ending the child process that serves a model."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from limpet.core.model import ModelError
from limpet.models.local.weights import Weights, total_memory
from limpet.system.threads import in_thread

_CHILD = Path(__file__).with_name("child.py")
_LOG_PREFIX = re.compile(r"^[\d.]+ E +(\w+ +)?\w+: ")
_NO_MEMORY = re.compile(r"failed to allocate|out of memory|bad_alloc|MemoryError|insufficient memory", re.I)
_KILLED, _ILLEGAL_INSTRUCTION = -9, -4


class Server:
    """One run of llama.cpp. Its address and key are good until it ends."""

    def __init__(self, process: subprocess.Popen[bytes], weights: Weights, key: str, address: str) -> None:
        self._process = process
        self.weights = weights
        self.key = key
        self.url = f"{address}/v1"

    @classmethod
    async def start(cls, weights: Weights, window: int, sampling: dict[str, float]) -> "Server":
        import psutil

        key = secrets.token_urlsafe(32)
        order = {
            "model": str(weights.files[0]),
            "projector": str(weights.projector or ""),
            "window": window,
            "sampling": sampling,
            "key": key,
            "cache_mib": min(2048, total_memory() // 2**20 // 8),
            "threads": min(psutil.cpu_count(logical=False) or 4, _usable_cores()),
        }
        with tempfile.TemporaryFile() as log:
            process = _spawn(log)
            try:
                answer = await in_thread(lambda: _exchange(process, json.dumps(order)))
            except BaseException:
                _end(process)
                raise
            if not answer:
                _end(process)
                log.seek(0)
                raise ModelError(_explain(weights, process.returncode, log.read().decode(errors="replace")))
        return cls(process, weights, key, answer.decode().strip())

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    async def survived(self) -> bool:
        """After a failed request. A dying process drops its connections a moment before it is seen to end."""
        await asyncio.sleep(0.1)
        return self.running

    async def stop(self) -> None:
        self._process.kill()
        await in_thread(lambda: _end(self._process))


def _spawn(log: IO[bytes]) -> subprocess.Popen[bytes]:
    # -P keeps the current folder's files from being imported. A group of its own keeps Ctrl-C from it.
    return subprocess.Popen(
        [sys.executable, "-P", _CHILD],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        # Threads that spin while they wait are many times slower as soon as another program wants a core.
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _exchange(process: subprocess.Popen[bytes], order: str) -> bytes:
    """The child's answer, or nothing once it has ended without one."""
    orders, answers = cast("tuple[IO[bytes], IO[bytes]]", (process.stdin, process.stdout))
    with suppress(OSError):  # it has died already, and its log says why
        orders.write(f"{order}\n".encode())
    with answers:
        if not (answer := answers.readline()):
            process.wait()
    return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    """It holds nothing that needs saving."""
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _explain(weights: Weights, status: int, log: str) -> str:
    if status == _KILLED or _NO_MEMORY.search(log):
        return (
            f"There is too little free memory to load {weights.name}. "
            "Close other programs, lower provider.context_window, or name a smaller model."
        )
    if status == _ILLEGAL_INSTRUCTION:
        return "This processor is too old for llama.cpp. Run `limpet setup` to choose another provider."
    if "libgomp.so" in log:
        return "llama.cpp needs the OpenMP library. Install libgomp1 (Debian, Ubuntu) or libgomp (Fedora)."
    lines = log.strip().splitlines()
    errors = [_LOG_PREFIX.sub("", line) for line in lines if _LOG_PREFIX.match(line)]
    cause = (errors or lines[-1:] or [f"it ended with status {status}"])[0]
    return (
        f"llama.cpp cannot load {weights.files[0]} ({cause.strip()[:200]}). "
        "If the file is damaged, delete it and download it again; otherwise name another model."
    )
