"""Google's flow for installed programs: consent in the browser, a redirect to loopback, and PKCE."""

import asyncio
import base64
import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from limpet.errors import LimpetError, UsageError
from limpet.integrations.accounts import web_client
from limpet.integrations.results import line
from limpet.net.clients import BlockingClient
from limpet.system.threads import in_thread

CONSENT_URL = "https://accounts.google.com/o/oauth2/v2/auth"
TOKEN_URL = "https://oauth2.googleapis.com/token"
SCOPES = tuple(
    f"https://www.googleapis.com/auth/{name}"
    for name in ("gmail.modify", "calendar.events", "calendar.calendarlist.readonly")
)
CONSENT_SECONDS = 600
EARLY_SECONDS = 60


class Client(msgspec.Struct, frozen=True):
    client_id: str
    client_secret: str

    @staticmethod
    def from_download(content: bytes) -> "Client":
        try:
            return msgspec.json.decode(content.decode("utf-8-sig"), type=dict[str, Client])["installed"]
        except (ValueError, KeyError):
            raise UsageError(
                'That is not the JSON file of an OAuth client of the type "Desktop app". '
                "Download one from Google's Cloud console, as docs/mail.md says."
            ) from None


class _Tokens(msgspec.Struct):
    access_token: str = ""
    expires_in: int = 0
    refresh_token: str = ""
    scope: str = ""
    error: str = ""


class Login(NamedTuple):
    client: Client
    refresh_token: str

    def access_token(self, *, renew: bool = False) -> str:
        token, expiry = _access_tokens.get(self, ("", 0))
        if renew or time.time() > expiry - EARLY_SECONDS:
            tokens = _exchange(self.client, grant_type="refresh_token", refresh_token=self.refresh_token)
            token = tokens.access_token
            _access_tokens[self] = token, time.time() + tokens.expires_in
        return token


_access_tokens: dict[Login, tuple[str, float]] = {}
"""With their expiry. They are never written down."""


async def log_in(client: Client, show: Callable[[str], None]) -> Login:
    """`show` gets the address at which the owner consents."""
    verifier = secrets.token_urlsafe(64)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    code, redirect = await _consent(client, challenge, show)
    tokens = await in_thread(
        lambda: _exchange(
            client, grant_type="authorization_code", code=code, redirect_uri=redirect, code_verifier=verifier
        )
    )
    if not (tokens.refresh_token and set(SCOPES) <= set(tokens.scope.split())):
        raise LimpetError("Google did not grant all that Limpet needs. Try again, and tick every box.")
    return Login(client, tokens.refresh_token)


async def _consent(client: Client, challenge: str, show: Callable[[str], None]) -> tuple[str, str]:
    from aiohttp import web

    state, codes = secrets.token_urlsafe(32), asyncio.Queue[str]()

    async def redirected(request: web.BaseRequest) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()):
            return web.Response(status=400, text="This is not the answer that Limpet is waiting for.")
        codes.put_nowait(request.query.get("code", ""))
        return web.Response(text="You can close this tab and go back to the terminal.")

    runner = web.ServerRunner(web.Server(redirected, access_log=None))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        redirect = f"http://127.0.0.1:{runner.addresses[0][1]}"
        query = {
            "client_id": client.client_id,
            "redirect_uri": redirect,
            "response_type": "code",
            "scope": " ".join(SCOPES),
            "state": state,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
            "access_type": "offline",
            "prompt": "consent",
        }
        show(f"{CONSENT_URL}?{urlencode(query)}")
        code = await asyncio.wait_for(codes.get(), CONSENT_SECONDS)
    except TimeoutError:
        raise LimpetError("No answer came from the browser. Run `limpet connect google` again.") from None
    finally:
        await runner.cleanup()
    if not code:
        raise LimpetError("Access was not granted, so nothing was saved.")
    return code, redirect


def _exchange(client: Client, **grant: str) -> _Tokens:
    with closing(BlockingClient(web_client("Google's sign-in", TOKEN_URL))) as http:
        answer = http.request("POST", TOKEN_URL, harmless=True, data=msgspec.structs.asdict(client) | grant)
    trouble = LimpetError("Google's sign-in is having trouble. Try again later.")
    if answer.status >= 500:
        raise trouble
    try:
        tokens = msgspec.json.decode(answer.body, type=_Tokens)
    except msgspec.DecodeError:
        raise trouble from None
    if not tokens.access_token:
        raise LimpetError(
            f"Google refused the sign-in ({line(tokens.error)}). Run `limpet connect google` again."
        )
    return tokens
