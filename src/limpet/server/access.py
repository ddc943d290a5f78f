"""Closed by default: every route but two needs the key or a signed-in browser, on loopback too."""

import hashlib
import hmac
import ipaddress
import secrets
import time
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from limpet.paths import Paths
from limpet.server.limits import REQUESTS, WRONG_KEYS, Rate
from limpet.server.responses import failure
from limpet.settings.schema import ServerSettings
from limpet.vault.passphrase import Passphrase

OPEN_PATHS = ("/healthz", "/signin")
COOKIE_SECONDS = 30 * 24 * 3600
SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Access:
    def __init__(self, paths: Paths, settings: ServerSettings, key: str) -> None:
        self.passphrase = Passphrase(paths)
        self._key = key
        self._public = urlsplit(settings.public_url or "")
        self._host = settings.host
        # Browsers share cookies among a host's ports, so each home's has its own name.
        self._cookie = f"limpet_{hashlib.sha256(bytes(paths.data)).hexdigest()[:8]}"
        self._requests = Rate(*REQUESTS)
        self.wrong_keys = Rate(*WRONG_KEYS)

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_own_host(request.host):
            return failure(403, "Unknown Host header. To reach Limpet by that name, set server.public_url.")
        if not self._is_own_origin(request):
            return failure(403, "Pages from other origins may not use Limpet.")
        if request.path in OPEN_PATHS:
            return await handler(request)
        if not (self.is_key(_offered_key(request)) or self._is_signed_in(request)):
            if request.path == "/":
                raise web.HTTPSeeOther("/signin")
            if not self.wrong_keys.allows():
                return _slow_down()
            return failure(401, "Send server.api_key from the settings file, as X-API-Key or a Bearer token.")
        return await handler(request) if self._requests.allows() else _slow_down()

    def is_key(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(errors="replace"), self._key.encode())

    def sign_in(self, request: web.Request, response: web.StreamResponse) -> None:
        claim = f"{int(time.time()) + COOKIE_SECONDS}.{secrets.token_hex(8)}"
        response.set_cookie(
            self._cookie,
            f"{claim}.{self._signature(claim)}",
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="Strict",
            secure=request.secure or (self._public.scheme == "https" and request.host == self._public.netloc),
        )

    def sign_out(self, response: web.StreamResponse) -> None:
        response.del_cookie(self._cookie)

    def _is_signed_in(self, request: web.Request) -> bool:
        claim, _, signature = request.cookies.get(self._cookie, "").rpartition(".")
        genuine = hmac.compare_digest(signature.encode(errors="replace"), self._signature(claim).encode())
        return genuine and int(claim.partition(".")[0]) > time.time()

    def _signature(self, claim: str) -> str:
        """A new key or passphrase ends every sign-in."""
        secret = self._key.encode() + self.passphrase.version
        return hmac.new(secret, claim.encode(errors="replace"), "sha256").hexdigest()

    def _is_own_host(self, header: str) -> bool:
        """A name that we were not given may be another site's, pointed at this machine to get in."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            if name in ("localhost", self._host.lower(), self._public.hostname):
                return True
            return ipaddress.ip_address(name).is_loopback or not is_loopback_only(self._host)
        except ValueError:
            return False

    def _is_own_origin(self, request: web.Request) -> bool:
        own = (None, f"{request.scheme}://{request.host}", f"{self._public.scheme}://{self._public.netloc}")
        return request.headers.get("Origin") in own


def is_loopback_only(host: str) -> bool:
    """Whether listening there keeps other machines out."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in SAFETY_HEADERS.items():
        response.headers.setdefault(name, value)


def _offered_key(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return request.headers.get("X-API-Key") or (token.strip() if scheme.lower() == "bearer" else "")


def _slow_down() -> web.Response:
    return failure(429, "Too many requests. Wait a second.", {"Retry-After": "1"})
