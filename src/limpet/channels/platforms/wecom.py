"""WeCom's smart robots, over a long connection. A chat is "single/ID" or "group/ID"."""

import asyncio
import base64
import hashlib
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import msgspec
from aibot import WsCmd, WsConnectionManager, decrypt_file, generate_req_id

from limpet.channels.platform import (
    CredentialsError,
    Limits,
    Listener,
    Outgoing,
    Platform,
    PlatformError,
    RefusedError,
    RemoteFile,
    RetryAfterError,
    Upload,
    utf8_bytes,
)
from limpet.channels.platforms.web_api import WebApi, as_json, texts
from limpet.channels.platforms.wecom_formats import Media, RobotMarkdown, WeComMessage
from limpet.net.clients import PATIENCE_SECONDS
from limpet.settings.channels import WeComSettings

_CHUNK_BYTES = 512 * 1024
_IMAGE_BYTES = 10_000_000
_IMAGES = ("image/png", "image/jpeg", "image/gif")
_CHAT_TYPES = {"single": 1, "group": 2}
_SILENCE = aiohttp.ClientWSTimeout(ws_receive=75, ws_close=5)
"""The library pings every 30 seconds, and WeCom answers."""
_ERROR_CODE = re.compile(r"code(?:=|: )(-?\d+)")


class _NoLog:
    def debug(self, *_: object) -> None:
        """The library logs whole messages, with the keys to their files."""

    info = warn = error = debug


class _Connection(WsConnectionManager):  # type: ignore[misc]
    """The library's signing in, heartbeat and receipts. Its own socket would not notice a clean close."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, api: WebApi) -> None:
        super().__init__(_NoLog())
        self._socket, self._api = socket, api
        self._reply_ack_timeout = PATIENCE_SECONDS

    async def send(self, frame: object) -> None:
        await self._socket.send_str(as_json(frame))

    async def sign_in(self, settings: WeComSettings) -> None:
        errors: list[Exception] = []
        self.on_error = errors.append
        self.set_credentials(settings.bot_id, settings.secret)
        await self._send_auth()
        receipt = await asyncio.wait_for(anext(texts(self._socket), None), PATIENCE_SECONDS)
        if receipt is None:
            raise PlatformError("WeCom closed the connection.")
        self._handle_frame(self._api.read(receipt, dict))
        if errors:
            raise _failure(errors[0])

    async def callbacks(self) -> AsyncIterator[dict[str, Any]]:
        async for text in texts(self._socket):
            frame = self._api.read(text, dict)
            self._handle_frame(frame)
            if "cmd" in frame:
                yield frame


class WeCom(Platform[WeComSettings]):
    markup = RobotMarkdown()
    # A chat takes 30 messages a minute.
    limits = Limits(
        length=20_480, measure=utf8_bytes, pause=2, group_pause=2, upload_bytes=20_000_000, typing_seconds=3
    )

    def __init__(self, settings: WeComSettings) -> None:
        super().__init__(settings)
        self._api = WebApi("WeCom", settings.base_url)
        self._connection: _Connection | None = None
        self._unanswered: dict[str, str] = {}
        """The request id of each chat's last message."""
        self._placeholders: dict[str, str] = {}
        """The request id under which a chat is shown that an answer is coming."""

    async def check(self) -> str:
        async with self._connected():
            return self.settings.bot_id  # A robot is not told its name.

    async def run(self, listener: Listener) -> None:
        async with self._connected() as connection:
            listener.connected(self.settings.bot_id)
            async for frame in connection.callbacks():
                if frame["cmd"] == WsCmd.CALLBACK:
                    with self._api.skipping_unknown_events():
                        message = msgspec.convert(frame["body"], WeComMessage).incoming()
                        self._unanswered[message.chat] = frame["headers"]["req_id"]
                        listener.receive(message)  # Not awaited: WeCom takes no acknowledgement.
                elif frame.get("body", {}).get("event", {}).get("eventtype") == "disconnected_event":
                    raise PlatformError("Another program took over this WeCom robot. Stop that program.")

    async def send(self, chat: str, message: Outgoing) -> None:
        self._unanswered.pop(chat, None)
        if not await self._fill_placeholder(chat, message.text):
            await self._push(chat, "markdown", content=message.text)

    async def download(self, file: RemoteFile) -> bytes:
        media = self._api.read(file.reference, Media)
        encrypted = await self._api.fetch_signed(media.url)
        try:
            return bytes(decrypt_file(encrypted, media.aeskey))
        except (RuntimeError, ValueError):
            raise RefusedError("It arrived damaged. Send it again.") from None

    async def upload(self, chat: str, file: Upload) -> None:
        kind = "image" if file.image_type in _IMAGES and len(file.data) <= _IMAGE_BYTES else "file"
        starts = range(0, len(file.data), _CHUNK_BYTES)
        slot = await self._call(
            "aibot_upload_media_init",
            type=kind,
            filename=file.name,
            total_size=len(file.data),
            total_chunks=len(starts),
            md5=hashlib.md5(file.data, usedforsecurity=False).hexdigest(),
        )
        for index, start in enumerate(starts):
            chunk = base64.b64encode(file.data[start : start + _CHUNK_BYTES]).decode()
            await self._call(
                "aibot_upload_media_chunk", upload_id=slot["upload_id"], chunk_index=index, base64_data=chunk
            )
        stored = await self._call("aibot_upload_media_finish", upload_id=slot["upload_id"])
        await self._push(chat, kind, media_id=stored["media_id"])

    async def show_typing(self, chat: str, answering: str) -> None:
        """A streamed reply is begun, which the next message finishes."""
        if chat not in self._placeholders and (request := self._unanswered.pop(chat, None)):
            self._placeholders[chat] = request
            await self._stream(request, "…", finish=False)

    async def aclose(self) -> None:
        await self._api.aclose()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[_Connection]:
        async with self._api.socket(self.settings.base_url, timeout=_SILENCE) as socket:
            self._connection = connection = _Connection(socket, self._api)
            try:
                await connection.sign_in(self.settings)
                yield connection
            finally:
                self._connection = None
                connection.disconnect()

    async def _fill_placeholder(self, chat: str, text: str) -> bool:
        filled = False
        if request := self._placeholders.get(chat):
            with suppress(RefusedError):  # A stream expires after six minutes.
                await self._stream(request, text, finish=True)
                filled = True
            self._placeholders.pop(chat, None)
        return filled

    async def _stream(self, request: str, text: str, *, finish: bool) -> None:
        stream = {"id": request, "content": text, "finish": finish}
        await self._call(WsCmd.RESPONSE, request, msgtype="stream", stream=stream)

    async def _push(self, chat: str, kind: str, **content: str) -> None:
        chat_type, _, target = chat.partition("/")
        address = {"chatid": target, "chat_type": _CHAT_TYPES[chat_type]}
        await self._call(WsCmd.SEND_MSG, "", **address, msgtype=kind, **{kind: content})

    async def _call(self, command: str, request: str = "", /, **body: object) -> Any:
        if self._connection is None:
            raise PlatformError("WeCom is not connected.")
        try:
            with self._api.reaching():
                receipt = await self._connection.send_reply(
                    request or generate_req_id(command), body, command
                )
        except RuntimeError as error:
            raise _failure(error) from None
        return receipt.get("body")


def _failure(error: Exception) -> PlatformError:
    """The library gives WeCom's code only within a sentence."""
    found = _ERROR_CODE.search(str(error))
    match found and int(found[1]):
        case None:
            return PlatformError("The connection to WeCom was lost.")
        case -1 | 6000 | 846609 as code:  # Busy, a clash of updates, no longer signed in.
            return PlatformError(f"WeCom is in trouble (code {code}).")
        case 45009 | 846607:
            return RetryAfterError(60)
        case 853000:
            return CredentialsError(
                "WeCom refused the bot ID or secret. Copy them again from the robot's page."
            )
        case code:
            return RefusedError(f"WeCom refused (code {code}). In a new chat, write to the robot first.")
