"""Feishu and Lark. A chat is a person's open id ("ou_…") or a group's id ("oc_…")."""

import asyncio
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import aiohttp
import msgspec
from msgspec import Struct, field

from limpet.channels.downloads import fetch_file
from limpet.channels.platform import (
    CredentialsError,
    Limits,
    Listener,
    MarkupRefusedError,
    Outgoing,
    Platform,
    PlatformError,
    RefusedError,
    RemoteFile,
    RetryAfterError,
    Upload,
    utf8_bytes,
)
from limpet.channels.platforms import feishu_socket
from limpet.channels.platforms.feishu_formats import CardMarkdown, FeishuEvent, card
from limpet.channels.platforms.feishu_socket import Login, Report
from limpet.channels.platforms.web_api import UPLOAD_PATIENCE, AccessToken, WebApi, as_json
from limpet.net.clients import PATIENCE_SECONDS
from limpet.settings.channels import FeishuSettings

_IMAGE_BYTES = 10_000_000
_EVENT_BYTES = 10_000_000
_BAD_CREDENTIALS = (10003, 10012, 10014, 10015)
_STALE_TOKEN = (99991661, 99991663)
_TOO_FAST = (230020, 99991400)
_BAD_CARD = (230001, 230099)
_STILL_SENDING = 230049


class _Bot(Struct):
    open_id: str = ""
    app_name: str = ""


class _Stored(Struct):
    image_key: str = ""
    file_key: str = ""


class _Answer(Struct):
    """The fields of every call that is made here."""

    code: int
    msg: str = ""
    tenant_access_token: str = ""
    expire: int = 0
    bot: _Bot = field(default_factory=_Bot)
    data: _Stored = field(default_factory=_Stored)


def _size(text: str) -> int:
    """A card travels as JSON within JSON."""
    return utf8_bytes(as_json(as_json(text)))


class Feishu(Platform[FeishuSettings]):
    markup = CardMarkdown()
    # A card takes 30 KB in all, and a chat five messages a second.
    limits = Limits(
        length=26_000,
        measure=_size,
        pause=0.25,
        group_pause=0.25,
        upload_bytes=30_000_000,
        typing_seconds=3,
        buttons=True,
    )

    def __init__(self, settings: FeishuSettings) -> None:
        super().__init__(settings)
        self._api = WebApi("Feishu", settings.base_url)
        self._root = f"{settings.base_url}/open-apis"
        self._token = AccessToken(self._new_token)
        self._reacted_to: dict[str, str] = {}

    async def check(self) -> str:
        return (await self._bot()).app_name

    async def run(self, listener: Listener) -> None:
        bot = await self._bot()
        async with _child_process() as (reports, orders):
            login = Login(self.settings.base_url, self.settings.app_id, self.settings.app_secret)
            orders.write(msgspec.json.encode(login) + b"\n")
            with self._api.reaching():
                first = await asyncio.wait_for(reports.readline(), PATIENCE_SECONDS)
            report = self._api.read(first, Report) if first else Report("failed", "its library stopped")
            if report.kind == "failed":
                raise PlatformError(
                    f"Feishu gave no long connection ({report.detail}). Check that this is a custom app."
                )
            listener.connected(bot.app_name)
            async for line in reports:
                with self._api.skipping_unknown_events():
                    event = msgspec.json.decode(self._api.read(line, Report).detail, type=FeishuEvent)
                    if message := event.incoming(bot.open_id):
                        await listener.receive(message)
                orders.write(b"saved\n")

    async def send(self, chat: str, message: Outgoing) -> None:
        await self._post(chat, message.key, "interactive", card(message))

    async def download(self, file: RemoteFile) -> bytes:
        return await fetch_file(f"{self._root}/im/v1/messages/{file.reference}", await self._authorization())

    async def upload(self, chat: str, file: Upload) -> None:
        kind = "image" if file.image_type and len(file.data) <= _IMAGE_BYTES else "file"
        about = (
            {"image_type": "message"} if kind == "image" else {"file_type": "stream", "file_name": file.name}
        )
        form = aiohttp.FormData(about)
        form.add_field(kind, file.data, filename=file.name)
        stored = (await self._call("POST", f"im/v1/{kind}s", data=form, timeout=UPLOAD_PATIENCE)).data
        await self._post(chat, file.key, kind, {f"{kind}_key": stored.image_key or stored.file_key})

    async def show_typing(self, chat: str, answering: str) -> None:
        """One reaction, since each update of a streamed card would count against the monthly quota."""
        is_message = answering.startswith("om_")  # Or else the press of a button.
        if is_message and self._reacted_to.get(chat) != answering:
            self._reacted_to[chat] = answering
            reaction = {"reaction_type": {"emoji_type": "OnIt"}}
            await self._call("POST", f"im/v1/messages/{answering}/reactions", json=reaction)

    async def aclose(self) -> None:
        await self._api.aclose()

    async def _bot(self) -> _Bot:
        return (await self._call("GET", "bot/v3/info")).bot

    async def _post(self, chat: str, key: str, kind: str, content: object) -> None:
        await self._call(
            "POST",
            "im/v1/messages",
            params={"receive_id_type": "open_id" if chat.startswith("ou_") else "chat_id"},
            data=aiohttp.JsonPayload(
                {"receive_id": chat, "msg_type": kind, "content": as_json(content), "uuid": key},
                dumps=as_json,
            ),
        )

    async def _new_token(self) -> tuple[str, int]:
        credentials = {"app_id": self.settings.app_id, "app_secret": self.settings.app_secret}
        answer = await self._request("POST", "auth/v3/tenant_access_token/internal", json=credentials)
        return answer.tenant_access_token, answer.expire

    async def _authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {await self._token.get()}"}

    async def _call(self, method: str, path: str, **options: Any) -> _Answer:
        return await self._request(method, path, headers=await self._authorization(), **options)

    async def _request(self, method: str, path: str, **options: Any) -> _Answer:
        response = await self._api.request(method, f"{self._root}/{path}", **options)
        answer = self._api.read(response.body, _Answer)
        if not answer.code:
            return answer
        if answer.code in _BAD_CREDENTIALS:
            raise CredentialsError(
                "Feishu refused the app ID or secret. Copy them again from the app's page."
            )
        if answer.code in _STALE_TOKEN:
            self._token.forget()
            raise PlatformError("Feishu withdrew its access token early.")
        if answer.code in (*_TOO_FAST, _STILL_SENDING):
            raise RetryAfterError(float(response.headers.get("x-ogw-ratelimit-reset", 1)))
        refusal = MarkupRefusedError if answer.code in _BAD_CARD else RefusedError
        raise refusal(f"Feishu refused (code {answer.code}): {' '.join(answer.msg.split())[:300]}")


@asynccontextmanager
async def _child_process() -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    child = await asyncio.create_subprocess_exec(
        # -P: a module in the current folder, which may be a stranger's, is not imported.
        *(sys.executable, "-P", "-m", feishu_socket.__name__),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        limit=_EVENT_BYTES,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        start_new_session=True,  # Ctrl-C is for the parent to deal with.
    )
    try:
        yield cast("asyncio.StreamReader", child.stdout), cast("asyncio.StreamWriter", child.stdin)
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
