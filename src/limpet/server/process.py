"""The service as a process: its lock, port and key, its signals, and letting go of memory when idle."""

import asyncio
import logging
import os
import signal
import socket
import ssl
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from msgspec.structs import replace

from limpet.database import Database, StorageError
from limpet.errors import LimpetError
from limpet.paths import Paths, private_folder
from limpet.server.access import is_loopback_only
from limpet.server.app import Server
from limpet.settings import load_settings
from limpet.settings.schema import ServerSettings
from limpet.system.presence import HANDOVER, Presence, announce, environment_marks
from limpet.tools.shell.interrupted import settle_all

LOCK_SECONDS = 1
GROWTH_BYTES = 6_000_000

log = logging.getLogger(__name__)


def run_service(
    paths: Paths, host: str | None, port: int | None, on_ready: Callable[[Presence], None]
) -> None:
    lock = FileLock(private_folder(paths.run) / paths.service_lock.name, mode=0o600)
    try:
        lock.acquire(timeout=LOCK_SECONDS)
    except Timeout:
        raise LimpetError("The service is running already. `limpet stop` ends it.") from None
    try:
        # A newer version's home is refused here, before a key is written there.
        with closing(Database(paths.database)) as database, suppress(OSError, StorageError):
            settle_all(database, paths)  # A full disk must not keep the service from starting.
        settings = load_settings(paths).server
        settings = replace(settings, host=host or settings.host, port=settings.port if port is None else port)
        handed_over = os.environ.pop(HANDOVER, "").split()
        listener = socket.socket(fileno=int(handed_over[0])) if handed_over else _listen(settings)
        listener.set_inheritable(False)
        presence = _presence(paths, settings, listener, float(handed_over[1]) if handed_over else time.time())

        def ready() -> None:
            announce(paths, presence)
            if not handed_over:
                log.info("Serving on %s", presence.url)
                on_ready(presence)

        if asyncio.run(_serve(settings, presence.key, listener, ready)):
            _start_afresh(listener, presence)
    finally:
        paths.presence.unlink(missing_ok=True)
        lock.release()


async def _serve(
    settings: ServerSettings, key: str, listener: socket.socket, ready: Callable[[], None]
) -> bool:
    """Returns True when it ended for being idle, and False when it was told to stop."""
    server = Server(settings, key)
    stopping = asyncio.Event()
    if os.name == "posix":
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    # A copy, so that the port stays open, and callers wait in its queue, while the process is replaced.
    async with server.listening(listener.dup(), _tls(settings)):
        ready()
        lean = _resident_bytes()
        while not stopping.is_set():
            wait = settings.idle_seconds - server.quiet_seconds
            if wait <= 0:
                server.let_go()
                # Python unloads no library and returns little memory, so only a fresh process is lean.
                # What came without a turn, for a chat app or a watcher, a fresh one would load again.
                has_grown = server.service.assistant.has_worked and _resident_bytes() > lean + GROWTH_BYTES
                if os.name == "posix" and server.is_replaceable and has_grown:
                    break
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), wait if wait > 0 else settings.idle_seconds)
    return not stopping.is_set()


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _start_afresh(listener: socket.socket, presence: Presence) -> None:
    """The same process id and port, without the models and libraries that use has loaded."""
    log.info("Idle: letting go of models and libraries")
    listener.set_inheritable(True)
    os.environ[HANDOVER] = f"{listener.fileno()} {presence.started}"
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, "-P", "-m", "limpet", *sys.argv[1:]])


def _listen(settings: ServerSettings) -> socket.socket:
    if not is_loopback_only(settings.host) and not (settings.tls_certificate or settings.public_url):
        log.warning(
            "Listening on %s without TLS: anyone on the way can read the key and your chats. "
            "Set server.tls_certificate and server.tls_key.",
            settings.host,
        )
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise LimpetError(
            f"Cannot listen on {settings.host}:{settings.port}: {cause}. Choose another --host or --port."
        ) from None


def _presence(paths: Paths, settings: ServerSettings, listener: socket.socket, started: float) -> Presence:
    key = settings.api_key
    if not key:
        from limpet.settings.saving import ensure_server_key

        key = ensure_server_key(paths)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    port, tls = listener.getsockname()[1], bool(settings.tls_certificate)
    url = f"http{'s' * tls}://{f'[{host}]' if ':' in host else host}:{port}"
    return Presence(
        os.getpid(),
        (settings.public_url or url).rstrip("/"),
        host,
        port,
        tls,
        key,
        started,
        environment_marks(),
    )


def _tls(settings: ServerSettings) -> ssl.SSLContext | None:
    if not settings.tls_certificate:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    key = Path(settings.tls_key).expanduser() if settings.tls_key else None
    try:
        context.load_cert_chain(Path(settings.tls_certificate).expanduser(), key)
    except OSError as error:
        raise LimpetError(
            f"Cannot load server.tls_certificate and server.tls_key: {error}. Give PEM files."
        ) from None
    return context
