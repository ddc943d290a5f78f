"""Blocking work, kept off the event loop."""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from importlib import import_module
from typing import TypeVar

T = TypeVar("T")


def preload(module: str) -> None:
    """Import a module while something else is being waited for."""
    if module not in sys.modules:
        threading.Thread(target=import_module, args=(module,)).start()


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but once cancelled it holds up neither a shared pool nor the exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                future.set_exception(error)
            except SystemExit as error:
                future.set_exception(RuntimeError(f"it tried to exit with status {error.code}"))

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(future)


async def to_the_end(work: Awaitable[T]) -> T:
    """A cancel waits for the work, for when half of it would be worse than a short delay."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
