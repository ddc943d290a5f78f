"""What the owner's accounts share: where a password may travel, and mail addresses."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from limpet.errors import LimpetError, UsageError
from limpet.integrations.results import line
from limpet.net.clients import Client, is_loopback

MAX_RECIPIENTS = 100
CHANGED_MEANWHILE = "Somebody changed it meanwhile, so nothing was done. Look again."
_ADDRESS = re.compile(r"[a-z0-9#$%&'*+/=^_{|}~.-]{1,64}@[a-z0-9-]+(\.[a-z0-9-]+)+")


class Server(NamedTuple):
    host: str
    port: int
    tls: bool
    """From the first byte."""

    @classmethod
    def at(cls, url: str, protocol: str, port: int, tls_port: int) -> "Server":
        try:
            parts = urlsplit(url)
            if parts.hostname and parts.scheme in (protocol, f"{protocol}s") and not parts.username:
                tls = parts.scheme != protocol
                return cls(parts.hostname, parts.port or (tls_port if tls else port), tls)
        except ValueError:
            pass
        raise UsageError(f"Give the server's address as {protocol}s://HOST, with no user name or password.")

    @property
    def is_local(self) -> bool:
        """Only here may a password go as plain text."""
        return is_loopback(f"//[{self.host}]" if ":" in self.host else f"//{self.host}")

    def unreachable(self, error: BaseException) -> LimpetError:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return LimpetError(
                f"The certificate of {self.host} cannot be verified, so nothing was sent to it. "
                "Check the name, or point SSL_CERT_FILE at your own authority."
            )
        return LimpetError(
            f"Cannot talk to {self.host}:{self.port} ({line(str(error)) or type(error).__name__}). "
            "Check the address and the network."
        )


def web_client(name: str, url: str, headers: Mapping[str, str] = {}) -> Client:
    """For a service that gets a password or a token."""
    server = Server.at(url, "http", 80, 443)
    if not (server.tls or server.is_local):
        raise UsageError(f"{server.host} would get your password or token as plain text. Use https://.")
    return Client(name, url, headers)


def addresses(written: Iterable[str]) -> tuple[str, ...]:
    """Bare addresses, each once. Names are dropped, since one can pose as another address."""
    from email.utils import getaddresses

    found: list[str] = []
    for text in filter(str.strip, written):
        for _, address in getaddresses([line(text, 10_000).replace(";", ",").strip(", ")]):
            if not (plain := plain_address(address)):
                raise UsageError(f"{line(text)!r} is not a mail address. Look it up or ask; never guess.")
            found.append(plain)
    if len(set(found)) > MAX_RECIPIENTS:
        raise UsageError(f"That is more than {MAX_RECIPIENTS} recipients. Use a mailing list.")
    return tuple(dict.fromkeys(found))


def plain_address(address: str) -> str | None:
    """In lower case and ASCII, so that a look-alike domain shows as what it is."""
    name, _, domain = address.lower().rpartition("@")
    try:
        plain = f"{name}@{domain.encode('idna').decode()}"
    except UnicodeError:
        return None
    return plain if _ADDRESS.fullmatch(plain) else None
