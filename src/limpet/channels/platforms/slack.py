"""Slack, over Socket Mode. A chat is a private chat's id, or a channel's and a thread's, as in "C1/17.5"."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec import convert
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from limpet.channels.downloads import fetch_file
from limpet.channels.platform import (
    CredentialsError,
    Incoming,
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
    utf16_units,
)
from limpet.channels.platforms.slack_formats import MessageEvent, Mrkdwn, Press, SlackMessage, blocks
from limpet.channels.platforms.web_api import SILENT, UPLOAD_PATIENCE, WebApi
from limpet.net.clients import PATIENCE_SECONDS, retry_after
from limpet.settings.channels import SlackSettings

SCOPES = ("app_mentions:read", "chat:write", "files:read", "files:write", "im:history", "reactions:write")
_BAD_TOKEN = ("invalid_auth", "not_authed", "not_allowed_token_type", "token_revoked", "account_inactive")
_PASSING = ("fatal_error", "internal_error", "request_timeout", "service_unavailable")
_FILE_HOST = ("https", "files.slack.com")


class _Socket(SocketModeClient):
    """Hands over envelopes in order, and ends where the library would reconnect by itself."""

    def __init__(self, web: AsyncWebClient, url: str) -> None:
        super().__init__(app_token="", logger=SILENT, web_client=web)
        self.wss_uri, self.proxy = url, web.proxy
        self.envelopes: asyncio.Queue[SocketModeRequest | None] = asyncio.Queue()
        self.socket_mode_request_listeners.append(lambda _, envelope: self.envelopes.put(envelope))

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        await self.envelopes.put(None)

    async def aclose(self) -> None:
        await self.close()  # type: ignore[no-untyped-call]


class Slack(Platform[SlackSettings]):
    markup = Mrkdwn()
    # 3,000 is the most that fits above buttons.
    limits = Limits(length=3000, measure=utf16_units, upload_bytes=10**8, typing_seconds=3, buttons=True)

    def __init__(self, settings: SlackSettings) -> None:
        super().__init__(settings)
        self._api = WebApi("Slack", settings.base_url)
        self._web = AsyncWebClient(settings.bot_token, settings.base_url, logger=SILENT, retry_handlers=[])
        self._web.proxy = self._api.proxy
        self._bot_id = ""
        self._missing_scopes: list[str] = []
        self._reacted_to: dict[str, str] = {}

    async def check(self) -> str:
        name = await self._sign_in()
        await self._socket_address()
        if self._missing_scopes:
            raise CredentialsError(_lacks(", ".join(self._missing_scopes)))
        return name

    async def run(self, listener: Listener) -> None:
        name = await self._sign_in()
        async with aclosing(_Socket(self._web, await self._socket_address())) as socket:
            with self._api.reaching():
                await asyncio.wait_for(socket.connect(), PATIENCE_SECONDS)  # type: ignore[no-untyped-call]
            await self._catch_up(listener)
            listener.connected(name)
            while envelope := await socket.envelopes.get():
                with self._api.skipping_unknown_events():
                    for message in self._messages_in(envelope):
                        await listener.receive(message)
                with self._api.reaching():
                    await socket.send_socket_mode_response({"envelope_id": envelope.envelope_id})

    async def send(self, chat: str, message: Outgoing) -> None:
        channel, _, thread = chat.partition("/")
        if message.retried and not thread and await self._has_arrived(channel, message.key):
            return
        posting = self._web.chat_postMessage(
            channel=channel,
            thread_ts=thread or None,
            text=message.text,
            blocks=blocks(message) if message.buttons else None,
            mrkdwn=message.formatted,
            unfurl_links=False,
            unfurl_media=False,
            metadata={"event_type": "limpet_message", "event_payload": {"key": message.key}},
        )
        await self._answer(posting)

    async def download(self, file: RemoteFile) -> bytes:
        if "files:read" in self._missing_scopes:  # Slack would hand out its sign-in page instead.
            raise RefusedError(_lacks("files:read"))
        # A shared file can be at any address, which must not get the token.
        if urlsplit(file.reference)[:2] not in (_FILE_HOST, urlsplit(self.settings.base_url)[:2]):
            raise RefusedError("It is not kept at Slack. Upload the file itself.")
        return await fetch_file(file.reference, {"Authorization": f"Bearer {self.settings.bot_token}"})

    async def upload(self, chat: str, file: Upload) -> None:
        channel, _, thread = chat.partition("/")
        slot = await self._answer(
            self._web.files_getUploadURLExternal(filename=file.name, length=len(file.data))
        )
        stored = await self._api.request("POST", slot["upload_url"], data=file.data, timeout=UPLOAD_PATIENCE)
        if stored.status != 200:
            raise PlatformError(f"Slack did not store the file (status {stored.status}).")
        files = [{"id": slot["file_id"], "title": file.name}]
        await self._answer(
            self._web.files_completeUploadExternal(files=files, channel_id=channel, thread_ts=thread or None)
        )

    async def show_typing(self, chat: str, answering: str) -> None:
        """Bots cannot type here, so the message gets a reaction."""
        if self._reacted_to.get(chat) != answering:
            self._reacted_to[chat] = answering
            channel = chat.partition("/")[0]
            await self._answer(self._web.reactions_add(channel=channel, timestamp=answering, name="eyes"))

    async def aclose(self) -> None:
        await self._api.aclose()

    async def _sign_in(self) -> str:
        self._web.session = self._api.session
        identity = await self._answer(self._web.auth_test())
        self._bot_id = identity["user_id"]
        granted = identity.headers.get("x-oauth-scopes")
        self._missing_scopes = [scope for scope in SCOPES if granted and scope not in granted]
        return str(identity["user"])

    async def _socket_address(self) -> str:
        opening = self._web.apps_connections_open(app_token=self.settings.app_token)
        return str((await self._answer(opening, "app-level token"))["url"])

    def _messages_in(self, envelope: SocketModeRequest) -> Iterator[Incoming]:
        if envelope.payload.get("type") == "block_actions":
            yield from convert(envelope.payload, Press).incoming()
        elif envelope.payload.get("event", {}).get("type") in ("message", "app_mention"):
            event = convert(envelope.payload["event"], MessageEvent)
            private = event.channel.startswith("D")
            if private or event.type == "app_mention":
                yield from event.incoming(event.channel, self._bot_id, private=private)

    async def _catch_up(self, listener: Listener) -> None:
        """Slack gives up on a message within minutes, but keeps it in the chat's history."""
        for chat, last in listener.positions().items():
            if "/" not in chat:
                with suppress(RefusedError):  # The chat is gone.
                    for missed in await self._history_since(chat, last):
                        for message in missed.incoming(chat, self._bot_id, private=True):
                            await listener.receive(message)

    async def _history_since(self, channel: str, ts: str) -> list[SlackMessage]:
        messages: list[SlackMessage] = []
        cursor = None
        while cursor != "":
            page = await self._answer(
                self._web.conversations_history(channel=channel, oldest=ts, cursor=cursor, limit=200)
            )
            messages += self._api.read(page["messages"], list[SlackMessage])
            cursor = (page["response_metadata"] or {}).get("next_cursor", "")
        return sorted(messages, key=lambda message: message.ts)

    async def _has_arrived(self, channel: str, key: str) -> bool:
        page = await self._answer(self._web.conversations_history(channel=channel, include_all_metadata=True))
        latest = self._api.read(page["messages"], list[SlackMessage])
        return any(message.metadata.event_payload.get("key") == key for message in latest)

    async def _answer(self, call: Awaitable[AsyncSlackResponse], token: str = "bot token") -> Any:
        try:
            with self._api.reaching():
                return await call
        except SlackApiError as error:
            raise _failure(error.response, token) from None


def _failure(response: object, token: str) -> PlatformError:
    if not isinstance(response, AsyncSlackResponse) or not isinstance(response.data, dict):
        return PlatformError("Slack answered in an unknown form. Check base_url.")
    code = response.data.get("error")
    if response.status_code == 429:
        return RetryAfterError(retry_after(response.headers) or 30)
    if not code or code in _PASSING or response.status_code >= 500:
        return PlatformError(f"Slack is in trouble ({code or response.status_code}).")
    if code in _BAD_TOKEN:
        return CredentialsError(f"Slack refused the {token} ({code}). Copy it again from the app's page.")
    if code == "missing_scope":
        return RefusedError(_lacks(response.data.get("needed", "a scope")))
    if code == "invalid_blocks":
        return MarkupRefusedError("Slack refused the formatting.")
    return RefusedError(f"Slack refused ({code}). Check that the bot is still in that chat.")


def _lacks(scopes: str) -> str:
    return f"The Slack app lacks {scopes}. Add that under OAuth & Permissions, and reinstall the app."
