"""A child process that holds Feishu's long connection: the library blocks, and takes over the event loop.

It reads its settings from the first line of standard input, and writes one `Report` a line. After each event
it waits for a line that says the event is saved. It ends with its input, and so with its parent.
"""

import logging
import os
import sys
import threading
from importlib.util import find_spec, module_from_spec
from queue import SimpleQueue
from types import ModuleType
from typing import Any, Literal, NoReturn

import msgspec


class Login(msgspec.Struct):
    base_url: str
    app_id: str
    app_secret: str


class Report(msgspec.Struct):
    kind: Literal["connected", "event", "failed"]
    detail: str = ""


def _report(report: Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.buffer.flush()


class _Parent:
    """Takes the place of the library's dispatcher. The library acknowledges an event when this returns."""

    def __init__(self) -> None:
        self._saved: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self._saved.put(line)
        _leave()

    def _do_without_validation(self, event: bytes) -> None:
        _report(Report("event", event.decode()))
        self._saved.get()


def _skip_the_api() -> None:
    """Make `lark_oapi.ws` importable without the thousands of modules for the rest of Feishu."""
    if package := find_spec("lark_oapi"):  # Without it, the import that follows says so.
        sys.modules[package.name] = module_from_spec(package)
    dispatcher: Any = ModuleType("lark_oapi.event.dispatcher_handler")
    dispatcher.EventDispatcherHandler = _Parent
    sys.modules[dispatcher.__name__] = dispatcher


def _leave() -> NoReturn:
    os._exit(0)


def main() -> None:
    login = msgspec.json.decode(sys.stdin.buffer.readline(), type=Login)
    parent = _Parent()
    logging.disable()  # The library logs its ticket, to standard output.
    _skip_the_api()
    from lark_oapi.ws import Client

    class Socket(Client):  # type: ignore[misc]
        async def _connect(self) -> None:
            try:
                await super()._connect()
            except Exception as error:  # noqa: BLE001 - reported without its text, which can hold the ticket
                _report(Report("failed", str(getattr(error, "code", None) or type(error).__name__)))
                _leave()
            _report(Report("connected"))

    socket = Socket(login.app_id, login.app_secret, event_handler=parent, domain=login.base_url)
    socket.on_reconnecting = _leave
    socket.start()


if __name__ == "__main__":
    main()
