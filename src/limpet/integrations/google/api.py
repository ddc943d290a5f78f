"""Requests to Google's REST services, with their tokens, pages, limits and errors."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import msgspec

from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.integrations.accounts import CHANGED_MEANWHILE, web_client
from limpet.integrations.google import oauth
from limpet.integrations.google.account import CLIENT_SECRET, REFRESH_TOKEN
from limpet.integrations.results import line
from limpet.net.clients import UNKNOWN_OUTCOME, Answer, BlockingClient, retry_after

API_URL = "https://{host}.googleapis.com"
BACKOFF_SECONDS = (1.0, 2.0, 4.0)
LONGEST_WAIT_SECONDS = 10
MAX_BYTES = 100_000_000
"""A message of 50 MB, the most that Gmail receives, comes in base64."""
_RATE_LIMITS = ("rateLimitExceeded", "userRateLimitExceeded")

Json = dict[str, Any]


class GoneError(LimpetError):
    pass


class Api:
    def __init__(self, login: oauth.Login) -> None:
        self._login = login
        self._http = BlockingClient(web_client("Google", _url("/")))

    @classmethod
    def of(cls, parts: Parts) -> Self:
        secret, token = (
            parts.home.keys.get(name, oauth.TOKEN_URL) for name in (CLIENT_SECRET, REFRESH_TOKEN)
        )
        if not (secret and token):
            raise LimpetError("Google's sign-in is not stored here. Run `limpet connect google`.")
        return cls(oauth.Login(oauth.Client(parts.settings.google.client_id, secret), token))

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Json:
        """A list is a parameter that is given several times."""
        written = {
            name: str(each).lower() if isinstance(each, bool) else each for name, each in query.items()
        }
        return self.call("GET", path, params=written)

    def listed(self, path: str, key: str, **query: Any) -> Iterator[Json]:
        """A page may be short, or empty, and still not be the last."""
        while True:
            page = self.get(path, **query)
            yield from page.get(key, ())
            if "nextPageToken" not in page:
                return
            query["pageToken"] = page["nextPageToken"]

    def call(self, method: str, path: str, headers: Mapping[str, str] = {}, **request: Any) -> Json:
        """A change is repeated only when Google has said that it did not make it."""
        pauses, renew, renewed = iter(BACKOFF_SECONDS), False, False
        while True:
            bearer = {"Authorization": f"Bearer {self._login.access_token(renew=renew)}"}
            answer = self._http.request(
                method, _url(path), headers={**headers, **bearer}, limit=MAX_BYTES, **request
            )
            if answer.ok:
                return _decoded(answer)
            if renew := answer.status == 401 and not renewed:
                renewed = True
                continue
            is_passing = _is_rate_limit(answer) or (answer.status >= 500 and method == "GET")
            pause = max(next(pauses, math.inf), retry_after(answer.headers) or 0)
            if not is_passing or pause > LONGEST_WAIT_SECONDS:
                raise _failure(method, answer)
            time.sleep(pause)


def _url(path: str) -> str:
    return API_URL.format(host="gmail" if "/gmail/" in path else "www") + path


def _decoded(answer: Answer) -> Json:
    try:
        return msgspec.json.decode(answer.body or b"{}", type=Json)
    except msgspec.DecodeError:
        raise LimpetError("Something other than Google answered. Check the network and its proxy.") from None


def _details(answer: Answer) -> Json:
    with suppress(ValueError, KeyError, TypeError):
        return dict(msgspec.json.decode(answer.body)["error"])
    return {}


def _is_rate_limit(answer: Answer) -> bool:
    reasons = (each.get("reason") for each in _details(answer).get("errors", ()))
    return answer.status == 429 or any(reason in _RATE_LIMITS for reason in reasons)


def _failure(method: str, answer: Answer) -> LimpetError:
    said = line(_details(answer).get("message", f"HTTP {answer.status}"), 400)
    if _is_rate_limit(answer):
        return LimpetError(f"Google's rate limit was reached ({said}). Try again later.")
    if answer.status >= 500:
        cure = "Try again later." if method == "GET" else UNKNOWN_OUTCOME
        return LimpetError(f"Google is having trouble ({said}). {cure}")
    if answer.status in (404, 410):
        return GoneError("Google has nothing with that id. Look it up again.")
    if answer.status == 412:
        return LimpetError(CHANGED_MEANWHILE)
    cure = " Run `limpet connect google` again." if answer.status == 401 else ""
    return LimpetError(f"Google refused: {said}{cure}")
