"""What fetching, searching and browsing share: URLs, the time limit and the wording of failures."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import responses

from yarl import URL

from limpet.core.tool import ToolError
from limpet.net import clients
from limpet.net.addresses import PrivateAddressError, with_scheme

SECONDS = 30


def web_url(text: str) -> URL:
    with suppress(ValueError):
        url = URL(with_scheme(text))
        if url.scheme in ("http", "https") and url.host:
            return url
    raise ToolError("That is not a web address. Give one that starts with https:// or http://.")


def status_text(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".strip()


@contextmanager
def explained(url: URL) -> Iterator[None]:
    """Turns whatever keeps a site from being read into a line for the model."""
    try:
        with clients.explained(url.host or ""):
            yield
    except (PrivateAddressError, clients.NetworkError, clients.TooLargeError) as error:
        raise ToolError(str(error)) from None
