"""DingTalk, in Stream mode. A chat is "user/ID" or "group/ID".

Everything is sent through the API. The reply address in a message expires, takes no files, and is never used.
"""

import asyncio
import re
from contextlib import suppress
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

import aiohttp
from dingtalk_stream import AckMessage, CallbackHandler, CallbackMessage, ChatbotMessage, DingTalkStreamClient
from msgspec import Struct, convert, field

from limpet.channels.platform import (
    CredentialsError,
    Group,
    Incoming,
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
from limpet.channels.platforms.tagged_markdown import TaggedMarkdown
from limpet.channels.platforms.web_api import SILENT, UPLOAD_PATIENCE, AccessToken, WebApi, as_json, texts
from limpet.settings.channels import DingTalkSettings

_FENCE_OR_LINE_END = re.compile(r"^(```[\w+#-]*\n.*?\n```)$|\n", re.MULTILINE | re.DOTALL)
_TITLE_CHARACTERS = 40
_STALE_TOKEN = ("InvalidAuthentication", 40014, 42001)
_BAD_CREDENTIALS = ("invalidClientIdOrSecret", "authFailed")
_TOO_FAST = ("send.too.fast", "send.byToken.tooFast", "too.many.group", "too.many.people")
_IMAGES = ("image/png", "image/jpeg", "image/gif")


class _Content(Struct, rename="camel"):
    """A message's, or that of one part of a rich text."""

    content: str = ""
    text: str = ""
    recognition: str = ""
    """What was said in a voice message."""
    download_code: str = ""
    file_name: str = ""
    rich_text: list["_Content"] = []


class _Message(Struct, rename="camel"):
    msg_id: str
    msgtype: str
    conversation_id: str
    conversation_type: str
    sender_id: str
    sender_staff_id: str = ""
    """Missing for people from another organisation."""
    sender_nick: str = ""
    conversation_title: str = ""
    text: _Content = field(default_factory=_Content)
    content: _Content = field(default_factory=_Content)

    def incoming(self) -> Incoming:
        sender = self.sender_staff_id or self.sender_id
        group = (
            None if self.conversation_type == "1" else Group(self.conversation_id, self.conversation_title)
        )
        parts = [self.text, self.content, *self.content.rich_text]
        files = [] if self.msgtype in ("audio", "video") else [each for each in parts if each.download_code]
        return Incoming(
            id=self.msg_id,
            chat=f"group/{group.id}" if group else f"user/{sender}",
            sender=sender,
            sender_name=self.sender_nick,
            text="".join(each.content or each.text or each.recognition for each in parts).strip(),
            files=tuple(RemoteFile(each.file_name or "image", each.download_code) for each in files),
            group=group,
            mentioned=bool(group),  # A robot is sent nothing else from a group.
        )


class _Answer(Struct, rename="camel"):
    """The fields of every call that is made here. `errcode` and `media_id` are the older API's."""

    code: str = ""
    errcode: int = 0
    access_token: str = ""
    expire_in: int = 0
    endpoint: str = ""
    ticket: str = ""
    download_url: str = ""
    media_id: str = field(default="", name="media_id")
    invalid_staff_id_list: list[str] | None = None
    flow_controlled_staff_id_list: list[str] | None = None


class _Handler(CallbackHandler):  # type: ignore[misc]
    def __init__(self, api: WebApi, listener: Listener) -> None:
        self._api, self._listener = api, listener

    async def process(self, message: CallbackMessage) -> tuple[int, str]:
        with self._api.skipping_unknown_events():
            await self._listener.receive(convert(message.data, _Message).incoming())
        return AckMessage.STATUS_OK, "OK"


async def _save_and_acknowledge(client: DingTalkStreamClient, frame: object) -> None:
    with suppress(ConnectionError):
        await client.route_message(frame)


def _with_hard_breaks(markdown: str) -> str:
    """DingTalk joins lines that do not end in two spaces."""
    return _FENCE_OR_LINE_END.sub(lambda found: found[1] or "  \n", markdown)


def _title(markdown: str) -> str:
    """What a notification and the list of chats show."""
    return " ".join(re.sub(r"[\\*`]", "", markdown).split())[:_TITLE_CHARACTERS] or "…"


def _size(text: str) -> int:
    return utf8_bytes(as_json(text)) + 2 * text.count("\n")


class DingTalk(Platform[DingTalkSettings]):
    markup = TaggedMarkdown()
    # The API takes 15,000 bytes of JSON with the title, and a group 20 messages a minute.
    limits = Limits(length=14_000, measure=_size, group_pause=3, upload_bytes=20_000_000)

    def __init__(self, settings: DingTalkSettings) -> None:
        super().__init__(settings)
        self._api = WebApi("DingTalk", settings.base_url)
        self._token = AccessToken(self._new_token)

    async def check(self) -> str:
        await self._token.get()
        await self._socket_address()
        return self.settings.client_id  # A robot is not told its name.

    async def run(self, listener: Listener) -> None:
        # The library only routes and acknowledges: its own loop blocks, and cannot be stopped.
        client = DingTalkStreamClient(None, SILENT)
        client.register_callback_handler(ChatbotMessage.TOPIC, _Handler(self._api, listener))
        async with self._api.socket(await self._socket_address(), heartbeat=30) as socket:
            client.websocket = SimpleNamespace(send=socket.send_str)
            listener.connected(self.settings.client_id)
            saving: set[asyncio.Task[None]] = set()
            try:
                async for text in texts(socket):
                    frame = self._api.read(text, dict)
                    if frame.get("type") == CallbackMessage.TYPE:
                        # Reading goes on meanwhile: what a broken connection holds never comes again.
                        saving.add(task := asyncio.create_task(_save_and_acknowledge(client, frame)))
                        task.add_done_callback(saving.discard)
                    elif await client.route_message(frame) == client.TAG_DISCONNECT:
                        return
            finally:
                await asyncio.sleep(0)  # The last message gets as far as the listener.
                for task in saving:
                    task.cancel()

    async def send(self, chat: str, message: Outgoing) -> None:
        if message.formatted:
            text = _with_hard_breaks(message.text)
            await self._post(chat, "sampleMarkdown", title=_title(text), text=text)
        else:
            await self._post(chat, "sampleText", content=message.text)

    async def download(self, file: RemoteFile) -> bytes:
        link = await self._call_as_robot("messageFiles/download", downloadCode=file.reference)
        return await self._api.fetch_signed(link.download_url)

    async def upload(self, chat: str, file: Upload) -> None:
        kind = "image" if file.image_type in _IMAGES else "file"
        form = aiohttp.FormData({"type": kind})
        form.add_field("media", file.data, filename=file.name)
        older_api = self.settings.base_url.replace("://api.dingtalk.", "://oapi.dingtalk.")
        query = {"access_token": await self._token.get(), "type": kind}
        stored = await self._call(
            f"{older_api}/media/upload", params=query, data=form, timeout=UPLOAD_PATIENCE
        )
        if kind == "image":
            await self._post(chat, "sampleImageMsg", photoURL=stored.media_id)
        else:
            suffix = file.name.rpartition(".")[2].lower()
            await self._post(chat, "sampleFile", mediaId=stored.media_id, fileName=file.name, fileType=suffix)

    async def aclose(self) -> None:
        await self._api.aclose()

    async def _new_token(self) -> tuple[str, int]:
        credentials = {"appKey": self.settings.client_id, "appSecret": self.settings.client_secret}
        answer = await self._call(f"{self.settings.base_url}/v1.0/oauth2/accessToken", json=credentials)
        return answer.access_token, answer.expire_in

    async def _socket_address(self) -> str:
        request = {
            "clientId": self.settings.client_id,
            "clientSecret": self.settings.client_secret,
            "subscriptions": [{"type": "CALLBACK", "topic": ChatbotMessage.TOPIC}],
        }
        answer = await self._call(f"{self.settings.base_url}/v1.0/gateway/connections/open", json=request)
        return f"{answer.endpoint}?{urlencode({'ticket': answer.ticket})}"

    async def _post(self, chat: str, template: str, **fields: str) -> None:
        kind, _, target = chat.partition("/")
        message = {"msgKey": template, "msgParam": as_json(fields)}
        if kind == "group":
            answer = await self._call_as_robot("groupMessages/send", openConversationId=target, **message)
        else:
            answer = await self._call_as_robot("oToMessages/batchSend", userIds=[target], **message)
        if answer.flow_controlled_staff_id_list:
            raise RetryAfterError(60)
        if answer.invalid_staff_id_list:
            raise RefusedError("DingTalk does not know that person. Publish the robot, and let them see it.")

    async def _call_as_robot(self, path: str, **body: object) -> _Answer:
        return await self._call(
            f"{self.settings.base_url}/v1.0/robot/{path}",
            headers={"x-acs-dingtalk-access-token": await self._token.get()},
            json={"robotCode": self.settings.client_id, **body},
        )

    async def _call(self, url: str, **options: Any) -> _Answer:
        response = await self._api.request("POST", url, **options)
        answer = self._api.read(response.body, _Answer)
        code = answer.code or answer.errcode
        if response.status == 200 and not answer.errcode:
            return answer
        if code in _BAD_CREDENTIALS:
            raise CredentialsError("DingTalk refused the client ID or secret. Copy them again from the app.")
        if code in _STALE_TOKEN:
            self._token.forget()
            raise PlatformError("DingTalk withdrew its access token early.")
        if response.status == 429 or "QpsLimit" in answer.code:
            raise RetryAfterError(1)
        if answer.code in _TOO_FAST:
            raise RetryAfterError(60)
        raise RefusedError(
            f"DingTalk refused ({code or response.status}). Check the app's permissions and monthly quota."
        )
