"""What the paid speech services share: a WebSocket with a key, and a line in the ledger."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import aiohttp

from limpet.core.ledger import Charge
from limpet.core.model import Price, Usage
from limpet.errors import LimpetError
from limpet.home import Home
from limpet.net import clients

PATIENCE_SECONDS = 3
"""Any longer, and the local engine would have been the better answer."""
CLOSE_SECONDS = 0.5


class DroppedError(LimpetError):
    """Worth one more try."""


@dataclass
class Bill:
    dollars: float = 0


@dataclass
class Vendor:
    home: Home
    name: str
    address: str
    scheme: str
    """The word before the key in its Authorization header."""

    @cached_property
    def _http(self) -> aiohttp.ClientSession:
        return clients.session(self.address)

    async def connect(
        self, path: str, query: Mapping[str, str | list[str]]
    ) -> aiohttp.ClientWebSocketResponse:
        variable = f"{self.name.upper()}_API_KEY"
        if not (key := self.home.keys.get(variable, self.address)):
            raise LimpetError(f"{self.name} needs a key. Run `limpet keys set {variable}`.")
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await self._http.ws_connect(
                    self.address.rstrip("/") + path,
                    params=query,
                    headers={"Authorization": f"{self.scheme} {key}"},
                    timeout=aiohttp.ClientWSTimeout(ws_close=CLOSE_SECONDS),
                )
        except aiohttp.WSServerHandshakeError as error:
            if error.status in (401, 403):
                raise LimpetError(f"{self.name} refused the key. Run `limpet keys set {variable}`.") from None
            raise self.refused(f"status {error.status}") from None
        except (aiohttp.ClientError, OSError):
            raise LimpetError(
                f"Cannot reach {self.name}. Check the network and voice.{self.name.lower()}_url."
            ) from None

    def refused(self, why: str) -> LimpetError:
        why = self.home.scrub(why)[:200].rstrip(".")
        return LimpetError(
            f"{self.name} refused the request ({why}). Check your account and [voice] settings."
        )

    def dropped(self) -> DroppedError:
        return DroppedError(f"The connection to {self.name} dropped. Check the network.")

    @contextmanager
    def billing(self, model: str, at_most: float) -> Iterator[Bill]:
        """Holds that many dollars under the caps, then books what the bill comes to."""
        ledger, bill = self.home.parts().ledger, Bill()
        # The ledger estimates in tokens, so the whole job is held as one token at its price.
        entry = ledger.open(f"{self.name.lower()}/{model}", Price(at_most * 1e6, 0, 0, 0), 1, Charge("voice"))
        try:
            yield bill
        finally:
            if bill.dollars:
                ledger.close(entry, None, Usage(cost=bill.dollars))
            else:
                ledger.void(entry)

    async def aclose(self) -> None:
        if "_http" in vars(self):
            await self._http.close()
