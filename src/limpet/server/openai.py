"""Limpet as an OpenAI-compatible model, with its own memory and tools."""

import base64
import hashlib
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from limpet.attachments import Attachment
from limpet.core.events import Chunk, Done, Event, Failed
from limpet.errors import LimpetError, UsageError
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Service
from limpet.server.responses import as_json, error_body, failure
from limpet.server.transcript import just_said

MODEL = "limpet"
_Events = AsyncIterator[Chunk | Done | Failed]
_STATUS = {"usage": 400, "budget": 429}
# The message is in the chat by now, so a client's own retry would say it twice.
_NO_RETRY = {"x-should-retry": "false"}


class _ImageUrl(Struct):
    url: str


class _Part(Struct):
    text: str = ""
    image_url: _ImageUrl | None = None


class _Message(Struct):
    role: str
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""

    @property
    def images(self) -> list[Attachment]:
        urls = (
            [part.image_url.url for part in self.content if part.image_url]
            if isinstance(self.content, list)
            else []
        )
        try:
            return [
                ("image", base64.b64decode(url.partition(";base64,")[2] or "?", validate=True))
                for url in urls
            ]
        except ValueError:
            raise UsageError(
                "Send an image as a base64 data: URL. Limpet fetches no remote images."
            ) from None


class _StreamOptions(Struct):
    include_usage: bool = False


class _Completion(Struct):
    messages: Annotated[list[_Message], Meta(min_length=1)]
    model: str = MODEL
    stream: bool | None = False
    stream_options: _StreamOptions | None = None


class OpenAiApi:
    """Clients send the whole conversation each time. One that Limpet has seen goes on in the same chat."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._database = service.assistant.home.database

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/models", self._list_models),
            web.get("/v1/models/{name:.+}", self._get_model),
            web.post("/v1/chat/completions", self._complete),
        ]

    def _models(self) -> dict[str, Frame]:
        names = [MODEL, *(f"{MODEL}/{each.name}" for each in self._service.assistant.parts.specialists.all())]
        return {name: {"id": name, "object": "model", "created": 0, "owned_by": MODEL} for name in names}

    async def _list_models(self, request: web.Request) -> web.Response:
        return as_json({"object": "list", "data": list(self._models().values())})

    async def _get_model(self, request: web.Request) -> web.Response:
        found = self._models().get(request.match_info["name"])
        return as_json(found) if found else failure(404, "There is no such model. /v1/models lists them.")

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        try:
            asked = msgspec.json.decode(await request.read(), type=_Completion)
            session_id, client = self._start(asked)
        except (msgspec.DecodeError, UnicodeError, RecursionError, LimpetError) as error:
            return failure(400, str(error))
        try:
            events = self._events(asked, session_id, client)
            return await (_stream(request, asked, events) if asked.stream else _whole(asked, events))
        finally:
            if not client.closed:  # The caller hung up, and nobody else is waiting for this.
                self._service.assistant.session(session_id, folder=None).cancel()

    def _start(self, asked: _Completion) -> tuple[str, Client]:
        *earlier, last = asked.messages
        if last.role != "user":
            raise UsageError(
                "The last message must be the user's. Limpet runs its own tools, not the client's."
            )
        images = last.images  # They may be refused, and the chat must then still be known.
        known = self._database.value(
            "DELETE FROM api_chats WHERE digest = ? RETURNING session", (_digest(asked.model, earlier),)
        )
        agent = asked.model.removeprefix(f"{MODEL}/") if asked.model.startswith(f"{MODEL}/") else None
        chat = self._service.assistant.session(known, agent=agent, channel="api", folder=None)
        unseen = [] if known else earlier
        instructions = "\n".join(each.text for each in unseen if each.role in ("system", "developer"))
        talk = "\n\n".join(
            f"{each.role}: {each.text}" for each in unseen if each.role not in ("system", "developer")
        )
        files = [*([("the conversation so far", talk.encode())] if talk else []), *images]
        client, shown = Client("api"), just_said(self._service.assistant.home, last.text)
        turn = self._service.hub.start(
            chat.id,
            lambda _: chat.stream(last.text, attachments=files, instructions=instructions),
            shown,
            client,
        )
        turn.add_done_callback(lambda _: client.close())
        return chat.id, client

    async def _events(self, asked: _Completion, session_id: str, client: Client) -> _Events:
        streamed = []
        async for line in client.outgoing():
            event = msgspec.json.decode(line, type=Event)
            if isinstance(event, Chunk):
                streamed.append(event.text)
                yield event
            elif isinstance(event, Done | Failed):
                client.close()
                if isinstance(event, Done):
                    reply = _Message("assistant", "".join(streamed) if asked.stream else event.text)
                    digest = _digest(asked.model, [*asked.messages, reply])
                    self._database.execute(
                        "INSERT OR REPLACE INTO api_chats VALUES (?,?)", (digest, session_id)
                    )
                yield event
                return
        yield Failed("The service is stopping. Try again when it is back.")


async def _whole(asked: _Completion, events: _Events) -> web.Response:
    [end] = [event async for event in events if not isinstance(event, Chunk)]
    if isinstance(end, Failed):
        return _refusal(end)
    choice = {"index": 0, "message": {"role": "assistant", "content": end.text}, "finish_reason": "stop"}
    return as_json(_head(asked, "chat.completion") | {"choices": [choice], "usage": _usage(end)})


async def _stream(request: web.Request, asked: _Completion, events: _Events) -> web.StreamResponse:
    head = _head(asked, "chat.completion.chunk")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

    async def send(data: object) -> None:
        await response.write(b"data: " + msgspec.json.encode(data) + b"\n\n")

    async def send_delta(delta: Frame, finish: str | None = None) -> None:
        await send(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    with suppress(ConnectionError):
        async for event in events:
            if not response.prepared:  # Held back, so that an early failure can have its own status.
                if isinstance(event, Failed):
                    return _refusal(event)
                await response.prepare(request)
                await send_delta({"role": "assistant", "content": ""})
            if isinstance(event, Chunk):
                await send_delta({"content": event.text})
            elif isinstance(event, Failed):
                await send(error_body(502, event.message))
            else:
                await send_delta({}, "stop")
                if asked.stream_options and asked.stream_options.include_usage:
                    await send(head | {"choices": [], "usage": _usage(event)})
                await response.write(b"data: [DONE]\n\n")
    return response


def _refusal(event: Failed) -> web.Response:
    return failure(_STATUS.get(event.kind, 502), event.message, _NO_RETRY)


def _head(asked: _Completion, kind: str) -> Frame:
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": kind,
        "created": int(time.time()),
        "model": asked.model,
    }


def _usage(done: Done) -> Frame:
    return {
        "prompt_tokens": done.input_tokens,
        "completion_tokens": done.output_tokens,
        "total_tokens": done.input_tokens + done.output_tokens,
        "prompt_tokens_details": {"cached_tokens": done.cache_read_tokens},
    }


def _digest(model: str, messages: Sequence[_Message]) -> str:
    return hashlib.sha256(
        msgspec.json.encode([model, [(each.role, each.text.strip()) for each in messages]])
    ).hexdigest()
