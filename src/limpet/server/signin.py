"""The sign-in page: a one-use link or the key, then the passphrase if there is one."""

import asyncio
import base64
import hashlib
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl

from aiohttp import web

from limpet.paths import Paths
from limpet.server import links
from limpet.server.access import Access
from limpet.server.limits import MAX_SIGN_IN_BYTES
from limpet.vault.passphrase import PassphraseError

_HERE = Path(__file__).parent
_EXPIRED = "That link has been used or has expired."


class SignIn:
    def __init__(self, paths: Paths, access: Access) -> None:
        self._paths = paths
        self._access = access

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/signin", self._arrive, allow_head=False),
            web.post("/signin", self._submit),
            web.post("/signout", self._leave),
        ]

    async def _arrive(self, request: web.Request) -> web.Response:
        token = request.query.get("token", "")
        if not links.is_valid(self._paths, token):
            return self._page(problem=_EXPIRED if token else "", status=401 if token else 200)
        return self._page(token) if self._access.passphrase.is_set else self._admit(request, token)

    async def _submit(self, request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=MAX_SIGN_IN_BYTES).read()
        form = dict(parse_qsl(body.decode(errors="replace")))
        token = form.get("token", "")
        if not (
            links.is_valid(self._paths, token) if token else self._access.is_key(form.get("key", "").strip())
        ):
            problem = _EXPIRED if token else "That is not the key."
            return self._page(problem=problem, status=401 if self._access.wrong_keys.allows() else 429)
        if self._access.passphrase.is_set:
            try:
                await asyncio.to_thread(self._access.passphrase.check, form.get("passphrase", ""))
            except PassphraseError as error:
                return self._page(token, str(error), 401)
        return self._admit(request, token)

    async def _leave(self, request: web.Request) -> web.Response:
        response = _redirect("/signin")
        self._access.sign_out(response)
        return response

    def _admit(self, request: web.Request, token: str) -> web.Response:
        if token and not links.use_up(self._paths, token):
            return self._page(problem=_EXPIRED, status=401)
        response = _redirect("/")
        self._access.sign_in(request, response)
        return response

    def _page(self, token: str = "", problem: str = "", status: int = 200) -> web.Response:
        # Inline, since no stylesheet is served before sign-in; the policy allows it by its hash.
        style = (_HERE / "signin.css").read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        page = Template((_HERE / "signin.html").read_text(encoding="utf-8")).substitute(
            style=style,
            token=escape(token),
            problem=escape(problem),
            key_hidden="hidden" if token else "",
            passphrase_hidden="" if self._access.passphrase.is_set else "hidden",
        )
        policy = (
            f"default-src 'none'; style-src 'sha256-{digest}'; form-action 'self'; frame-ancestors 'none'"
        )
        return web.Response(
            text=page, status=status, content_type="text/html", headers={"Content-Security-Policy": policy}
        )


def _redirect(path: str) -> web.Response:
    return web.Response(status=303, headers={"Location": path})
