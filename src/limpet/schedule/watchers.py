"""Plain code that looks at something, and has news only when that has changed."""

import asyncio
import ssl
import time
from typing import Literal, NamedTuple

from msgspec import Struct

from limpet.errors import LimpetError, UsageError
from limpet.net import addresses

SECOND_LOOK_SECONDS = 3.0
SLOW_SECONDS = 3.0
HANDSHAKE_SECONDS = 30
CERTIFICATE_WARNING_DAYS = (1, 7, 14)
LOW_BATTERY_PERCENT = 20
_KEEPING_OUT = (401, 403)

Hosts = tuple[str, ...]
WatcherKind = Literal["page", "site", "certificate", "battery"]
USUAL_TIMING: dict[WatcherKind, str] = {
    "page": "every hour",
    "site": "every 5 minutes",
    "certificate": "every 12 hours",
    "battery": "every 5 minutes",
}


class Sighting(NamedTuple):
    seen: str
    """Handed back at the next look."""
    news: str | None = None


class Watcher(Struct, frozen=True, tag_field="type"):
    async def look(self, before: str | None, allow_hosts: Hosts) -> Sighting:
        """`before` is None at the first look. Raises `LimpetError` if it cannot tell."""
        raise NotImplementedError


def _condition(now: str, before: str | None, words: str) -> Sighting:
    """For things that are "fine" until they are not."""
    return Sighting(now, words if now != (before or "fine") else None)


class PageWatcher(Watcher, frozen=True, tag="page"):
    url: str

    async def look(self, before: str | None, allow_hosts: Hosts) -> Sighting:
        from limpet.schedule.pages import changes, page_text

        text = await page_text(self.url, allow_hosts)
        return Sighting(text, None if before in (None, text) else changes(self.url, before or "", text))

    def __str__(self) -> str:
        return f"Watch {self.url} for changes"


class Site(Watcher, frozen=True, tag="site"):
    url: str

    async def look(self, before: str | None, allow_hosts: Hosts) -> Sighting:
        state, words = await self.probe(allow_hosts)
        if state == (before or "fine"):
            return Sighting(state)
        await asyncio.sleep(SECOND_LOOK_SECONDS)  # One lost packet is no news.
        confirmed = (await self.probe(allow_hosts))[0] == state
        return Sighting(state, words) if confirmed else Sighting(before or "fine")

    async def probe(self, allow_hosts: Hosts) -> tuple[str, str]:
        """Its state now, as one word and as a sentence."""
        from limpet.tools.web.fetch import StatusError, download

        started = time.monotonic()
        try:
            await download(self.url, allow_hosts)
        except LimpetError as error:
            if isinstance(error, StatusError) and error.status in _KEEPING_OUT:
                return "fine", f"{self.url} is up, but does not let Limpet in: {error}"
            return "down", f"{self.url} is down, as seen from this computer: {error}"
        took = time.monotonic() - started
        if took > SLOW_SECONDS:
            return "slow", f"{self.url} is slow: it took {took:.1f} s."
        return "fine", f"{self.url} is fine: it answered in {took * 1000:.0f} ms."

    def __str__(self) -> str:
        return f"Watch that {self.url} is up and quick"


class Certificate(Watcher, frozen=True, tag="certificate"):
    url: str

    async def look(self, before: str | None, allow_hosts: Hosts) -> Sighting:
        state, words = await self.probe(allow_hosts)
        return _condition(state, before, words)

    async def probe(self, allow_hosts: Hosts) -> tuple[str, str]:
        """Its state now, as one word and as a sentence."""
        subject = f"The certificate of {self.url}"
        try:
            days = (await self._expiry(allow_hosts) - time.time()) / 86400
        except ssl.SSLCertVerificationError as error:
            return "invalid", f"{subject} is not valid: {error.verify_message}."
        except OSError:
            raise LimpetError(f"{self.url} could not be reached over TLS.") from None
        if mark := next((each for each in CERTIFICATE_WARNING_DAYS if days < each), None):
            left = f"{days:.0f} days" if days >= 2 else f"{days * 24:.0f} hours"
            return str(mark), f"{subject} expires in {left}."
        return "fine", f"{subject} is good for {days:.0f} days."

    async def _expiry(self, allow_hosts: Hosts) -> float:
        from limpet.tools.web.http import web_url

        url = web_url(self.url)
        host = url.raw_host or ""
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            _, writer = await addresses.dial(host, url.explicit_port or 443, allow_hosts)
            try:
                await writer.start_tls(ssl.create_default_context(), server_hostname=host)
                return ssl.cert_time_to_seconds(writer.get_extra_info("peercert")["notAfter"])
            finally:
                writer.transport.abort()

    def __str__(self) -> str:
        return f"Watch the certificate of {self.url}"


class Battery(Watcher, frozen=True, tag="battery"):
    async def look(self, before: str | None, allow_hosts: Hosts) -> Sighting:
        import psutil

        if not (battery := psutil.sensors_battery()):
            raise LimpetError("This computer has no battery.")
        if battery.power_plugged or battery.percent > LOW_BATTERY_PERCENT:
            return Sighting("fine")
        return _condition("low", before, f"The battery is at {battery.percent:.0f}%. Plug in soon.")

    def __str__(self) -> str:
        return "Watch the battery"


class Service(Watcher, frozen=True, tag="service"):
    """A kind that a tool domain brings. The domain does the looking."""

    kind: str
    subject: str
    title: str

    def __str__(self) -> str:
        return self.title


AnyWatcher = PageWatcher | Site | Certificate | Battery | Service


def watcher(kind: WatcherKind, address: str, allow_hosts: Hosts) -> AnyWatcher:
    if kind == "battery":
        return Battery()
    from limpet.tools.web.http import web_url

    url = web_url(address)
    if addresses.is_plainly_private(str(url), allow_hosts):
        raise UsageError(f"{url.host} is a private address. To watch it, list it in web.allow_hosts.")
    kinds: dict[str, type[PageWatcher | Site | Certificate]] = {
        "page": PageWatcher,
        "site": Site,
        "certificate": Certificate,
    }
    return kinds[kind](str(url))
