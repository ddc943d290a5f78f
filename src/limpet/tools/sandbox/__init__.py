"""The walls around a shell command: bubblewrap or Landlock on Linux, Seatbelt on macOS."""

import asyncio
import os
import stat
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from limpet.paths import Paths, private_folder
from limpet.tools.sandbox.process import Command, Launch, Limits, Outcome, execute, unconfined
from limpet.tools.sandbox.reach import Reach


class Sandbox(NamedTuple):
    name: str
    explanation: str
    launch: Callable[[Command], AbstractAsyncContextManager[Launch]]
    has_proxy: bool = True


UNCONFINED = Sandbox("none", "Every command asks first, and unattended work has no shell.", unconfined)

_CURE = (
    "Install bubblewrap. If it is installed, allow it user namespaces: on Ubuntu 24.04, with the AppArmor "
    "profile bwrap-userns-restrict."
)


def sandbox_level(paths: Paths) -> tuple[str, str]:
    """The sandbox in force ("bubblewrap", "landlock", "seatbelt" or "none"), and what that means."""
    sandbox = best_sandbox(paths)
    can_improve = sys.platform == "linux" and sandbox.name != "bubblewrap"
    return sandbox.name, f"{sandbox.explanation} {_CURE}" if can_improve else sandbox.explanation


@cache
def best_sandbox(paths: Paths) -> Sandbox:
    """The first that really runs a command here. Being installed proves nothing."""
    return next((sandbox for sandbox in candidates() if works(sandbox, paths)), UNCONFINED)


def works(sandbox: Sandbox, paths: Paths) -> bool:
    probe = run(
        sandbox, "true", Reach(Path("/")), Limits(seconds=20, memory_mb=1024, processes=64), None, paths
    )
    with suppress(OSError), ThreadPoolExecutor(1) as thread:  # The caller's thread may be running a loop.
        return not thread.submit(asyncio.run, probe).result().failed
    return False


def candidates() -> list[Sandbox]:
    if sys.platform == "linux":
        from limpet.tools.sandbox import bubblewrap, landlock

        return [
            Sandbox("bubblewrap", bubblewrap.EXPLANATION, bubblewrap.launch),
            Sandbox("landlock", landlock.EXPLANATION, landlock.launch, has_proxy=False),
        ]
    elif sys.platform == "darwin":  # noqa: RET505 - mypy follows a platform check only in this form
        from limpet.tools.sandbox import seatbelt

        return [Sandbox("seatbelt", seatbelt.EXPLANATION, seatbelt.launch)]
    else:
        return []


async def run(
    sandbox: Sandbox, command: str, reach: Reach, limits: Limits, hosts: Sequence[str] | None, paths: Paths
) -> Outcome:
    """With `hosts`, the command reaches those through a proxy. None of its processes outlives the call."""
    async with AsyncExitStack() as stack:
        gateway = None
        if hosts is not None:
            from limpet.tools.sandbox.network import Gateway

            gateway = await stack.enter_async_context(Gateway(hosts))
        scratch = await stack.enter_async_context(_scratch_folder(paths))
        launch = await stack.enter_async_context(
            sandbox.launch(Command(command, reach, limits, scratch, gateway))
        )
        outcome = await execute(launch, reach.start, limits)
        return outcome._replace(notes=(*outcome.notes, *(gateway.refusals if gateway else ())))


@asynccontextmanager
async def _scratch_folder(paths: Paths) -> AsyncIterator[Path]:
    """The command's home and temporary folder. It is on disk, so filling it takes no memory."""
    folder = Path(tempfile.mkdtemp(prefix="shell-", dir=private_folder(paths.run)))
    try:
        yield folder
    finally:
        try:
            folder.rmdir()  # noqa: ASYNC240 - instant, and the usual case
        except OSError:
            await asyncio.to_thread(_remove, folder)


def _remove(folder: Path) -> None:
    with suppress(OSError, RecursionError):
        folder.chmod(stat.S_IRWXU)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(stat.S_IRWXU)  # Go, for one, leaves read-only folders.
        rmtree(folder, ignore_errors=True)
