"""Wakes a sleeping part of the service when any process has written work for it, so that it need not poll."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from limpet.database import Database
from limpet.paths import write_private

LOOPBACK = "127.0.0.1"
LONGEST_NAP_SECONDS = 5
"""Timers stand still while the machine sleeps, so whoever waits for a time looks at the clock this often."""


class Doorbell:
    """A ring is one datagram. It says only "look again"; the work itself is in the database."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._port_file = database.path.parent / "run" / f"{name}.port"
        self._rung = asyncio.Event()

    def ring(self) -> None:
        """May be called inside the transaction that writes the work, and with nobody listening."""
        with suppress(OSError, ValueError):
            port = int(self._port_file.read_bytes())
            with socket.socket(type=socket.SOCK_DGRAM) as bell:
                bell.sendto(b"\0", (LOOPBACK, port))

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: _Listener(self._rung), local_addr=(LOOPBACK, 0)
        )
        try:
            write_private(self._port_file, str(transport.get_extra_info("sockname")[1]))
            self._let_writers_finish()
            yield
        finally:
            self._port_file.unlink(missing_ok=True)
            transport.close()

    async def wait(self, seconds: float | None) -> bool:
        """Until a ring, or at most this long; it may return early. Says whether it rang."""
        try:
            async with asyncio.timeout(None if seconds is None else min(seconds, LONGEST_NAP_SECONDS)):
                await self._rung.wait()
        except TimeoutError:
            return False
        await asyncio.sleep(0)  # Others get their turn, however often it rings.
        self._rung.clear()
        self._let_writers_finish()
        return True

    def _let_writers_finish(self) -> None:
        with self._database.transaction():
            pass


class _Listener(asyncio.DatagramProtocol):
    def __init__(self, rung: asyncio.Event) -> None:
        self._rung = rung

    def datagram_received(self, data: bytes, address: object) -> None:
        self._rung.set()
