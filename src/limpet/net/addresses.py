"""Which network addresses Limpet may reach on a model's word: public ones, and those the owner named."""

import asyncio
import re
import socket
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote, urlsplit

from limpet.errors import LimpetError
from limpet.system.threads import in_thread

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# What `ipaddress` takes for global in some Python versions, and one address that is global on paper only.
_ALSO_PRIVATE = tuple(
    ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")
)
_PRIVATE_ENDINGS = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".home.arpa")
_USUAL_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_SECONDS_PER_ADDRESS = 8


class PrivateAddressError(LimpetError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address. Only the owner can allow it, in `web.allow_hosts`.")


def is_public(ip: str) -> bool:
    """Whether it is one machine on the internet. An IPv4 address inside an IPv6 one is judged as itself."""
    address = _literal(_normal(ip))
    if isinstance(address, IPv6Address):
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped
        if inner := inner or address.sixtofour:
            address = inner
        elif address not in _GLOBAL_UNICAST:
            return False
    if address is None or address.is_multicast:
        return False
    return address.is_global and not any(address in block for block in _ALSO_PRIVATE)


def is_allowed(host: str, port: int, allow_hosts: Iterable[str]) -> bool:
    """Whether an entry (`host`, `host:port` or a pasted URL) names it. Names match whole, never by ending."""
    wanted = _identity(host)
    for entry in allow_hosts:
        with suppress(ValueError):
            parts = urlsplit(with_scheme(entry))
            if parts.hostname and _identity(parts.hostname) == wanted and parts.port in (None, port):
                return True
    return False


def is_plainly_private(url: str, allow_hosts: Iterable[str] = ()) -> bool:
    """Whether a URL is banned on its face, with no look-up. `resolve` has the last word on the others."""
    try:
        # Browsers read a backslash as a slash.
        parts = urlsplit(with_scheme(url.replace("\\", "/")))
        host, port = parts.hostname, parts.port or _USUAL_PORTS.get(parts.scheme, 0)
    except ValueError:
        return False
    return host is not None and _is_private_host(host) and not is_allowed(host, port, allow_hosts)


def with_scheme(text: str) -> str:
    """People and models often leave the scheme out."""
    text = text.strip()
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text):
        return text
    with suppress(ValueError):
        text = f"[{IPv6Address(text)}]"
    return f"https://{text}"


async def resolve(host: str, port: int, allow_hosts: Iterable[str] = ()) -> list[str]:
    """Look a host up once and return the addresses to dial. Dial these, never the name again.

    Raises `PrivateAddressError` if any of them is private and not allowed, `OSError` if there are none.
    """
    allowed = is_allowed(host, port, allow_hosts)
    if not allowed and _is_private_host(host):
        raise PrivateAddressError(host)
    if literal := _literal(_normal(host)):
        return [str(literal)]
    try:
        found = await in_thread(lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except ValueError:
        raise socket.gaierror(socket.EAI_NONAME, "Not a host name") from None
    ips = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not allowed and not all(map(is_public, ips)):
        raise PrivateAddressError(host)
    return ips


async def dial(
    host: str, port: int, allow_hosts: Iterable[str] = ()
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Connect to the first address that `resolve` passed and that answers."""
    *others, last = await resolve(host, port, allow_hosts)
    for ip in others:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(ip, port), _SECONDS_PER_ADDRESS)
    return await asyncio.wait_for(asyncio.open_connection(last, port), _SECONDS_PER_ADDRESS)


def _is_private_host(host: str) -> bool:
    name = _normal(host)
    if _literal(name):
        return not is_public(name)
    # A name with no dot is looked up on the local network.
    return "." not in name or name.endswith(_PRIVATE_ENDINGS)


def _normal(host: str) -> str:
    """Undo the spellings that URL parsers accept: escapes, wide letters and dots, brackets, a final dot."""
    name = host.partition("%")[0] if ":" in host else unquote(host)
    return unicodedata.normalize("NFKC", name).replace("。", ".").lower().strip("[]").rstrip(".")


def _literal(name: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(name)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(name))  # 127.1, 0x7f.0.0.1, 0177.0.0.1, 2130706433
    return None


def _identity(host: str) -> str:
    name = _normal(host)
    return str(_literal(name) or name)
