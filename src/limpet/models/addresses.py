"""Servers' addresses, as people write them."""

import os
import re
from urllib.parse import urlsplit

from limpet.errors import UsageError

_OLLAMA_PORT = 11434


def api_root(address: str) -> str:
    """A bare host gets the usual `/v1`, and an address pasted with its method loses the method."""
    parts = urlsplit(address)
    path = re.sub(r"/(chat/completions|responses|messages)$", "", parts.path.rstrip("/"))
    return parts._replace(path=path or "/v1").geturl()


def anthropic_root(address: str) -> str:
    """Anthropic's own clients add the `/v1`, so gateways give their address without it."""
    return api_root(address).removesuffix("/v1") + "/v1"


def ollama_root(address: str | None = None) -> str:
    """Takes all that Ollama takes in OLLAMA_HOST: `host`, `:port`, `[::1]:port`, `https://host/path`..."""
    written = (address or os.environ.get("OLLAMA_HOST", "")).strip().strip("\"'").strip()
    scheme, _, rest = written.rpartition("://")
    if rest.count(":") > 1 and "[" not in rest and "@" not in rest:
        rest = f"[{rest}]"
    try:
        parts = urlsplit(f"//{rest}")
        port = parts.port or (None if scheme else _OLLAMA_PORT)
    except ValueError:
        raise UsageError("Ollama's address is not valid. Set OLLAMA_HOST like 127.0.0.1:11434.") from None
    # The variable also tells Ollama where to listen, and Windows cannot connect to "everywhere".
    host = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(parts.hostname, parts.hostname) or ""
    if host == "ollama.com" and not scheme:
        scheme, port = "https", parts.port
    login = "".join(parts.netloc.rpartition("@")[:2])
    place = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return f"{scheme or 'http'}://{login}{place}{re.sub(r'/(v1|api|api/chat)$', '', parts.path.rstrip('/'))}"


def join(root: str, path: str) -> str:
    """Keeps the root's query, such as Azure's `api-version`."""
    base, _, query = root.partition("?")
    return base + path + (("&" if "?" in path else "?") + query if query else "")


def shown(address: str) -> str:
    """Without a password or a query, which may hold a key."""
    return re.sub(r"//[^/]*@", "//", address.partition("?")[0])


def host_of(address: str) -> str:
    return urlsplit(address).hostname or ""
